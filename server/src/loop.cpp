#include "loop.hpp"

#include <tuple>

namespace spillway::detail {
namespace {

Ref<Connection> connection_of(Timeouts::Entry& entry) { return Ref(static_cast<Connection&>(entry)); }

}  // namespace

Loop::Loop(Site& site, Driver& driver)
    : site_(site), driver_(driver), timeouts_(site.options), reclaimer_(site.budget), traffic_(site.router) {
  if (site.options.access_log) access_log_.emplace(site.log);
}

void Loop::adopt(std::unique_ptr<Transport> transport, const IpAddress& peer) {
  refresh_now();
  const Ref connection = make_ref<Connection>(*this, std::move(transport), peer);
  timeouts_.add(*connection);
  connection->guard(&Connection::open);
}

void Loop::forget(Connection& connection) {
  timeouts_.remove(connection);
  forget_expected_connection();
}

void Loop::forget_expected_connection() {
  --size_;
  --site_.connections;
}

void Loop::offer(Exchange& exchange) {
  exchange.start_clock(now_);
  if (exchange.route->history->has_streamed && !driver_.can_spare_a_thread()) exchange.keep_off_caller();
  if (batch_.offer(*exchange.route->pool, TaskRef(exchange)) == Admission::caller_runs) {
    paused_ = true;
    timeouts_.pause(now_);
    batch_.flush();
    driver_.run_on_this_thread(Ref(exchange));
  } else if (!std::exchange(owes_flush_, true)) {
    ask_for_turn();
  }
}

void Loop::tell(Exchange& exchange, const News& news) noexcept {
  bool is_first = false;
  {
    const Lock lock(mailbox_mutex_);
    mailbox_.push_back({.exchange = Ref(exchange), .news = news});
    is_first = !std::exchange(turn_is_coming_, true);
  }
  if (is_first) driver_.request_turn();
}

void Loop::ask_for_turn() {
  bool is_first = false;
  {
    const Lock lock(mailbox_mutex_);
    is_first = !std::exchange(turn_is_coming_, true);
  }
  if (is_first) driver_.request_turn();
}

// One wake-up in each direction serves all the requests and replies of a turn. The flush comes first, so that
// what a worker answers at once goes out in this same turn, while its connection is still in the cache.
void Loop::turn() {
  owes_flush_ = false;
  batch_.flush();
  {
    const Lock lock(mailbox_mutex_);
    letters_in_hand_.swap(mailbox_);
    turn_is_coming_ = false;
  }
  deliver_letters();
}

// A connection hears a run of letters to its end before it acts, so that a short stream goes in one write.
void Loop::deliver_letters() {
  refresh_now();
  Ref<Connection> hearer;
  for (Letter& letter : letters_in_hand_) {
    const Ref exchange = std::move(letter.exchange);
    if (letter.news.kind == News::Kind::stream_began) {
      driver_.leave_thread_to(*exchange);
      if (exchange->connection == nullptr) exchange->route->pool->cancel(*exchange);
    }
    if (exchange->connection == nullptr) continue;
    if (hearer && hearer.get() != exchange->connection) hearer->guard(&Connection::advance);
    hearer = Ref(*exchange->connection);
    hearer->guard(&Connection::hear, letter.news);
  }
  if (hearer) hearer->guard(&Connection::advance);
  letters_in_hand_.clear();
}

void Loop::on_alarm() {
  alarm_ = never;
  turn();  // so that nobody's time runs out over a reply that is there
  while (Timeouts::Entry* entry = timeouts_.overdue(now_))
    connection_of(*entry)->guard(&Connection::on_timeout);
  alarm_by(timeouts_.next_due());  // first, since what follows may run out of memory
  if (reclaimer_.due() <= now_) reclaimer_.run(timeouts_, now_);
  if (access_log_ && access_log_->flush_due() <= now_) access_log_->flush();
  alarm_by(std::min(reclaimer_.due(), access_log_ ? access_log_->flush_due() : never));
}

void Loop::resume(const std::function<void()>& accept) {
  paused_ = false;
  timeouts_.resume(refresh_now());
  accept();
  while (!held_.empty() && !is_paused()) {
    const Ref connection = std::move(held_.front());
    held_.pop_front();
    connection->guard(&Connection::on_resume);
  }
  alarm_by(timeouts_.next_due());
}

bool Loop::evict_one() {
  const Ref<Connection> connection = eviction_.next(timeouts_, refresh_now());
  if (connection) connection->guard(&Connection::evict);
  return static_cast<bool>(connection);
}

void Loop::drain() {
  draining_ = true;
  timeouts_.drain(refresh_now());
  for_each_connection(&Connection::on_drain);
  alarm_by(timeouts_.next_due());
}

void Loop::expire_drain() { for_each_connection(&Connection::on_drain_expired); }

void Loop::close_all() {
  for_each_connection(&Connection::close);
  held_.clear();
  eviction_.clear();
  reclaimer_.clear();
  turn();
  if (access_log_) access_log_->flush();
}

void Loop::for_each_connection(void (Connection::*event)()) {
  refresh_now();
  std::vector<Ref<Connection>> connections;  // since an event may move one to another list
  timeouts_.for_each([&connections](Timeouts::Entry& entry) { connections.push_back(connection_of(entry)); });
  for (const Ref<Connection>& connection : connections) connection->guard(event);
}

void Loop::identify(Exchange& exchange) {
  if (access_log_ && exchange.id.empty()) exchange.id = access_log_->id_for(exchange.message);
}

void Loop::record(Exchange& exchange) {
  ReplyRecord& reply = exchange.record;
  if (!reply.is_complete && reply.reason.empty()) reply.reason = "incomplete";
  traffic_.record(exchange.route, exchange.message.method, reply.status, reply.reason,
                  reply.head_at - reply.began);
  if (!access_log_) return;
  access_log_->record(exchange, now_);
  alarm_by(access_log_->flush_due());
}

std::span<char> Loop::scrap() {
  constexpr std::size_t size = 64UL << 10U;
  scrap_.resize(size);
  return scrap_;
}

}  // namespace spillway::detail
