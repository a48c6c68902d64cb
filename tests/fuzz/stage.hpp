#pragma once

#include <chrono>
#include <memory>
#include <utility>

#include "fuzz/wire.hpp"
#include "loop.hpp"

namespace spillway::fuzz {

// A loop with one connection, on one thread and a clock of its own. The site's pool must be full and have the
// policy caller-runs: then every request comes back here, and runs when it is told to.
class Stage final : detail::Loop::Driver {
 public:
  Stage(detail::Site& site, std::string_view input) : wire{.to_server = input}, loop(site, *this) {
    ++site.connections;
    loop.expect_connection();
    loop.adopt(std::make_unique<WireTransport>(wire), {});
  }

  // Each is true if there was something to do.
  bool turn() {
    if (!std::exchange(owes_turn_, false)) return false;
    loop.turn();
    return true;
  }

  bool run_handler() {
    const Ref exchange = std::exchange(to_run_, {});
    if (!exchange) return false;
    Batch::run_on_caller(*exchange->route->pool, *exchange);
    loop.resume([] {});
    return true;
  }

  void pass(Duration time) {
    now_ += time;
    if (alarm_ > now_) return;
    alarm_ = never;
    loop.on_alarm();
  }

  Wire wire;
  detail::Loop loop;

 private:
  Instant read_clock() override { return now_; }
  void request_turn() override { owes_turn_ = true; }
  void set_alarm(Instant when) override { alarm_ = when; }
  void run_on_this_thread(Ref<detail::Exchange> exchange) override { to_run_ = std::move(exchange); }
  void leave_thread_to(const detail::Exchange&) override {}
  [[nodiscard]] bool can_spare_a_thread() const override { return true; }

  Instant now_ = Clock::now() + std::chrono::hours(24);  // so that the pool's real clock meets no deadline
  Instant alarm_ = never;
  bool owes_turn_ = false;
  Ref<detail::Exchange> to_run_;
};

}  // namespace spillway::fuzz
