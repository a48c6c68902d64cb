add_library(spillway_server)
add_library(spillway::server ALIAS spillway_server)
target_include_directories(spillway_server PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE src)
target_link_libraries(spillway_server
  PUBLIC spillway::pool nlohmann_json::nlohmann_json prometheus-cpp::core
  PRIVATE Boost::json Boost::url CLI11::CLI11 fmt::fmt OpenSSL::SSL spdlog::spdlog tomlplusplus::tomlplusplus)

# Files that need the same heavy headers are compiled together, so that each library is parsed once.
set_target_properties(spillway_server PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
function(spillway_server_unit name)
  list(TRANSFORM ARGN PREPEND src/)
  target_sources(spillway_server PRIVATE ${ARGN})
  set_source_files_properties(${ARGN} PROPERTIES UNITY_GROUP ${name})
endfunction()

spillway_server_unit(http
  access_log.cpp connection.cpp connection_clock.cpp connection_memory.cpp connection_requests.cpp
  connection_streams.cpp cors.cpp exchange.cpp loop.cpp request.cpp router.cpp site.cpp stream.cpp timeouts.cpp
  http/buffer.cpp http/head_rules.cpp http/problems.cpp http/reply_format.cpp http/request_parser.cpp
  http/spare_blocks.cpp http/url.cpp)
spillway_server_unit(clients
  clients.cpp eviction.cpp ip_address.cpp reclaimer.cpp)
spillway_server_unit(json
  json_parser.cpp)
spillway_server_unit(net
  net/acceptor.cpp net/io_loop.cpp net/poller.cpp net/port.cpp net/tcp_transport.cpp net/tls.cpp)
spillway_server_unit(runtime
  drain.cpp json.cpp log.cpp log_sink.cpp overload_log.cpp pools.cpp response.cpp runtime.cpp server.cpp
  signal_listener.cpp
  admin/admin.cpp admin/control.cpp admin/exposition.cpp admin/live.cpp admin/page.cpp admin/permission.cpp
  admin/process_metrics.cpp admin/status.cpp admin/valid_metrics.cpp)
spillway_server_unit(sizing
  admin/activity.cpp admin/advice.cpp admin/bottleneck.cpp sizing/sizing.cpp)
spillway_server_unit(settings
  settings/check.cpp settings/configure.cpp settings/environment.cpp settings/lookup.cpp settings/setting.cpp
  settings/settings_file.cpp settings/table.cpp)

include(page/embed.cmake)
spillway_embed_page(spillway_server)
