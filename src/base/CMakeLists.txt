slipway_layer(base LIBS dep::crypto dep::yaml)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS SLIPWAY_VERSION="${PROJECT_VERSION}")
