spillway_add_tests(pool_tests
  SOURCES admission_test.cpp batch_test.cpp deadline_test.cpp downstream_test.cpp future_test.cpp hooks_test.cpp
          connection_pool_test.cpp nested_test.cpp
          java_test.cpp reconfigure_test.cpp sharing_test.cpp shutdown_test.cpp stress_test.cpp workers_test.cpp
  LIBRARIES spillway::pool)
target_compile_definitions(pool_tests PRIVATE RECORDED_JAVA_SCRIPTS="${CMAKE_CURRENT_SOURCE_DIR}/java/recorded.txt")

spillway_add_tests(pool_rule_tests
  SOURCES cpu_quota_test.cpp rules_test.cpp scheduler_test.cpp simulation.cpp simulation_test.cpp
  LIBRARIES spillway::pool)
target_include_directories(pool_rule_tests PRIVATE ${PROJECT_SOURCE_DIR}/pool/src)

spillway_add_tests(pool_cost_tests SOURCES cost_test.cpp LIBRARIES spillway::pool)

# No other kind of build could give a different answer.
if(CMAKE_BUILD_TYPE STREQUAL Release)
  set(include ${PROJECT_SOURCE_DIR}/pool/include)
  file(GLOB headers CONFIGURE_DEPENDS ${include}/spillway/*.hpp)
  add_test(NAME Pool.EachPublicHeaderCompilesAlone
           COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -w -I${include} -x c++ ${headers})
endif()
