# One program for each C++ pool that bench/tasks compares. It sets these two when it is asked for those pools.
option(SPILLWAY_BENCH_TBB "Build the driver of oneTBB" OFF)
set(SPILLWAY_BENCH_FOLLY "" CACHE PATH "A conda environment that holds folly, to build its driver")

function(add_driver name)
  add_executable(tasks_${name} ${name}.cpp)
  target_link_libraries(tasks_${name} PRIVATE Threads::Threads ${ARGN})
endfunction()

add_driver(spillway spillway::pool)
add_driver(timed spillway::pool)
add_driver(asio Boost::headers)

if(SPILLWAY_BENCH_TBB)
  find_package(TBB REQUIRED CONFIG)
  add_driver(tbb TBB::tbb)
endif()

if(SPILLWAY_BENCH_FOLLY)
  # Folly's own CMake package would swap the project's Boost for conda's. Its build expects jemalloc as the
  # allocator, and a newer C++ library than the system's.
  set(libraries folly glog fmt jemalloc stdc++)
  list(TRANSFORM libraries REPLACE ".+" "${SPILLWAY_BENCH_FOLLY}/lib/lib\\0.so")
  add_driver(folly ${libraries})
  target_include_directories(tasks_folly SYSTEM PRIVATE ${SPILLWAY_BENCH_FOLLY}/include)
  target_compile_definitions(tasks_folly PRIVATE GLOG_USE_GLOG_EXPORT)
endif()
