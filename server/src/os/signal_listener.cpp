// Not Asio's signal_set. In a forked child, its handler would pass the child's signals to the parent.
#include "os/signal_listener.hpp"

#include <semaphore.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <mutex>
#include <thread>
#include <vector>

#include <spillway/this_thread.hpp>

namespace spillway::detail {
namespace {

struct WatchedSignal {
  int number;
  struct sigaction previous{};
  bool is_taken = false;
  std::atomic<int> pending = 0;
};

class SignalDispatcher {
 public:
  using Callback = std::function<void(int)>;

  // It is never destroyed, since a signal may come at any time.
  static SignalDispatcher& instance() {
    static SignalDispatcher& only = *new SignalDispatcher;
    return only;
  }

  void add(const Callback& callback) {
    const std::scoped_lock changing(change_mutex_);
    const std::scoped_lock lock(callbacks_mutex_);
    if (callbacks_.empty()) start();
    callbacks_.push_back(&callback);
  }

  void remove(const Callback& callback) {
    const std::scoped_lock changing(change_mutex_);
    std::unique_lock lock(callbacks_mutex_);
    std::erase(callbacks_, &callback);
    if (!callbacks_.empty()) return;
    lock.unlock();
    stop();
  }

 private:
  SignalDispatcher() { sem_init(&arrived_, 0, 0); }

  static void handle(int number) {
    const int saved_errno = errno;
    SignalDispatcher& self = instance();
    WatchedSignal& signal = *std::ranges::find(self.signals_, number, &WatchedSignal::number);
    if (getpid() == self.process_) {
      ++signal.pending;
      sem_post(&self.arrived_);
    } else {
      sigaction(number, &signal.previous, nullptr);
      raise(number);
    }
    errno = saved_errno;
  }

  void start() {
    process_ = getpid();
    thread_ = std::jthread([this](const std::stop_token& stop) { dispatch(stop); });
    struct sigaction ours{};
    ours.sa_handler = handle;
    for (WatchedSignal& signal : signals_) {
      sigaction(signal.number, nullptr, &signal.previous);
      signal.is_taken = signal.number != SIGHUP || signal.previous.sa_handler == SIG_DFL;
      if (signal.is_taken) sigaction(signal.number, &ours, nullptr);
    }
  }

  void stop() {
    for (const WatchedSignal& signal : signals_) {
      if (signal.is_taken) sigaction(signal.number, &signal.previous, nullptr);
    }
    thread_.request_stop();
    sem_post(&arrived_);
    thread_.join();
    for (WatchedSignal& signal : signals_) signal.pending = 0;
  }

  void dispatch(const std::stop_token& stop) {
    this_thread::set_name("signals");
    while (!stop.stop_requested()) {
      sem_wait(&arrived_);
      const std::scoped_lock lock(callbacks_mutex_);
      for (WatchedSignal& signal : signals_) {
        for (int count = signal.pending.exchange(0); count > 0; --count) {
          for (const Callback* callback : callbacks_) (*callback)(signal.number);
        }
      }
    }
  }

  std::array<WatchedSignal, 3> signals_{{{SIGINT}, {SIGTERM}, {SIGHUP}}};
  std::atomic<pid_t> process_ = 0;
  sem_t arrived_{};
  std::mutex change_mutex_;  // taken first
  std::mutex callbacks_mutex_;
  std::vector<const Callback*> callbacks_;
  std::jthread thread_;
};

}  // namespace

SignalListener::SignalListener(std::function<void(int)> on_signal) : on_signal_(std::move(on_signal)) {
  SignalDispatcher::instance().add(on_signal_);
}

SignalListener::~SignalListener() { SignalDispatcher::instance().remove(on_signal_); }

}  // namespace spillway::detail
