# These embed a Server in the test's process, as a user's program does.
spillway_add_tests(api_tests
  SOURCES clients_test.cpp cors_test.cpp docs_test.cpp examples_test.cpp guest_test.cpp hooks_test.cpp json_test.cpp
          lifecycle_test.cpp log_test.cpp metrics_test.cpp no_return_test.cpp reply_test.cpp request_test.cpp routes_test.cpp stream_test.cpp
  LIBRARIES test_support)
# Optimising the tests' own code would take longer than running them does.
target_compile_options(api_tests PRIVATE -O0)
target_compile_definitions(api_tests PRIVATE
  SOURCE_FOLDER="${PROJECT_SOURCE_DIR}" EXAMPLE_PREFIX="$<TARGET_FILE_DIR:example_tour>/example_"
  HOST_PROGRAM="$<TARGET_FILE:api_host>")

add_executable(api_host host.cpp)
target_link_libraries(api_host PRIVATE spillway::server)
target_compile_options(api_host PRIVATE -O0)
add_dependencies(api_tests api_host example_notes example_pool example_tour)
