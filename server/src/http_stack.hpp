#pragma once

#include "http/reclaimer.hpp"
#include "http1/session.hpp"
#include "request/dispatcher.hpp"
#include "request/exchange.hpp"
#include "request/site.hpp"
#include "telemetry/recorder.hpp"

namespace spillway::detail {

// Serves a site on one event loop: it gives each connection a session, and each request an exchange. The loop
// must have closed its connections before this is destroyed.
class HttpStack final : ExchangeFactory {
 public:
  HttpStack(EventLoop& loop, Site& site)
      : dispatcher_(loop),
        recorder_(loop, site.router.routes().size(), site.options.access_log ? &site.log : nullptr),
        reclaimer_(loop, site.budget),
        exchanges_{loop, site, dispatcher_, recorder_},
        sessions_{loop, site.options, site.budget, reclaimer_, *this} {
    loop.set_connection_factory([this](std::unique_ptr<Transport> transport, const IpAddress& peer) {
      return make_ref<Http1Session>(sessions_, std::move(transport), peer);
    });
  }

  [[nodiscard]] Recorder& recorder() { return recorder_; }

 private:
  Ref<RequestListener> begin_exchange(ReplyWriter& writer, const IpAddress& peer) override {
    return make_ref<Exchange>(exchanges_, writer, peer);
  }

  Dispatcher dispatcher_;
  Recorder recorder_;
  Reclaimer reclaimer_;
  ExchangeContext exchanges_;
  SessionContext sessions_;
};

}  // namespace spillway::detail
