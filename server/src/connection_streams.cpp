// A connection's part in a reply that is sent while it is made.
#include <spillway/executor.hpp>

#include "connection.hpp"
#include "loop.hpp"

namespace spillway::detail {

void Connection::begin_stream() {
  Response& response = *exchange_->response;
  send_head(response);
  phase_ = Phase::streaming;
  stream_ = {.outcome = {},
             .is_endless = response.is_endless(),
             .is_event_stream = response.content_type().starts_with("text/event-stream")};
  const Duration stall_timeout = loop_.site().options.stall_timeout;
  if (stall_timeout > Duration::zero()) transport_->keep_alive(stall_timeout);
  lose(client_);  // a departure does not stop a handler that is past its point of no return
  if (loop_.is_draining()) on_drain();
}

// Takes more from the worker only when the client has kept up, and once in a turn, so that a fast stream
// cannot keep the loop to itself.
bool Connection::relay_stream() {
  if (phase_ != Phase::streaming || writing_ || outbox_.size() > Outbox::small) return false;
  if (!std::exchange(stream_.has_bytes, false)) return stream_.outcome && end_stream();
  const std::string bytes = exchange_->channel->take();
  if (bytes.empty() || client_ == Client::unreachable) return true;
  if (exchange_->message.is_http_1_1) {
    append_chunk(outbox_.text(), bytes);
  } else {
    outbox_.text() += bytes;
  }
  exchange_->record.bytes += bytes.size();
  stream_.is_at_line_start = bytes.ends_with('\n');
  stream_.has_probed = false;
  return true;
}

bool Connection::end_stream() {
  const bool is_chunked = exchange_->message.is_http_1_1;
  const bool is_whole = stream_.outcome == Outcome::completed || stream_.outcome == Outcome::caller_ran ||
                        (stream_.is_ended_by_drain && !exchange_->channel->is_in_mid_write());
  if (!is_whole && !outbox_.empty()) return false;  // what it did make goes first
  if (is_whole && is_chunked) outbox_.text() += last_chunk;
  stays_open_ = stays_open_ && is_whole;
  record_stream(is_whole && client_ != Client::unreachable);
  end_exchange();
  if (!is_whole && !is_chunked) {  // an orderly close is how an HTTP/1.0 body says that it is whole
    transport_->abort();
    close();
  }
  return true;
}

void Connection::record_stream(bool is_complete) {
  exchange_->record.is_complete = is_complete;
  exchange_->record.made_at = loop_.now();
  loop_.record(*exchange_);
}

bool Connection::stream_needs_probe() const {
  return !stream_.has_probed && (client_ == Client::half_closed || client_ == Client::perhaps_left);
}

// Sends bytes that mean nothing, which a client that has closed answers with a reset: a leading zero for the
// next chunk's size, or an empty comment among events.
void Connection::probe_stream() {
  stream_.has_probed = true;
  if (exchange_->message.is_http_1_1) {
    outbox_.text() += '0';
  } else if (stream_.is_event_stream && stream_.is_at_line_start) {
    outbox_.text() += ":\n";
  } else if (client_ == Client::perhaps_left) {
    lose(Client::left);
  }
}

void Connection::on_drain() {
  if (phase_ != Phase::streaming || stream_.outcome || !stream_.is_endless) return;
  stream_.is_ended_by_drain = exchange_->route->pool->cancel(*exchange_);
  if (!writing_) return;
  transport_->abort();  // a reader that is behind could hold the drain up
  close();
}

}  // namespace spillway::detail
