#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <utility>

namespace spillway {

namespace detail {
// How many tasks the calling thread has left unfinished to run the present one.
std::size_t task_nesting() noexcept;
}  // namespace detail

// One State for each thread that asks, such as a model context that is costly to make and unsafe to share.
// It is made on the thread's first get(), and destroyed on that thread as it ends. If making it throws, the
// next get() tries again. A task that runs inside another gets a State of its own. Any thread may call it.
template <class State>
class WorkerLocal {
 public:
  explicit WorkerLocal(std::function<State()> make = [] { return State(); }) : make_(std::move(make)) {}
  WorkerLocal(const WorkerLocal&) = delete;
  WorkerLocal& operator=(const WorkerLocal&) = delete;

  State& get() const {
    static thread_local std::map<std::pair<std::uint64_t, std::size_t>, std::unique_ptr<State>> states;
    std::unique_ptr<State>& state = states[{id_, detail::task_nesting()}];
    // NOLINTNEXTLINE(modernize-make-unique): that would need a State that can be moved.
    if (!state) state.reset(new State(make_()));
    return *state;
  }
  State& operator*() const { return get(); }
  State* operator->() const { return &get(); }

 private:
  static inline std::atomic<std::uint64_t> last_id = 0;

  std::function<State()> make_;
  std::uint64_t id_ = ++last_id;  // an address could be used again, by one with another `make`
};

}  // namespace spillway
