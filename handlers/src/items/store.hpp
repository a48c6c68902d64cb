#pragma once

#include "items/item.hpp"
#include "items/sessions.hpp"

namespace spillway::demo {

// The items in either database, for one request. It holds a connection while it lives.
class ItemStore {
 public:
  struct Taken {
    Item item;
    bool was_in_stock;
  };

  ItemStore(SessionPool& sessions, const Request& request);

  Item create(const Draft& draft);
  Page list(std::int64_t after, std::int64_t limit);

  // These return nothing if there is no such item.
  std::optional<Item> find(std::int64_t id);
  std::optional<Item> replace(std::int64_t id, const Draft& draft);
  std::optional<Item> remove(std::int64_t id);
  std::optional<Taken> take(std::int64_t id);

 private:
  std::optional<Item> one(sql::Statement statement, sql::Values values);
  std::optional<Item> write(sql::Statement statement, sql::Values values);

  sql::Patience patience_;
  SessionPool::Lease session_;
};

}  // namespace spillway::demo
