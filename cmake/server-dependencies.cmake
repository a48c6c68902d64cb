# Finds what spillway::server needs, for our build and for the installed package alike. It leaves the names of those
# that it did not find in `spillway_missing`, so that a project which wants only spillway::pool can do without them.
set(spillway_missing "")
macro(spillway_find package)
  find_package(${package} ${ARGN} QUIET)
  if(NOT ${package}_FOUND)
    list(APPEND spillway_missing ${package})
  endif()
endmacro()

spillway_find(Boost 1.81 CONFIG COMPONENTS json url)
spillway_find(CLI11)
spillway_find(fmt)
spillway_find(nlohmann_json 3.11)
spillway_find(OpenSSL 3)
spillway_find(prometheus-cpp)
spillway_find(spdlog)
spillway_find(tomlplusplus)

# For a project that links the server all the same: CMake's complaint of a missing target then names the cause.
function(spillway_explain_missing_server)
  list(JOIN spillway_missing "+" names)
  add_library(spillway::server INTERFACE IMPORTED ${ARGN})
  target_link_libraries(spillway::server INTERFACE spillway::server-needs-these-packages::${names})
endfunction()
