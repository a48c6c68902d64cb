#include "os/thread.hpp"

#include <algorithm>
#include <climits>
#include <ctime>
#include <memory>

#include <spillway/detail/event.hpp>
#include <spillway/this_thread.hpp>

namespace spillway {
namespace {

thread_local std::string thread_name;

Duration read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

void* run_thread_body(void* owned) {
  const std::unique_ptr<std::function<void()>> body(static_cast<std::function<void()>*>(owned));
  (*body)();
  return nullptr;
}

}  // namespace

namespace detail {

Thread::~Thread() {
  if (handle_) pthread_detach(*handle_);
}

bool Thread::start(std::size_t stack_size, std::function<void()> body) {
  auto owned = std::make_unique<std::function<void()>>(std::move(body));
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (stack_size > 0) {
    pthread_attr_setstacksize(&attributes, std::max<std::size_t>(stack_size, PTHREAD_STACK_MIN));
  }
  pthread_t handle{};
  const int error = pthread_create(&handle, &attributes, run_thread_body, owned.get());
  pthread_attr_destroy(&attributes);
  if (error != 0) return false;
  std::ignore = owned.release();
  handle_ = handle;
  return true;
}

void Thread::join() {
  if (handle_) pthread_join(*handle_, nullptr);
  handle_.reset();
}

Duration Thread::cpu_time() const {
  clockid_t clock{};
  return handle_ && pthread_getcpuclockid(*handle_, &clock) == 0 ? read_clock(clock) : Duration::zero();
}

}  // namespace detail

namespace this_thread {

const std::string& name() { return thread_name; }

void set_name(std::string name) {
  constexpr std::size_t kernel_limit = 15;
  thread_name = std::move(name);
  pthread_setname_np(pthread_self(),
                     &thread_name[thread_name.size() - std::min(thread_name.size(), kernel_limit)]);
}

Duration cpu_time() { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

bool sleep_for(Duration duration, const std::stop_token& stop) {
  if (duration <= Duration::zero()) return !stop.stop_requested();
  detail::Event stopped;
  const std::stop_callback on_stop(stop, [&stopped] { stopped.set(); });
  return !stopped.wait_until(after(Clock::now(), duration));
}

}  // namespace this_thread
}  // namespace spillway
