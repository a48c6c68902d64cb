#include "telemetry/log.hpp"

#include <spdlog/async.h>

#include <csignal>
#include <thread>

#include <spillway/json.hpp>
#include <spillway/pool_setup.hpp>
#include <spillway/this_thread.hpp>

#include "telemetry/log_sink.hpp"

namespace spillway::detail {
namespace {

// How long the end of a server waits for the reader of its log.
constexpr std::chrono::seconds patience_with_reader{1};

std::shared_ptr<StandardErrorSink> sink_for(LogFormat format) {
  return std::make_shared<StandardErrorSink>(format == LogFormat::json
                                                 ? R"({"time":"%Y-%m-%dT%T.%eZ","level":"%l","message":%v})"
                                                 : "%Y-%m-%dT%T.%eZ %l: %v",
                                             "\n");
}

spdlog::level::level_enum to_spdlog(LogLevel level) {
  constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                              spdlog::level::err};
  return levels.at(static_cast<std::size_t>(level));
}

// The log's reader may go away, or its file reach its size limit. Neither may end the process.
void begin_writer_thread() {
  this_thread::set_name("log");
  sigset_t fatal;
  sigemptyset(&fatal);
  sigaddset(&fatal, SIGPIPE);
  sigaddset(&fatal, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &fatal, nullptr);
}

}  // namespace

struct Log::Loggers {
  static constexpr std::size_t backlog = 512;

  explicit Loggers(LogFormat format) : message_sink(sink_for(format)) {
    messages->set_level(spdlog::level::debug);
  }

  std::shared_ptr<spdlog::logger> through_writer(const spdlog::sink_ptr& to) const {
    return std::make_shared<spdlog::async_logger>("", to, writer,
                                                  spdlog::async_overflow_policy::overrun_oldest);
  }

  std::shared_ptr<StandardErrorSink> message_sink;
  std::shared_ptr<StandardErrorSink> verbatim_sink = std::make_shared<StandardErrorSink>("%v", "");
  std::shared_ptr<spdlog::details::thread_pool> writer =
      std::make_shared<spdlog::details::thread_pool>(backlog, 1, begin_writer_thread);
  std::shared_ptr<spdlog::logger> messages = through_writer(message_sink);
  std::shared_ptr<spdlog::logger> verbatim = through_writer(verbatim_sink);
};

Log::Log(LogLevel level, LogFormat format) : level_(level), format_(format) {}

void Log::start() {
  loggers_ = std::make_unique<Loggers>(format_);
  is_started_ = true;
}

void Log::flush() const {
  const Instant limit = Clock::now() + patience_with_reader;
  do {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  } while (is_started_ && loggers_->writer->queue_size() > 0 && Clock::now() < limit);
}

Log::~Log() {
  if (!is_started_) return;
  const Instant limit = Clock::now() + patience_with_reader;
  loggers_->message_sink->give_up_at(limit);
  loggers_->verbatim_sink->give_up_at(limit);
  // The writer ends first. Otherwise it may free a logger from inside libspdlog, where ThreadSanitizer cannot
  // see the count of references that makes this safe.
  loggers_->writer.reset();
}

void Log::write(LogLevel level, std::string_view message) {
  if (level < level_ || level == LogLevel::off) return;
  const auto index = static_cast<std::size_t>(level);

  std::unique_lock lock(mutex_);
  const std::optional<std::size_t> held_back = limits_.at(index).admit(Clock::now());
  lock.unlock();
  if (!held_back) return;

  constexpr std::size_t longest = 4096;
  std::string line(message.substr(0, longest));
  if (*held_back > 0) line += " (" + std::to_string(*held_back) + " earlier lines were left out)";
  if (is_started_) {
    loggers_->messages->log(to_spdlog(level), escaped(line));
  } else {
    write_now(level, line);
  }
}

void Log::write_failure(std::string_view source, const std::exception_ptr& error) {
  write(LogLevel::error, std::string(source) + " failed: " + describe(error));
}

void Log::write_verbatim(std::string_view lines) { loggers_->verbatim->log(spdlog::level::info, lines); }

void Log::write_last_words(std::string_view message) { write_now(LogLevel::error, message); }

void Log::write_now(LogLevel level, std::string_view message) const {
  const std::shared_ptr sink = sink_for(format_);
  sink->give_up_at(Clock::now() + patience_with_reader);
  sink->log({"", to_spdlog(level), escaped(message)});
}

std::size_t Log::lost() const { return is_started_ ? loggers_->writer->overrun_counter() : 0; }

// JSON's escapes keep text on its line in either format.
std::string Log::escaped(std::string_view message) const {
  std::string quoted = to_text(message);
  return format_ == LogFormat::json ? quoted : quoted.substr(1, quoted.size() - 2);
}

}  // namespace spillway::detail
