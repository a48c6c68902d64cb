#include <handlers/demo.hpp>

#include <stdexcept>

#include <spillway/executor.hpp>
#include <spillway/json.hpp>

#include "items/endpoints.hpp"
#include "workloads.hpp"

namespace spillway::demo {
namespace {

Response index(const Request&) {
  return text(R"(Spillway: an HTTP server for handlers that block. Every endpoint runs on a worker of a pool.

GET  /hello                 a line of text
GET  /json                  a small object, serialised for each request
POST /echo                  the body, byte for byte:  curl --data-binary @FILE URL/echo
GET  /whoami                who the server takes you for
GET  /sleep?ms=50           blocks its worker
GET  /cpu?ms=20             computes for that much CPU time
GET  /db?ms=50&work=10      works for 10 ms, then holds one of the database's places for 50 ms
                            (with &stubborn=true, those three go on even when they are told to stop)
GET  /fail                  throws
GET  /stream?n=5&ms=200     server-sent events, on the pool "streams"

A real database, behind the same places as /db:

POST   /items                    creates one:  curl -d '{"name":"bolt","stock":3}' URL/items
GET    /items?after=0&limit=100  a page of them, and the `after` of the next
GET    /items/1                  one item
PUT    /items/1                  replaces its name and stock
DELETE /items/1                  removes it
POST   /items/1/take             takes one off its stock; 409 when none is left
                                 (both POSTs can be retried safely with the header Idempotency-Key)
)");
}

Response whoami(const Request& request) {
  return json({{"client", request.client()},
               {"peer", request.peer()},
               {"scheme", request.scheme()},
               {"protocol", request.protocol()},
               {"id", request.id()}});
}

}  // namespace

// A stream holds its worker for long, so streams have workers of their own, and no queue.
ServerOptions default_server_options() {
  return {.admin_listen = "127.0.0.1:9464", .pools = {{"streams", {.options = {.core = 0, .queue = 0}}}}};
}

void add_endpoints(Server& server, const DemoOptions& options) {
  Downstream& db = server.add_downstream({.name = "db",
                                          .capacity = options.db_connections,
                                          .timeout = options.db_timeout,
                                          .order = server.pool().stats().settings.order});

  server.get("/", index);
  server.get("/hello", [](const Request&) { return text("Hello, World!"); });
  server.get("/json", [](const Request&) { return json({{"message", "Hello, World!"}}); });
  server.post("/echo", [](const Request& request) { return borrowed_bytes(request.body()); });
  server.get("/whoami", whoami);
  server.get("/fail", [](const Request&) -> Response { throw std::runtime_error("/fail was asked to"); });

  server.get("/sleep", sleep);
  server.get("/cpu", compute);
  server.get("/db", [&db](const Request& request) { return query(db, request); });
  server.get("/stream", tick, {.pool = "streams"});
  add_items(server, db, options);
}

}  // namespace spillway::demo
