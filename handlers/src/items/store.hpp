#pragma once

#include "items/database.hpp"
#include "items/idempotency.hpp"
#include "items/item.hpp"

namespace spillway::demo {

// The items in either database. Any thread may call it, with the request that it serves.
//
// A write passes the request's point of no return just before its commit. So it has been applied if the call
// returns, perhaps if it throws sql::OutcomeUnknown, and otherwise not.
class ItemStore {
 public:
  // Throws as Database does.
  ItemStore(Server& server, Downstream& db, const DemoOptions& options);

  Page list(const Request& request, std::int64_t after, std::int64_t limit);

  // These return nothing if there is no such item.
  std::optional<Item> find(const Request& request, std::int64_t id);
  std::optional<Item> replace(const Request& request, std::int64_t id, const Draft& draft);
  std::optional<Item> remove(const Request& request, std::int64_t id);

  // To repeat one of these would change more, so they obey an Idempotency-Key.
  StoredReply create(const Request& request, const Draft& draft);
  // A 404 or a 409 has no body.
  StoredReply take(const Request& request, std::int64_t id);

 private:
  template <class Work>
  auto write(const Request& request, const Work& work);
  template <class Work>
  StoredReply write_once(const Request& request, const std::string& meaning, const Work& work);

  Database database_;
  IdempotencyKeys keys_;
};

}  // namespace spillway::demo
