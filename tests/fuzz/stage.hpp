#pragma once

#include <chrono>
#include <memory>
#include <utility>

#include "fuzz/wire.hpp"
#include "http_stack.hpp"

namespace spillway::fuzz {

// A loop with one connection, on one thread and a clock of its own. The site's pool must be full and have the
// policy caller-runs: then every request comes back here, and runs when it is told to.
class Stage final : detail::EventLoop::Driver {
 public:
  Stage(detail::Site& served, std::string_view input)
      : site(served), wire{.to_server = input}, loop(site.port, site.options, *this), stack_(loop, site) {
    ++site.port.connections;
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
    const detail::Callback call = std::exchange(to_run_, {});
    if (call.target() == nullptr) return false;
    call();
    loop.resume([] {});
    return true;
  }

  void pass(Duration time) {
    now_ += time;
    if (alarm_ > now_) return;
    alarm_ = never;
    loop.on_alarm();
  }

  detail::Site& site;
  Wire wire;
  detail::EventLoop loop;

 private:
  Instant read_clock() override { return now_; }
  void request_turn() override { owes_turn_ = true; }
  void set_alarm(Instant when) override { alarm_ = when; }
  void run_blocking(detail::Callback call) override { to_run_ = std::move(call); }
  void detach_blocking(const RefCounted& /*target*/) override {}
  [[nodiscard]] bool can_detach() const override { return true; }

  Instant now_ = Clock::now() + std::chrono::hours(24);  // so that the pool's real clock meets no deadline
  Instant alarm_ = never;
  bool owes_turn_ = false;
  detail::Callback to_run_;
  detail::HttpStack stack_;
};

}  // namespace spillway::fuzz
