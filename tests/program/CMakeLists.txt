# These run the real program, as a user does.
spillway_add_tests(program_tests
  SOURCES admin_test.cpp endpoints_test.cpp live_changes_test.cpp overload_test.cpp pool_test.cpp settings_test.cpp
          sharing_test.cpp
  LIBRARIES test_support)
