#include "items/store.hpp"

#include <algorithm>
#include <utility>

namespace spillway::demo {
namespace {

using sql::Patience;
using sql::Session;

constexpr sql::Statement select_item = "SELECT id, name, stock FROM items WHERE id = $1";

Item item_in(sql::Row& row) { return {std::stoll(row[0]), std::move(row[1]), std::stoll(row[2])}; }

std::optional<Item> only_item(sql::Rows rows) {
  return rows.empty() ? std::nullopt : std::optional(item_in(rows.front()));
}

}  // namespace

ItemStore::ItemStore(Server& server, Downstream& db, const DemoOptions& options)
    : database_(server, db, options), keys_(server, database_, options.try_db_at_start) {}

// Nothing stops a commit, so it has a limit of its own: the time for which the reply could still wait for it.
template <class Work>
auto ItemStore::write(const Request& request, const Work& work) {
  std::invoke_result_t<Work, Session&, const Patience&> result;
  database_.write(
      {.work = [&](Session& session, const Patience& patience) { result = work(session, patience); },
       .may_commit = [&request] { return request.point_of_no_return(); },
       .stop = request.stop_token(),
       .commit_by = after(request.deadline(), outcome_grace),
       .holder = request.route()});
  return result;
}

// Two requests are the same if they have the same `meaning`, however their bodies are spelt.
template <class Work>
StoredReply ItemStore::write_once(const Request& request, const std::string& meaning, const Work& work) {
  const std::optional<std::string> key = idempotency_key(request);
  if (!key) return write(request, work);
  try {
    StoredReply reply = write(request, [&](Session& session, const Patience& patience) {
      return keys_.once(session, patience, *key, meaning, [&] { return work(session, patience); });
    });
    keys_.note_outcome(true);
    return reply;
  } catch (...) {
    keys_.note_outcome(false);
    throw;
  }
}

// By key and not by offset, so that the cost does not grow with the table. The row beyond the limit shows
// whether there is a next page.
Page ItemStore::list(const Request& request, std::int64_t after, std::int64_t limit) {
  sql::Rows rows = database_.read("SELECT id, name, stock FROM items WHERE id > $1 ORDER BY id LIMIT $2",
                                  {after, limit + 1}, request.stop_token(), request.route());
  Page page;
  for (sql::Row& row : rows) page.items.push_back(item_in(row));
  if (std::cmp_greater(page.items.size(), limit)) {
    page.items.pop_back();
    page.next = page.items.back().id;
  }
  return page;
}

std::optional<Item> ItemStore::find(const Request& request, std::int64_t id) {
  return only_item(database_.read(select_item, {id}, request.stop_token(), request.route()));
}

std::optional<Item> ItemStore::replace(const Request& request, std::int64_t id, const Draft& draft) {
  return write(request, [&](Session& session, const Patience& patience) {
    return only_item(
        session.run("UPDATE items SET name = $2, stock = $3 WHERE id = $1 RETURNING id, name, stock",
                    {id, draft.name.text, draft.stock.value}, patience));
  });
}

std::optional<Item> ItemStore::remove(const Request& request, std::int64_t id) {
  return write(request, [id](Session& session, const Patience& patience) {
    return only_item(
        session.run("DELETE FROM items WHERE id = $1 RETURNING id, name, stock", {id}, patience));
  });
}

StoredReply ItemStore::create(const Request& request, const Draft& draft) {
  const std::string meaning = "create " + std::to_string(draft.stock.value) + " " + draft.name.text;
  return write_once(request, meaning, [&draft](Session& session, const Patience& patience) {
    constexpr sql::Statement insert =
        "INSERT INTO items (name, stock) VALUES ($1, $2) RETURNING id, name, stock";
    const Item item = only_item(session.run(insert, {draft.name.text, draft.stock.value}, patience)).value();
    return StoredReply{201, "/items/" + std::to_string(item.id), to_text(item)};
  });
}

StoredReply ItemStore::take(const Request& request, std::int64_t id) {
  return write_once(request, "take " + std::to_string(id), [id](Session& session, const Patience& patience) {
    constexpr sql::Statement update =
        "UPDATE items SET stock = stock - 1 WHERE id = $1 AND stock > 0 RETURNING id, name, stock";
    if (const std::optional<Item> item = only_item(session.run(update, {id}, patience))) {
      return StoredReply{.status = 200, .body = to_text(*item)};
    }
    return StoredReply{.status = session.run(select_item, {id}, patience).empty() ? 404 : 409};
  });
}

}  // namespace spillway::demo
