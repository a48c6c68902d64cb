add_executable(spillway allocator.cpp main.cpp serve.cpp size.cpp)
target_link_libraries(spillway PRIVATE spillway_handlers)
target_compile_definitions(spillway PRIVATE SPILLWAY_VERSION="${PROJECT_VERSION}")
set_target_properties(spillway PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
