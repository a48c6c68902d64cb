#include "net/tls.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <stdexcept>
#include <system_error>

#include "net/tcp_transport.hpp"

namespace spillway::detail {
namespace {

// OpenSSL reads and writes the socket through the plain transport, with no buffer between them. Asio's
// ssl::stream would add a copy in each direction, and 70 KiB to every idle connection.
class TlsTransport final : public TcpTransport {
 public:
  TlsTransport(Poller& poller, int socket, SSL_CTX& context)
      : TcpTransport(poller, socket), session_(SSL_new(&context), SSL_free) {}

  [[nodiscard]] bool open(Listener& listener) override {
    BIO* const bio = session_ ? BIO_new(plain_bytes()) : nullptr;
    if (bio == nullptr) {
      mark_broken();
      return false;
    }
    BIO_set_data(bio, this);
    SSL_set_bio(session_.get(), bio, bio);
    SSL_set_accept_state(session_.get());
    return TcpTransport::open(listener);
  }

  [[nodiscard]] std::size_t unread() override { return TcpTransport::unread() + SSL_pending(session_.get()); }

  void finish_sending() override {
    say_goodbye();
    TcpTransport::finish_sending();
  }

  void close() override {
    say_goodbye();
    TcpTransport::close();
  }

 private:
  static const BIO_METHOD* plain_bytes() {
    static const BIO_METHOD* const method = [] {
      BIO_METHOD* const plain = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "plain bytes");
      BIO_meth_set_read(plain, [](BIO* bio, char* space, int size) {
        return report(bio, BIO_FLAGS_READ, of(bio).receive({space, space + size}));
      });
      BIO_meth_set_write(plain, [](BIO* bio, const char* bytes, int size) {
        return report(bio, BIO_FLAGS_WRITE, of(bio).transmit({{{bytes, bytes + size}, {}}}));
      });
      // It asks about the end only after a read that failed.
      BIO_meth_set_ctrl(plain, [](BIO* bio, int order, long, void*) {
        return order == BIO_CTRL_FLUSH || (order == BIO_CTRL_EOF && !of(bio).is_broken()) ? 1L : 0L;
      });
      return plain;
    }();
    return method;
  }

  static TlsTransport& of(BIO* bio) { return *static_cast<TlsTransport*>(BIO_get_data(bio)); }

  static int report(BIO* bio, int direction, Attempt count) {
    BIO_clear_retry_flags(bio);
    if (count) return static_cast<int>(*count);
    BIO_set_flags(bio, BIO_FLAGS_SHOULD_RETRY | direction);
    return -1;
  }

  // A read also carries on the handshake, which may be waiting to write.
  [[nodiscard]] bool is_worth_reading() const override {
    return TcpTransport::is_worth_reading() || has_ended() || SSL_has_pending(session_.get()) != 0 ||
           SSL_want_write(session_.get());
  }

  Attempt try_read(std::span<char> space) override {
    if (has_said_goodbye_) return receive(space);  // only to be thrown away
    std::size_t total = 0;
    while (total < space.size() && !has_ended() && is_worth_reading()) {
      std::size_t count = 0;
      if (must_wait(SSL_read_ex(session_for_io(), &space[total], space.size() - total, &count))) break;
      total += count;
      input_has_ended_ = count == 0;
    }
    if (total > 0 || has_ended()) return total;
    acknowledge_now();  // what came was part of a record, or of the handshake
    return std::nullopt;
  }

  Attempt try_write(Parts parts) override {
    if (is_broken()) return 0;
    const std::string_view bytes = parts[0].empty() ? parts[1] : parts[0];
    std::size_t count = 0;
    if (must_wait(SSL_write_ex(session_for_io(), bytes.data(), bytes.size(), &count))) return std::nullopt;
    if (count == 0) mark_broken();
    return count;
  }

  void say_goodbye() {
    if (std::exchange(has_said_goodbye_, true) || is_broken() || !is_open()) return;
    if (SSL_is_init_finished(session_.get()) != 0 && SSL_shutdown(session_for_io()) < 0) ERR_clear_error();
  }

  // OpenSSL blames the next call for any error in the thread's queue, and the application's checks and hooks
  // run on this thread too.
  SSL* session_for_io() {
    if (ERR_peek_error() != 0) ERR_clear_error();
    return session_.get();
  }

  bool must_wait(int result) {
    const int outcome = SSL_get_error(session_.get(), result);
    if (outcome == SSL_ERROR_SSL || outcome == SSL_ERROR_SYSCALL) {
      mark_broken();
      ERR_clear_error();  // or the application's own next call would be blamed
    }
    return outcome == SSL_ERROR_WANT_READ || outcome == SSL_ERROR_WANT_WRITE;
  }

  [[nodiscard]] bool has_ended() const { return input_has_ended_ || is_broken(); }

  std::unique_ptr<SSL, decltype(&SSL_free)> session_;
  bool input_has_ended_ = false;
  bool has_said_goodbye_ = false;
};

void require_tls(bool succeeded, const std::string& what) {
  if (succeeded) return;
  const unsigned long error = ERR_get_error();
  ERR_clear_error();
  const char* const reason = ERR_reason_error_string(error);
  const std::string why = ERR_SYSTEM_ERROR(error) ? std::generic_category().message(ERR_GET_REASON(error))
                                                  : std::string(reason != nullptr ? reason : "unknown error");
  throw std::runtime_error(what + ": " + why);
}

// OpenSSL would otherwise free its state at exit, before a Server at namespace scope has drained.
SSL_CTX* new_context() {
  OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, nullptr);
  return SSL_CTX_new(TLS_server_method());
}

}  // namespace

TlsContext::TlsContext(const std::string& certificate_file, const std::string& key_file)
    : context_(new_context(), SSL_CTX_free) {
  SSL_CTX* const context = context_.get();
  require_tls(context != nullptr, "cannot set up TLS");
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20");
  // HTTP frames its own requests, so an end without close_notify hides no truncation.
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);  // tickets resume, and cost no memory
  SSL_CTX_set_read_ahead(context, 1);
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return 0; });  // never ask the terminal

  require_tls(SSL_CTX_use_certificate_chain_file(context, certificate_file.c_str()) == 1,
              "tls-cert: cannot read a PEM certificate from " + certificate_file);
  require_tls(SSL_CTX_use_PrivateKey_file(context, key_file.c_str(), SSL_FILETYPE_PEM) == 1 &&
                  SSL_CTX_check_private_key(context) == 1,
              "tls-key: cannot read that certificate's unencrypted PEM key from " + key_file);
}

std::unique_ptr<Transport> TlsContext::secure(Poller& poller, int socket) const {
  return std::make_unique<TlsTransport>(poller, socket, *context_);
}

}  // namespace spillway::detail
