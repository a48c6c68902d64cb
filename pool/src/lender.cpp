#include <spillway/detail/lender.hpp>

#include <algorithm>
#include <exception>
#include <mutex>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include <spillway/detail/intrusive_list.hpp>
#include <spillway/detail/mutex.hpp>
#include <spillway/this_thread.hpp>

namespace spillway::detail {

struct PooledConnection {
  std::shared_ptr<void> object;
  Instant retire_at;
  Instant check_at;
  Instant close_if_idle_at;
};

struct Lender::Record : ListNode {
  Record(Downstream::Place granted, std::string_view name) : place(std::move(granted)), holder(name) {}

  Downstream::Place place;  // first, so that it is given back last
  std::string holder;
  Instant since = Clock::now();
  PooledConnection connection;
  int exceptions_at_start = std::uncaught_exceptions();
  bool is_discarded = false;
  bool was_reported = false;  // under the lock
};

// Why no more connections are open than there are places: each is idle, or with a place's holder, or being
// closed by tend(); and a holder opens one only when none is idle and none is being closed.
class Lender::Impl {
 public:
  Impl(Downstream& downstream, Hooks hooks, ConnectionPoolOptions options)
      : downstream_(downstream), hooks_(std::move(hooks)), options_(std::move(options)) {
    if (!hooks_.open) throw std::invalid_argument("a connection pool needs a way to open connections");
    if (std::min({options_.check_after_idle, options_.idle_timeout, options_.max_age,
                  options_.held_too_long}) < Duration::zero()) {
      throw std::invalid_argument("the durations of a connection pool must not be negative");
    }
  }

  Record* enrol(const std::stop_token& stop, std::string_view holder) {
    auto* const record = new Record(downstream_.acquire(stop), holder);
    const Lock lock(mutex_);
    records_.push_back(*record);
    return record;
  }

  void equip(Record& record, const std::stop_token& stop) {
    while (take_idle(record.connection)) {
      const Instant now = Clock::now();
      record.is_discarded = true;  // in case the check throws
      const bool is_old = now >= record.connection.retire_at;
      const bool is_fit =
          !is_old && (now < record.connection.check_at || hooks_.check(record.connection.object.get(), stop));
      record.is_discarded = false;
      if (is_fit) return;
      close(record.connection, !is_old);
    }
    record.connection = open(stop);
  }

  void take_back(std::unique_ptr<Record> record) {
    PooledConnection& connection = record->connection;
    const Instant now = Clock::now();
    if (connection.object) {
      const bool is_broken = record->is_discarded || is_unfit(*record);
      if (is_broken || now >= connection.retire_at) close(connection, is_broken);
    }
    connection.check_at = expiry(now, options_.check_after_idle);
    connection.close_if_idle_at = std::min(connection.retire_at, expiry(now, options_.idle_timeout));
    const Lock lock(mutex_);
    records_.remove(*record);
    if (connection.object) idle_.push_back(std::move(connection));
  }

  void tend(Instant now) {
    close_spares(now);
    if (!options_.on_held_too_long) return;
    for (const auto& [holder, since] : newly_overdue(now)) options_.on_held_too_long(holder, now - since);
  }

  ConnectionPoolStats stats() const {
    const Lock lock(mutex_);
    ConnectionPoolStats stats = stats_;
    stats.idle = idle_.size();
    stats.leased = records_.size();
    return stats;
  }

 private:
  // An exception may have come in the middle of a transaction, and only the hook could tell.
  bool is_unfit(const Record& record) const {
    return hooks_.is_broken ? hooks_.is_broken(record.connection.object.get())
                            : std::uncaught_exceptions() > record.exceptions_at_start;
  }

  // The most recently used, so that a trickle of work lets the rest time out.
  bool take_idle(PooledConnection& into) {
    const Lock lock(mutex_);
    if (idle_.empty()) return false;
    into = std::move(idle_.back());
    idle_.pop_back();
    return true;
  }

