# The small program inside the pause and probe images. It is embedded in slipway, so that no source has to supply it.
slipway_layer(pod USES base os)
add_executable(slipway-pod main.cpp)
target_link_libraries(slipway-pod PRIVATE slipway_pod)
target_link_options(slipway-pod PRIVATE -s)
