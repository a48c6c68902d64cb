#pragma once

#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/basic_waitable_timer.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>

#include <spillway/clock.hpp>

// Asio's types on a concrete executor, which spares each operation the type-erased one.
namespace spillway::detail {

namespace asio = boost::asio;

using ErrorCode = boost::system::error_code;
using IoExecutor = asio::io_context::executor_type;
using ListeningSocket = asio::basic_socket_acceptor<asio::ip::tcp, IoExecutor>;
using AsioTimer = asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, IoExecutor>;

}  // namespace spillway::detail
