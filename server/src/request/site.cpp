#include "request/site.hpp"

#include "http/problems.hpp"
#include "http/url.hpp"
#include "request/handler_task.hpp"

namespace spillway::detail {
namespace {

// A handler may then join any of them to a folder.
std::optional<Response> check_parameters(const HandlerTask& task) {
  for (std::size_t index = 0; index < task.parameters().size(); ++index) {
    const std::string& value = task.parameters()[index];
    if (!value.starts_with('/') && !has_dot_segment(value)) continue;
    const std::string& name = task.route().parameters[index];
    return problem({400, "bad_parameter",
                    "the path parameter '" + name + "' must not begin with / or have a segment . or ..",
                    name});
  }
  return std::nullopt;
}

// `allowed` has the methods that the path does have a route for.
Response reply_without_route(Method method, Router::Methods allowed) {
  if (allowed.none()) return not_found_reply();
  const std::string list = Router::list(allowed);
  Response response = method == Method::options
                          ? Response(204)
                          : problem({405, "method_not_allowed", "this path takes " + list});
  response.add_header("Allow", list);
  return response;
}

}  // namespace

Site::Site(ServerOptions settings, Log& server_log)
    : options(std::move(settings)),
      clients(options),
      log(server_log),
      budget(options.max_buffered_bytes),
      cors_(options.cors) {
  port.on_failure = [this](std::string_view where, const std::exception_ptr& error) {
    log.write_failure(where, error);
  };
  port.on_full = [this] {
    log.write(LogLevel::warn, "no room for a new connection, and none is idle: " +
                                  std::to_string(port.connections) + " are open");
  };
}

std::optional<Response> Site::admit(Exchange& exchange) const {
  const Message& message = exchange.message();
  if (std::optional<Response> answer = cors_.preflight(message)) return answer;
  if (message.path == "*") return reply_without_route(message.method, Router::Methods().set());
  Router::Match match = router.match(message.method, message.path);
  if (match.route == nullptr) return reply_without_route(message.method, match.allowed);

  const Route& route = *match.route;
  HandlerTask& task = exchange.make_task(route, std::move(match.parameters));
  if (std::optional<Response> answer = check_parameters(task)) return answer;
  if (!route.options.allow_cross_origin) {
    if (std::optional<Response> answer = cors_.refuse_cross_origin(message)) return answer;
  }
  if (!ready.load(std::memory_order_relaxed)) return not_ready_reply();
  Share share = clients.share_of(exchange.peer(), message);
  share.group = route.group();
  share.priority = route.options.priority;
  task.set_share(share);
  if (std::optional<Response> answer = run_checks(task)) return answer;
  return check_body(task);
}

std::optional<Response> Site::check_body(const HandlerTask& task) const {
  const Message& message = task.exchange().message();
  if (const std::size_t limit = max_body_bytes(&task.route()); message.content_length > limit) {
    return problem(body_too_large(limit));
  }
  if (message.is_encoded && message.has_body() && !task.route().options.allow_encoded_body) {
    return problem({415, "unsupported_encoding", "send the body with no Content-Encoding"})
        .add_header("Accept-Encoding", "identity");
  }
  return std::nullopt;
}

std::optional<Response> Site::run_checks(HandlerTask& task) const {
  try {
    for (const Check& check : hooks.checks) {
      std::optional<Response> refusal = check(task.request());
      if (refusal && refusal->producer()) throw std::logic_error("a check cannot answer with a stream");
      if (refusal) return refusal;
    }
    if (constexpr std::string_view name = "X-Request-Timeout-Ms"; task.request().header(name)) {
      task.client_timeout = std::chrono::milliseconds(task.request().header<std::uint32_t>(name));
    }
    return std::nullopt;
  } catch (...) {
    if (std::optional<Response> expected = reply_to(std::current_exception())) return expected;
    log.write_failure("a check on " + task.route().label, std::current_exception());
    return handler_failed_reply();
  }
}

std::optional<Response> Site::reply_to(const std::exception_ptr& error) const {
  try {
    // Ours come first, so that a mapping for std::exception does not turn every 400 into something else.
    try {
      std::rethrow_exception(error);
    } catch (const HttpError& refusal) {
      return problem(refusal.problem());
    } catch (const DownstreamTimeout& timeout) {
      return problem({504, "downstream_timeout", timeout.what()});
    } catch (const Stopped&) {
      return reply_for({.cause = Cause::cancelled, .started = true});
    } catch (...) {
      for (const auto& map : hooks.exception_maps) {
        std::optional<Response> mapped = map(error);
        if (mapped && mapped->producer()) throw std::logic_error("it cannot be a stream");
        if (mapped) return mapped;
      }
    }
  } catch (...) {
    log.write_failure("the reply to an exception", std::current_exception());
  }
  return std::nullopt;
}

void Site::finish(const Exchange& exchange, Response& response) const {
  if (response.problem() != nullptr && hooks.reshape_problem) reshape(response);
  if (!response.headers().empty() && clients.scheme_of(exchange.peer(), exchange.message()) == "https") {
    response.secure_cookies();
  }
  if (cors_.is_on()) cors_.add_headers(exchange.message(), response);
}

// A hook that assigns a whole new reply must not cost clients the status, or a header such as Allow.
void Site::reshape(Response& response) const try {
  Response reshaped = response;
  hooks.reshape_problem(*response.problem(), reshaped);
  if (reshaped.producer()) throw std::logic_error("a problem cannot be a stream");
  std::vector<Header> dropped = response.headers();
  std::erase_if(dropped,
                [&reshaped](const Header& header) { return reshaped.header(header.name).has_value(); });
  for (const Header& header : dropped) reshaped.add_header(header.name, header.value);
  if (response.closes_connection()) reshaped.set_header("Connection", "close");
  response = std::move(reshaped.set_status(response.status()));
} catch (...) {
  log.write_failure("on_problem", std::current_exception());
}

}  // namespace spillway::detail
