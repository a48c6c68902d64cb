# These run the real program, as a user does.
spillway_add_tests(program_tests
  SOURCES admin_test.cpp endpoints_test.cpp live_changes_test.cpp overload_test.cpp pool_test.cpp settings_test.cpp
          services_test.cpp sharing_test.cpp
  LIBRARIES test_support)
target_compile_definitions(program_tests PRIVATE
  WITHOUT_SERVICES_SCRIPT="${PROJECT_SOURCE_DIR}/scripts/without-services")
