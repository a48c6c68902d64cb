#include "port.hpp"

#include <fcntl.h>

#include <deque>
#include <future>
#include <sstream>
#include <system_error>

#include "http/url.hpp"
#include "http_stack.hpp"
#include "net/acceptor.hpp"
#include "os/socket.hpp"

namespace spillway::detail {
namespace {

using Tcp = asio::ip::tcp;

ListeningSocket listen_on(const std::string& address, const IoExecutor& executor) try {
  const Authority authority = parse_authority(address).value();
  asio::io_context lookup;
  const auto found = Tcp::resolver(lookup).resolve(authority.host, std::to_string(authority.port.value()),
                                                   Tcp::resolver::passive | Tcp::resolver::numeric_service);
  const Tcp::endpoint endpoint = found.begin()->endpoint();

  ListeningSocket listener(executor, endpoint.protocol());
  fcntl(listener.native_handle(), F_SETFD, FD_CLOEXEC);
  listener.set_option(ListeningSocket::reuse_address(true));
  listener.set_option(Tcp::no_delay(true));  // which accepted sockets inherit
  listener.non_blocking(true);
  listener.bind(endpoint);
  listener.listen(std::numeric_limits<int>::max());  // the kernel caps it at net.core.somaxconn
  // Accepted sockets let the reply acknowledge the first request too. listen() would have undone this.
  os::set_quick_ack(listener.native_handle(), false);
  return listener;
} catch (const boost::system::system_error& error) {
  throw std::runtime_error("cannot listen on " + address + ": " + error.code().message());
}

}  // namespace

struct Port::State {
  PortOptions options;
  const Site& site;
  Acceptor::Shared shared;
  Tcp::endpoint endpoint{};
  // One of each for every loop.
  std::deque<HttpStack> stacks{};
  std::deque<Acceptor> acceptors{};

  template <class Action>
  void on_each_loop(Action action) {
    for (std::size_t index = 0; index < shared.loops.size(); ++index) {
      std::packaged_task<void()> task([&] { action(shared.loops[index]->loop(), index); });
      const std::future<void> done = task.get_future();
      asio::post(shared.loops[index]->executor(), [task = std::move(task)]() mutable { task(); });
      done.wait();
    }
  }
};

Port::Port(Site& site, PortOptions options) {
  const std::size_t max_connections = options.max_connections;
  state_ = std::make_unique<State>(State{std::move(options), site, {site.port, max_connections, {}, {}}});
  Acceptor::Shared& shared = state_->shared;
  if (!site.options.tls_cert.empty()) {
    shared.tls = std::make_unique<TlsContext>(site.options.tls_cert, site.options.tls_key);
  }
  while (shared.loops.size() < state_->options.loops) {
    shared.loops.push_back(std::make_unique<IoLoop>(site.port, site.options));
    state_->stacks.emplace_back(shared.loops.back()->loop(), site);
  }

  ListeningSocket listener = listen_on(state_->options.address, shared.loops.front()->executor());
  state_->endpoint = listener.local_endpoint();
  const Tcp protocol = state_->endpoint.protocol();
  for (const std::unique_ptr<IoLoop>& io : shared.loops) {
    const int duplicate = fcntl(listener.native_handle(), F_DUPFD_CLOEXEC, 0);
    if (duplicate < 0) throw std::system_error(errno, std::generic_category(), "cannot listen on " + url());
    state_->acceptors.emplace_back(shared, *io, ListeningSocket(io->executor(), protocol, duplicate));
  }
  // Asio's close would leave it in the epoll set, for as long as a duplicate lives.
  ::close(listener.release());
}

// NOLINTNEXTLINE(bugprone-exception-escape): if a loop cannot be ended, there is no safe way to go on.
Port::~Port() {
  for (const std::unique_ptr<IoLoop>& io : state_->shared.loops) io->finish();
}

void Port::start() {
  for (std::size_t index = 0; index < state_->shared.loops.size(); ++index) {
    IoLoop& io = *state_->shared.loops[index];
    const auto accept = [&acceptor = state_->acceptors[index]] { acceptor.accept(); };
    asio::post(io.executor(), accept);
    io.start([this, index] { state_->options.on_thread_start(index); }, accept);
  }
}

void Port::drain() {
  state_->on_each_loop([this](EventLoop&, std::size_t index) { state_->acceptors[index].close(); });
  state_->on_each_loop([](EventLoop& loop, std::size_t) { loop.drain(); });
}

void Port::expire_drain() {
  state_->on_each_loop([](EventLoop& loop, std::size_t) { loop.expire_drain(); });
}

void Port::close() {
  state_->on_each_loop([this](EventLoop& loop, std::size_t index) {
    loop.close_all();
    state_->stacks[index].recorder().flush();
  });
}

std::uint16_t Port::number() const { return state_->endpoint.port(); }

std::string Port::url() const {
  std::ostringstream url;
  url << (state_->shared.tls ? "https://" : "http://") << state_->endpoint;
  return url.str();
}

bool Port::is_loopback() const { return state_->endpoint.address().is_loopback(); }

std::vector<RouteTraffic> Port::traffic() const {
  std::vector<RouteTraffic> total(state_->site.router.routes().size() + 1);
  for (HttpStack& stack : state_->stacks) {
    const std::vector<RouteTraffic> part = stack.recorder().traffic().snapshot();
    for (std::size_t route = 0; route < total.size(); ++route) total[route] += part[route];
  }
  return total;
}

}  // namespace spillway::detail
