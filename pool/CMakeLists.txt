add_library(spillway_pool
  src/downstream.cpp
  src/engine.cpp
  src/engine_timer.cpp
  src/engine_waits.cpp
  src/engine_workers.cpp
  src/event.cpp
  src/executor.cpp
  src/guarded_calls.cpp
  src/ledger.cpp
  src/lender.cpp
  src/mutex.cpp
  src/os/cpu_quota.cpp
  src/os/cpu_times.cpp
  src/os/thread.cpp
  src/pool_options.cpp
  src/recycled.cpp
  src/scheduling/cpu_limit.cpp
  src/scheduling/fair_queue.cpp
  src/scheduling/flow.cpp
  src/scheduling/goodput_limit.cpp
  src/scheduling/reserve.cpp
  src/scheduling/scheduler.cpp
  src/task.cpp)
add_library(spillway::pool ALIAS spillway_pool)
target_include_directories(spillway_pool PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE src)
target_compile_features(spillway_pool PUBLIC cxx_std_20)
target_link_libraries(spillway_pool PUBLIC Threads::Threads)
# As one unit, a task's way through engine and ledger is inlined without link-time optimisation.
set_target_properties(spillway_pool PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
