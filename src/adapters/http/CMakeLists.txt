slipway_layer(http USES base os LIBS dep::ssl dep::url)
set_source_files_properties(url.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
