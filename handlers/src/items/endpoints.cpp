#include "items/endpoints.hpp"

#include "items/store.hpp"

namespace spillway::demo {
namespace {

std::int64_t id_in(const Request& request) { return request.param<std::int64_t>("id"); }

Draft draft_in(const Request& request) {
  constexpr std::size_t most_values = 1000;  // it needs three, and the rest are ignored
  return read_json<Draft>(request, most_values);
}

Response no_such_item() { return problem({404, "not_found", "there is no item with that id"}); }

Response item_or_404(const std::optional<Item>& item) { return item ? json(*item) : no_such_item(); }

Response as_response(StoredReply reply) {
  Response response = json_text(std::move(reply.body), reply.status);
  if (reply.status == 404) response = no_such_item();
  if (reply.status == 409) response = problem({409, "out_of_stock", "none of that item is left"});
  if (!reply.location.empty()) response.set_header("Location", reply.location);
  if (reply.is_repeat) response.set_header("Idempotent-Replayed", "true");
  return response;
}

Response create_item(ItemStore& items, const Request& request) {
  return as_response(items.create(request, draft_in(request)));
}

Response list_items(ItemStore& items, const Request& request) {
  const std::int64_t after = request.query<Between<0, INT64_MAX>>("after", 0);
  const int limit = request.query<Between<1, 1000>>("limit", 100);
  return json(items.list(request, after, limit));
}

Response read_item(ItemStore& items, const Request& request) {
  return item_or_404(items.find(request, id_in(request)));
}

Response replace_item(ItemStore& items, const Request& request) {
  const std::int64_t id = id_in(request);
  return item_or_404(items.replace(request, id, draft_in(request)));
}

Response remove_item(ItemStore& items, const Request& request) {
  return items.remove(request, id_in(request)) ? Response(204) : no_such_item();
}

Response take_item(ItemStore& items, const Request& request) {
  return as_response(items.take(request, id_in(request)));
}

// The cause may name hosts and users, so it goes to the log alone.
template <class Error>
void reply_with(Server& server, const Problem& reply) {
  server.on_exception<Error>([&server, reply](const Error& error) {
    server.log(LogLevel::error, reply.detail + ": " + error.what());
    return problem(reply);
  });
}

}  // namespace

void add_items(Server& server, Downstream& db, const DemoOptions& options) {
  const auto items = std::make_shared<ItemStore>(server, db, options);
  const auto with_items = [&items](auto handler) {
    return [items, handler](const Request& request) { return handler(*items, request); };
  };
  server.post("/items", with_items(create_item));
  server.get("/items", with_items(list_items));
  server.get("/items/{id}", with_items(read_item));
  server.put("/items/{id}", with_items(replace_item));
  server.del("/items/{id}", with_items(remove_item));
  server.post("/items/{id}/take", with_items(take_item));

  // None is a 503, which would tell a proxy that the handler never ran.
  reply_with<sql::Unavailable>(server, {502, "downstream_unavailable", "the database is not available"});
  reply_with<sql::OutcomeUnknown>(
      server, {502, "outcome_unknown", "the database failed during a commit, which may have been applied"});
  reply_with<sql::TimedOut>(server, {504, "downstream_timeout", "a time limit of the database ran out"});
  reply_with<sql::StorageFull>(server, {507, "storage_full", "the database cannot write to its disk"});
}

}  // namespace spillway::demo
