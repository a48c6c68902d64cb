#include "http/problems.hpp"

#include <string>

namespace spillway::detail {
namespace {

// It is never destroyed, since a Server at namespace scope still sends replies after main() has returned.
const Response& lasting(Problem details) { return *new Response(problem(std::move(details))); }

}  // namespace

Problem out_of_memory() {
  return {503, "out_of_memory", "the server holds as many bytes of requests and replies as it may"};
}

Problem too_slow_for_memory() {
  return {503, "out_of_memory", "the request was arriving slowly, and its memory was needed for others"};
}

Problem body_too_large(std::size_t limit) {
  return {413, "body_too_large", "the body is larger than " + std::to_string(limit) + " bytes"};
}

const Response& reply_for(const Verdict& verdict) {
  static const Response& deadline = lasting({504, "deadline", "the request's time ran out while it ran"});
  static const Response& stopped = lasting({504, "stopped", "the request was told to stop while it ran"});
  static const Response& rejected = lasting({503, "rejected", "workers and queue are full"});
  static const Response& discarded = lasting({503, "discarded", "workers and queue were full"});
  static const Response& displaced =
      lasting({503, "displaced", "the queue was full, and another route or client had less of it"});
  static const Response& queue_timeout = lasting({503, "queue_timeout", "no worker came free in time"});
  static const Response& client_gone =
      lasting({503, "client_gone", "the client left before a worker came free"});
  static const Response& shutting_down = lasting({503, "shutting_down", "the server is stopping"});

  if (verdict.started) return verdict.cause == Cause::timed_out ? deadline : stopped;
  switch (verdict.cause) {
    case Cause::pool_full:
      return verdict.outcome == Outcome::rejected ? rejected : discarded;
    case Cause::displaced:
      return displaced;
    case Cause::timed_out:
      return queue_timeout;
    case Cause::shut_down:
      return shutting_down;
    default:
      return client_gone;
  }
}

const Response& not_found_reply() {
  static const Response& reply = lasting({404, "not_found", "no route matches this path"});
  return reply;
}

const Response& not_ready_reply() {
  static const Response& reply = lasting({503, "not_ready", "the application is not ready"});
  return reply;
}

const Response& handler_failed_reply() {
  static const Response& reply =
      lasting({500, "handler_failed", "the handler failed; the server's log says why"});
  return reply;
}

const Response& outcome_unknown_reply() {
  static const Response& reply = lasting(
      {502, "outcome_unknown", "the handler did not finish in time, and its work may have been applied"});
  return reply;
}

}  // namespace spillway::detail
