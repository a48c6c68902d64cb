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
  net/connection.cpp net/event_loop.cpp net/timeouts.cpp
  http/body_channel.cpp http/buffer.cpp http/problems.cpp http/status.cpp http/url.cpp
  http1/head_rules.cpp http1/reply_format.cpp http1/request_parser.cpp http1/session.cpp http1/session_replies.cpp
  http1/session_requests.cpp
  telemetry/access_log.cpp
  request/cors.cpp request/dispatcher.cpp request/exchange.cpp request/handler_task.cpp request/request.cpp
  request/router.cpp request/site.cpp
  content/stream.cpp)
spillway_server_unit(clients
  net/eviction.cpp net/ip_address.cpp http/reclaimer.cpp request/clients.cpp)
spillway_server_unit(json
  content/json_parser.cpp)
spillway_server_unit(net
  os/epoll.cpp os/socket.cpp
  net/acceptor.cpp net/io_loop.cpp net/poller.cpp net/tcp_transport.cpp net/tls.cpp
  port.cpp)
spillway_server_unit(runtime
  os/process.cpp os/signal_listener.cpp
  http/response.cpp telemetry/log.cpp telemetry/log_sink.cpp request/pools.cpp content/json.cpp
  admin/admin.cpp admin/control.cpp admin/exposition.cpp admin/live.cpp admin/overload_log.cpp admin/page.cpp
  admin/permission.cpp admin/process_metrics.cpp admin/status.cpp admin/valid_metrics.cpp
  drain.cpp runtime.cpp server.cpp)
spillway_server_unit(sizing
  sizing/sizing.cpp admin/activity.cpp admin/advice.cpp admin/bottleneck.cpp)
spillway_server_unit(settings
  settings/check.cpp settings/environment.cpp settings/lookup.cpp settings/setting.cpp settings/settings_file.cpp
  settings/table.cpp
  configure.cpp)

include(page/embed.cmake)
spillway_embed_page(spillway_server)
