#pragma once

#include <cstddef>

#include <spillway/server_options.hpp>

#include "http/exchange_interface.hpp"
#include "http/reclaimer.hpp"
#include "net/connection.hpp"

namespace spillway::detail {

// What the sessions of one event loop share.
struct SessionContext {
  EventLoop& loop;
  const ServerOptions& options;
  MemoryBudget& budget;
  Reclaimer& reclaimer;
  ExchangeFactory& exchanges;
};

// A connection that speaks some version of HTTP, as the Reclaimer sees it.
class Session : public Connection {
 public:
  // What it holds of the memory budget while it waits for its client or for memory.
  [[nodiscard]] virtual std::size_t bytes_held() const = 0;
  // What it needs of the budget before it can take more of a request.
  [[nodiscard]] virtual std::size_t bytes_wanted() const = 0;
  // Of the request or the reply that is under way. It is a guess if the length is not known.
  [[nodiscard]] virtual std::size_t bytes_left() const = 0;
  // Frees what it holds, by refusing the request or cutting the reply short.
  virtual void give_up_memory() = 0;

 protected:
  Session(const SessionContext& context, std::unique_ptr<Transport> transport, const IpAddress& peer)
      : Connection(context.loop, std::move(transport), peer), context_(context) {}

  [[nodiscard]] const SessionContext& context() const { return context_; }

 private:
  void on_wait_began() final { context_.reclaimer.on_wait_began(wait); }

  const SessionContext& context_;
};

}  // namespace spillway::detail
