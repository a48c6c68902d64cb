#pragma once

#include <openssl/types.h>

#include <memory>
#include <string>

#include "net/poller.hpp"
#include "net/transport.hpp"

namespace spillway::detail {

// A certificate, and the rules of TLS 1.2 and later. Any thread may call it.
class TlsContext {
 public:
  // Throws std::runtime_error, naming the file, if either cannot be used.
  TlsContext(const std::string& certificate_file, const std::string& key_file);

  // The handshake is part of the first read.
  [[nodiscard]] std::unique_ptr<Transport> secure(Poller& poller, int socket) const;

 private:
  std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context_;
};

}  // namespace spillway::detail
