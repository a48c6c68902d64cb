find_package(Boost 1.81 REQUIRED CONFIG)

add_executable(open_loop load/open_loop.cpp)
target_link_libraries(open_loop PRIVATE Boost::headers Threads::Threads)

add_executable(simulate load/simulate.cpp ${PROJECT_SOURCE_DIR}/tests/pool/simulation.cpp)
target_include_directories(simulate PRIVATE ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/pool/src)
target_link_libraries(simulate PRIVATE spillway::pool)

add_subdirectory(peers)
add_subdirectory(executor)
