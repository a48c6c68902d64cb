#include "items/endpoints.hpp"

#include "items/sessions.hpp"
#include "items/store.hpp"

namespace spillway::demo {
namespace {

std::int64_t id_in(const Request& request) { return request.param<std::int64_t>("id"); }

Draft draft_in(const Request& request) {
  constexpr std::size_t most_values = 1000;  // it needs three, and the rest are ignored
  return read_json<Draft>(request, most_values);
}

template <class Found>
Found or_404(std::optional<Found> found) {
  if (!found) throw HttpError({404, "not_found", "there is no item with that id"});
  return *std::move(found);
}

// Each reads its input before it asks for a connection, so that a bad request takes no place.

Response create_item(SessionPool& sessions, const Request& request) {
  const Draft draft = draft_in(request);
  const Item item = ItemStore(sessions, request).create(draft);
  return json(item, 201).set_header("Location", "/items/" + std::to_string(item.id));
}

Response list_items(SessionPool& sessions, const Request& request) {
  const std::int64_t after = request.query<Between<0, INT64_MAX>>("after", 0);
  const int limit = request.query<Between<1, 1000>>("limit", 100);
  const Page page = ItemStore(sessions, request).list(after, limit);
  return json(page);
}

Response read_item(SessionPool& sessions, const Request& request) {
  const std::int64_t id = id_in(request);
  const Item item = or_404(ItemStore(sessions, request).find(id));
  return json(item);
}

Response replace_item(SessionPool& sessions, const Request& request) {
  const std::int64_t id = id_in(request);
  const Draft draft = draft_in(request);
  return json(or_404(ItemStore(sessions, request).replace(id, draft)));
}

Response remove_item(SessionPool& sessions, const Request& request) {
  const std::int64_t id = id_in(request);
  or_404(ItemStore(sessions, request).remove(id));
  return Response(204);
}

Response take_item(SessionPool& sessions, const Request& request) {
  const std::int64_t id = id_in(request);
  const auto [item, was_in_stock] = or_404(ItemStore(sessions, request).take(id));
  return was_in_stock ? json(item) : problem({409, "out_of_stock", "none of that item is left"});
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
  const std::shared_ptr<SessionPool> sessions = make_sessions(server, db, options);
  const auto with_sessions = [&sessions](auto handler) {
    return [sessions, handler](const Request& request) { return handler(*sessions, request); };
  };
  server.post("/items", with_sessions(create_item));
  server.get("/items", with_sessions(list_items));
  server.get("/items/{id}", with_sessions(read_item));
  server.put("/items/{id}", with_sessions(replace_item));
  server.del("/items/{id}", with_sessions(remove_item));
  server.post("/items/{id}/take", with_sessions(take_item));

  // None is a 503, which would tell a proxy that the handler never ran.
  reply_with<sql::Unavailable>(server, {502, "downstream_unavailable", "the database is not available"});
  reply_with<sql::OutcomeUnknown>(
      server, {502, "outcome_unknown", "the database failed during a commit, which may have been applied"});
  reply_with<sql::StorageFull>(server, {507, "storage_full", "the database cannot write to its disk"});
}

}  // namespace spillway::demo
