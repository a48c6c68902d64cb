#pragma once

#include <functional>

namespace spillway::detail {

// While one of these lives, it is told of each SIGINT and SIGTERM, and of each SIGHUP unless the program
// ignores or handles that itself. When the last is destroyed, the signals mean what they did before. In a
// forked child they always do.
class SignalListener {
 public:
  // `on_signal` is called on an ordinary thread, and must not make or destroy a listener.
  explicit SignalListener(std::function<void(int)> on_signal);
  ~SignalListener();
  SignalListener(const SignalListener&) = delete;
  SignalListener& operator=(const SignalListener&) = delete;

 private:
  std::function<void(int)> on_signal_;
};

}  // namespace spillway::detail
