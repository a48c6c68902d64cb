#include "guarded_calls.hpp"

#include <cstdio>
#include <string>

#include "current_task.hpp"

namespace spillway {

std::string describe(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& exception) {
    return exception.what();
  } catch (...) {
    return "an exception that is not a std::exception";
  }
}

namespace detail {

void report_error(const PoolSetup& setup, std::string_view source, const std::exception_ptr& error) noexcept {
  const auto print = [&setup](std::string_view culprit, const std::exception_ptr& thrown) {
    const std::string line =
        "spillway: pool " + setup.name + ": " + std::string(culprit) + " failed: " + describe(thrown) + "\n";
    std::fputs(line.c_str(), stderr);
  };
  try {
    if (setup.hooks.on_error) {
      setup.hooks.on_error(source, error);
    } else {
      print(source, error);
    }
  } catch (...) {
    print("on_error", std::current_exception());
  }
}

bool run_guarded(const PoolSetup& setup, Task& task) noexcept {
  const CurrentTask current(task);
  try {
    if (setup.hooks.before_task) setup.hooks.before_task();
    task.run();
  } catch (...) {
    const std::exception_ptr error = std::current_exception();
    if (!task.keep_error(error)) report_error(setup, task.label(), error);
    call_hook(setup, "after_task", setup.hooks.after_task, error);
    return false;
  }
  call_hook(setup, "after_task", setup.hooks.after_task, nullptr);
  return true;
}

}  // namespace detail
}  // namespace spillway