  PooledConnection open(const std::stop_token& stop) {
    std::call_once(tender_started_, [this] { tender_ = std::jthread(std::bind_front(&Impl::run, this)); });
    {
      const std::scoped_lock until_closed(closing_);
    }
    std::shared_ptr<void> object = hooks_.open(stop);
    if (!object) throw std::logic_error("the open hook of a connection pool returned null");
    const Lock lock(mutex_);
    ++stats_.opened;
    const Duration sooner(
        std::uniform_int_distribution<Duration::rep>(0, options_.max_age.count() / 10)(dice_));
    return {std::move(object), expiry(Clock::now(), options_.max_age - sooner), never, never};
  }

  void close(PooledConnection& connection, bool is_broken) {
    connection.object.reset();
    const Lock lock(mutex_);
    ++(is_broken ? stats_.broken : stats_.retired);
    if (!is_broken) return;
    // Connections seldom break alone.
    for (PooledConnection& other : idle_) other.check_at = Instant::min();
  }

  void close_spares(Instant now) {
    const std::size_t capacity = downstream_.stats().capacity;
    const std::scoped_lock closing(closing_);
    std::vector<PooledConnection> spares;  // destroyed after the next lock is released
    const Lock lock(mutex_);
    for (PooledConnection& connection : idle_) {
      const std::uint64_t still_open = stats_.opened - stats_.broken - stats_.retired - spares.size();
      if (still_open > capacity || now >= connection.close_if_idle_at) {
        spares.push_back(std::move(connection));
      }
    }
    stats_.retired += std::erase_if(idle_, [](const PooledConnection& each) { return !each.object; });
  }

  std::vector<std::pair<std::string, Instant>> newly_overdue(Instant now) {
    std::vector<std::pair<std::string, Instant>> overdue;
    const Lock lock(mutex_);
    records_.for_each([&](Record& record) {
      if (now >= expiry(record.since, options_.held_too_long) && !std::exchange(record.was_reported, true)) {
        overdue.emplace_back(record.holder, record.since);
      }
    });
    return overdue;
  }

  void run(const std::stop_token& stop) {
    this_thread::set_name(downstream_.name() + "-tender");
    Duration pause = std::chrono::seconds(1);
    for (const Duration limit : {options_.idle_timeout, options_.max_age, options_.held_too_long}) {
      if (limit > Duration::zero()) pause = std::min(pause, limit / 4 + std::chrono::milliseconds(1));
    }
    while (this_thread::sleep_for(pause, stop)) tend(Clock::now());
  }

  Downstream& downstream_;
  const Hooks hooks_;
  const ConnectionPoolOptions options_;

  std::mutex closing_;  // held while tend() closes connections; taken before mutex_
  mutable Mutex mutex_;
  std::vector<PooledConnection> idle_ SPILLWAY_GUARDED_BY(mutex_);
  IntrusiveList<Record> records_ SPILLWAY_GUARDED_BY(mutex_);
  ConnectionPoolStats stats_ SPILLWAY_GUARDED_BY(mutex_);
  std::minstd_rand dice_ SPILLWAY_GUARDED_BY(mutex_){std::random_device()()};

  std::once_flag tender_started_;
  std::jthread tender_;  // last, so that it ends first
};

void* Lender::Loan::connection() const noexcept { return record_->connection.object.get(); }

void Lender::Loan::discard() noexcept { record_->is_discarded = true; }

void Lender::Loan::Return::operator()(Record* record) const noexcept {
  impl->take_back(std::unique_ptr<Record>(record));
}

Lender::Lender(Downstream& downstream, Hooks hooks, ConnectionPoolOptions options)
    : impl_(std::make_unique<Impl>(downstream, std::move(hooks), std::move(options))),
      guard_(downstream.make_guard_ ? downstream.make_guard_() : nullptr) {}

Lender::~Lender() = default;

Lender::Loan Lender::lend(const std::stop_token& stop, std::string_view holder) {
  Loan loan(impl_->enrol(stop, holder), impl_.get());
  impl_->equip(*loan.record_, stop);
  return loan;
}

void Lender::tend(Instant now) { impl_->tend(now); }

ConnectionPoolStats Lender::stats() const { return impl_->stats(); }

}  // namespace spillway::detail
