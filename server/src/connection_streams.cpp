// A connection's part in a reply that is sent while it is made.
#include <spillway/executor.hpp>

#include "connection.hpp"
#include "loop.hpp"

namespace spillway::detail {

void Connection::begin_stream() {
  send_head(*exchange_->response);
  phase_ = Phase::streaming;
  stream_outcome_.reset();
  stream_has_bytes_ = false;
  if (loop_.is_draining()) on_drain();
}

// Takes more from the worker only when the client has kept up, and once in a turn, so that a fast stream
// cannot keep the loop to itself.
bool Connection::relay_stream() {
  if (phase_ != Phase::streaming || writing_ || outbox_.size() > Outbox::small) return false;
  const bool is_chunked = exchange_->message.is_http_1_1;
  if (std::exchange(stream_has_bytes_, false)) {
    const std::string bytes = exchange_->channel->take();
    if (is_chunked) {
      append_chunk(outbox_.text(), bytes);
    } else {
      outbox_.text() += bytes;
    }
    return true;
  }
  if (!stream_outcome_) return false;
  const bool is_whole = stream_outcome_ == Outcome::completed || stream_outcome_ == Outcome::caller_ran;
  if (!is_whole && !outbox_.empty()) return false;  // what it did make goes first
  if (is_whole && is_chunked) outbox_.text() += last_chunk;
  stays_open_ = stays_open_ && is_whole;
  end_exchange();
  if (!is_whole && !is_chunked) {  // an orderly close is how an HTTP/1.0 body says that it is whole
    transport_->abort();
    close();
  }
  return true;
}

void Connection::on_drain() {
  if (phase_ != Phase::streaming || stream_outcome_) return;
  exchange_->route->pool->cancel(*exchange_);
  if (!writing_) return;
  transport_->abort();  // it will never be whole, so a reader that is behind need not be waited for
  close();
}

}  // namespace spillway::detail
