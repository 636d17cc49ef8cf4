#include "security/json_stream_redactor.hpp"

#include <limits>

#include <boost/json/basic_parser_impl.hpp>

#include "base/text.hpp"
#include "security/scan/scanner.hpp"

namespace engine::security {
namespace {

constexpr std::size_t max_held_word = 4096;

/// Whether base64, hex or percent encoding could have made the byte.
bool may_be_encoded(char byte) {
  return scan::is_base64(byte) || std::string_view("-_=%.~").contains(byte);
}

/// Writes the parser's events out again, redacted.
class Rewriter {
 public:
  static constexpr std::size_t max_object_size = std::numeric_limits<std::size_t>::max();
  static constexpr std::size_t max_array_size = max_object_size;
  static constexpr std::size_t max_key_size = max_object_size;
  static constexpr std::size_t max_string_size = max_object_size;

  using Problem = json::error_code&;
  using Text = json::string_view;

  Rewriter(const Secrets& secrets, scan::Rules rules) : secrets_(secrets), rules_(std::move(rules)) {}

  /// Holds back the last word of an open string, which may turn out to be an encoded credential.
  std::string take() {
    const std::size_t word = std::min(scan::last_run(text_, may_be_encoded).size(), max_held_word);
    release(text_.size() - word);
    return std::exchange(out_, {});
  }
  [[nodiscard]] bool has_stopped() const { return has_stopped_; }
  void stop() { has_stopped_ = true; }

  static bool on_document_begin(Problem) { return true; }
  static bool on_document_end(Problem) { return true; }
  static bool on_comment_part(Text, Problem) { return true; }
  static bool on_comment(Text, Problem) { return true; }

  bool on_object_begin(Problem) { return open("{", ""); }
  bool on_object_end(std::size_t, Problem) { return close("}"); }
  bool on_array_begin(Problem) { return !names_.empty() && open("[", ""); }
  bool on_array_end(std::size_t, Problem) { return close("]"); }

  bool on_key_part(Text part, std::size_t, Problem) { return collect(part); }
  bool on_key(Text rest, std::size_t, Problem) {
    collect(rest);
    names_.back().clear();
    const bool is_shown = add_to_string(token_, true);
    names_.back() = tail_of(std::exchange(token_, {}), scan::Probe::max_behind);
    out_ += is_shown ? ":" : "";
    needs_comma_ = false;
    return is_shown;
  }
  bool on_string_part(Text part, std::size_t, Problem) { return add_to_string(part, false); }
  bool on_string(Text rest, std::size_t, Problem) { return add_to_string(rest, true); }

  bool on_number_part(Text part, Problem) { return collect(part); }
  bool on_int64(std::int64_t, Text rest, Problem) { return add_scalar(rest); }
  bool on_uint64(std::uint64_t, Text rest, Problem) { return add_scalar(rest); }
  bool on_double(double, Text rest, Problem) { return add_scalar(rest); }
  bool on_bool(bool flag, Problem) { return add_scalar(flag ? "true" : "false"); }
  bool on_null(Problem) { return add_scalar("null"); }

 private:
  bool collect(std::string_view part) {
    token_ += part;
    return true;
  }

  void begin_item(std::string_view text) {
    out_.append(std::exchange(needs_comma_, true) ? "," : "").append(text);
  }

  bool open(std::string_view bracket, std::string name) {
    begin_item(bracket);
    needs_comma_ = false;
    names_.push_back(std::move(name));
    return true;
  }

  bool close(std::string_view bracket) {
    out_ += bracket;
    needs_comma_ = true;
    names_.pop_back();
    return true;
  }

  bool add_scalar(std::string_view rest) {
    if (names_.empty()) {
      return false;
    }
    begin_item(std::exchange(token_, {}).append(rest));
    return true;
  }

  bool add_to_string(std::string_view part, bool is_last) {
    if (names_.empty()) {
      return false;
    }
    if (!scanner_) {
      begin_item("\"");
      // A member counts as an assignment of its value to its name, as it does for a Redactor.
      scanner_.emplace(names_.back() + ":\"");
    }
    scanner_->scan(part, is_last, rules_, text_);
    if (is_last) {
      scanner_.reset();
      release(text_.size());
      out_ += has_stopped_ ? "" : "\"";
    }
    return !has_stopped_;
  }

  void release(std::size_t size) {
    has_stopped_ = has_stopped_ || (size > 0 && secrets_.found_in(text_));
    if (size == 0 || has_stopped_) {
      return;
    }
    std::string quoted;
    dump_string_to(quoted, std::string_view(text_).substr(0, size));
    out_.append(quoted, 1, quoted.size() - 2);
    text_.erase(0, size);
  }

  const Secrets& secrets_;
  scan::Rules rules_;
  std::string out_;
  bool needs_comma_ = false;
  bool has_stopped_ = false;
  /// For each open object or list, the name of the member that is being read.
  std::vector<std::string> names_;
  /// The start of a name or a number.
  std::string token_;
  /// Set inside a string, of which `text_` is the part that is redacted and not yet written.
  std::optional<scan::Scanner> scanner_;
  std::string text_;
};

}  // namespace

struct JsonStreamRedactor::Parser : json::basic_parser<Rewriter> {
  using basic_parser::basic_parser;
};

JsonStreamRedactor::JsonStreamRedactor(const Secrets& secrets, scan::Rules rules)
    : parser_(std::make_unique<Parser>(json::parse_options{.max_depth = max_json_depth}, secrets,
                                       std::move(rules))) {}

JsonStreamRedactor::~JsonStreamRedactor() = default;

std::string JsonStreamRedactor::push(std::string_view piece) {
  Rewriter& rewriter = parser_->handler();
  if (rewriter.has_stopped() || parser_->done()) {
    return "";
  }
  json::error_code problem;
  parser_->write_some(true, piece.data(), piece.size(), problem);
  if (problem) {
    rewriter.stop();
  }
  return rewriter.take();
}

}  // namespace engine::security
