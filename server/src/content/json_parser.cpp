// The values are nlohmann's, but the parser is Boost's. nlohmann's own keeps several copies of a long token,
// or of a run of white space, and many more if it then finds an error.
#include <fmt/format.h>

#include <algorithm>
#include <boost/json/basic_parser_impl.hpp>
#include <cmath>
#include <vector>

#include <spillway/json.hpp>

#include "http/handler_memory.hpp"

namespace spillway {
namespace {

using Error = boost::system::error_code;
using Text = boost::json::string_view;

constexpr std::size_t deepest_json = 64;

[[noreturn]] void refuse_json(const std::string& detail, const std::string& field = {}) {
  throw HttpError({400, "bad_json", detail, field});
}

// The parser's events. Both passes ignore these, and set no limits of this kind.
struct JsonPass {
  static constexpr std::size_t max_object_size = SIZE_MAX;
  static constexpr std::size_t max_array_size = SIZE_MAX;
  static constexpr std::size_t max_key_size = SIZE_MAX;
  static constexpr std::size_t max_string_size = SIZE_MAX;

  static bool on_document_begin(Error&) { return true; }
  static bool on_document_end(Error&) { return true; }
  static bool on_number_part(Text, Error&) { return true; }
  static bool on_comment_part(Text, Error&) { return true; }
  static bool on_comment(Text, Error&) { return true; }
};

// The first pass builds nothing, so that text which is refused costs no memory.
class JsonCounter : public JsonPass {
 public:
  explicit JsonCounter(std::size_t most_values) : most_values_(most_values) {}

  // About what the parsed value will take.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  bool on_object_begin(Error&) { return count(64); }
  bool on_array_begin(Error&) { return count(32); }
  bool on_key(Text, std::size_t size, Error&) { return add(80 + size); }
  bool on_string(Text, std::size_t size, Error&) { return count(48 + size); }
  bool on_int64(std::int64_t, Text, Error&) { return count(0); }
  bool on_uint64(std::uint64_t, Text, Error&) { return count(0); }
  bool on_double(double, Text, Error&) { return count(0); }
  bool on_bool(bool, Error&) { return count(0); }
  bool on_null(Error&) { return count(0); }
  static bool on_object_end(std::size_t, Error&) { return true; }
  static bool on_array_end(std::size_t, Error&) { return true; }
  static bool on_key_part(Text, std::size_t, Error&) { return true; }
  static bool on_string_part(Text, std::size_t, Error&) { return true; }

 private:
  bool count(std::size_t on_heap) {
    if (++values_ <= most_values_) return add(2 * sizeof(nlohmann::json) + on_heap);
    throw HttpError({413, "body_too_large", fmt::format("the JSON has more than {} values", most_values_)});
  }
  bool add(std::size_t bytes) {
    bytes_ += bytes;
    return true;
  }

  std::size_t most_values_;
  std::size_t values_ = 0;
  std::size_t bytes_ = 0;
};

class JsonBuilder : public JsonPass {
 public:
  explicit JsonBuilder(nlohmann::json* root) : next_(root) {}

  bool on_object_begin(Error&) { return open(nlohmann::json::object()); }
  bool on_array_begin(Error&) { return open(nlohmann::json::array()); }
  bool on_object_end(std::size_t, Error&) { return close(); }
  bool on_array_end(std::size_t, Error&) { return close(); }
  bool on_key_part(Text part, std::size_t, Error&) { return keep(part); }
  bool on_string_part(Text part, std::size_t, Error&) { return keep(part); }
  bool on_string(Text last_part, std::size_t, Error&) { return put(finish_text(last_part)); }
  bool on_uint64(std::uint64_t number, Text, Error&) { return put(number); }
  bool on_bool(bool value, Error&) { return put(value); }
  bool on_null(Error&) { return put(nullptr); }

  bool on_int64(std::int64_t number, Text, Error&) {
    return number < 0 ? put(number) : put(static_cast<std::uint64_t>(number));
  }

  // Boost's own conversion may be off in the last digit. It serves for what is too small or too large.
  bool on_double(double rough, Text digits, Error&) {
    const double number = detail::parse_number<double>(digits).value_or(rough);
    if (!std::isfinite(number)) refuse_json("the body is not JSON that can be read: a number would overflow");
    return put(number);
  }

  bool on_key(Text last_part, std::size_t, Error&) {
    auto& members = open_.back()->get_ref<nlohmann::json::object_t&>();
    const auto [member, is_new] = members.try_emplace(finish_text(last_part));
    next_ = &member->second;
    if (is_new) return true;
    const std::string field = member->first.substr(0, detail::longest_quotation);
    refuse_json("the field '" + field + "' is given more than once", field);
  }

 private:
  bool put(nlohmann::json value) {
    if (!open_.empty() && open_.back()->is_array()) next_ = &open_.back()->emplace_back();
    *next_ = std::move(value);
    return true;
  }
  bool open(nlohmann::json container) {
    put(std::move(container));
    open_.push_back(next_);
    return true;
  }
  bool close() {
    open_.pop_back();
    return true;
  }
  bool keep(Text part) {
    text_.append(part.data(), part.size());
    return true;
  }
  std::string finish_text(Text last_part) {
    keep(last_part);
    return std::exchange(text_, {});
  }

  nlohmann::json* next_;               // where a value goes, unless it is in an array
  std::vector<nlohmann::json*> open_;  // the containers around it
  std::string text_;
};

std::string describe_fault(std::string_view rest, const Error& error) {
  if (rest.empty() || error == boost::json::error::incomplete) return "it ends too soon";
  if (rest.front() == '\0') return "it has a NUL byte";
  if (error == boost::json::error::exponent_overflow) return "a number would overflow";
  const std::string quoted = fmt::format("'{}'", rest.substr(0, 20));
  if (!error || error == boost::json::error::extra_data) return "expected end of input, not " + quoted;
  const bool is_ascii = static_cast<unsigned char>(rest.front()) < 0x80;
  return (is_ascii ? error.message() : "invalid UTF-8, or text outside quotes,") + " at " + quoted;
}

template <class Pass>
void run_pass(boost::json::basic_parser<Pass>& parser, std::string_view text) {
  Error error;
  const std::size_t parsed = parser.write_some(false, text.data(), text.size(), error);
  if (!error && parsed == text.size()) return;
  if (error == boost::json::error::too_deep) {
    refuse_json(fmt::format("the JSON is nested more than {} deep", deepest_json));
  }
  const std::string_view before = text.substr(0, parsed);
  refuse_json(fmt::format("the body is not JSON: line {}, column {}: {}",
                          std::ranges::count(before, '\n') + 1, before.size() - before.rfind('\n'),
                          describe_fault(text.substr(parsed), error)));
}

}  // namespace

nlohmann::json parse_json(std::string_view text, std::size_t most_values) {
  if (constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF"; text.starts_with(byte_order_mark)) {
    text.remove_prefix(byte_order_mark.size());
  }
  boost::json::parse_options options;
  options.max_depth = deepest_json;

  boost::json::basic_parser<JsonCounter> counter(options, most_values);
  run_pass(counter, text);
  detail::HandlerMemory::charge(counter.handler().bytes());

  nlohmann::json value;
  boost::json::basic_parser<JsonBuilder> builder(options, &value);
  run_pass(builder, text);
  return value;
}

}  // namespace spillway
