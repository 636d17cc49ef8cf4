#include "memory/bundle/splitter.hpp"

#include <boost/json/basic_parser_impl.hpp>
#include <fmt/format.h>

#include "base/text.hpp"

namespace engine::memory {
namespace {

constexpr std::size_t max_name_bytes = 256;

std::string describe(const json::error_code& problem) {
  if (problem == json::error::incomplete) {
    return "it ends too early, so it may have been cut short";
  }
  return problem == json::error::extra_data ? "something follows its end"
                                            : "it is not valid JSON: " + problem.message();
}

}  // namespace

/// Builds the value of each piece, but not the object and the lists that enclose the pieces.
class BundleSplitter::Handler {
 public:
  // `feed` limits the size of a piece. The parser would report a long string as bad syntax.
  static constexpr std::size_t max_object_size = std::numeric_limits<std::size_t>::max();
  static constexpr std::size_t max_array_size = max_object_size;
  static constexpr std::size_t max_key_size = max_object_size;
  static constexpr std::size_t max_string_size = max_object_size;

  using Problem = json::error_code&;
  using Text = json::string_view;

  bool on_document_begin(Problem) {
    values_.reset();
    return true;
  }
  static bool on_document_end(Problem) { return true; }
  static bool on_comment_part(Text, Problem) { return true; }
  static bool on_comment(Text, Problem) { return true; }

  bool on_object_begin(Problem) { return ++depth_ > 0; }
  bool on_object_end(std::size_t members, Problem) {
    if (--depth_ == 0) {
      return true;
    }
    values_.push_object(members);
    return end_value();
  }
  bool on_array_begin(Problem) {
    if (++depth_ == 2) {
      index_ = 0;
    }
    return true;
  }
  bool on_array_end(std::size_t elements, Problem) {
    if (--depth_ == 1) {
      index_.reset();
      return true;
    }
    values_.push_array(elements);
    return end_value();
  }

  bool on_key_part(Text part, std::size_t, Problem) { return collect(part); }
  bool on_string_part(Text part, std::size_t, Problem) { return collect(part); }
  bool on_number_part(Text part, Problem) { return collect(part); }
  bool on_key(Text rest, std::size_t, Problem) {
    if (depth_ == 1) {
      member_ = head_of(take_text(rest), max_name_bytes);
    } else {
      values_.push_key(take_text(rest));
    }
    return true;
  }
  bool on_string(Text rest, std::size_t, Problem) {
    values_.push_string(take_text(rest));
    return end_value();
  }
  bool on_int64(std::int64_t number, Text, Problem) {
    values_.push_int64(number);
    return end_value();
  }
  bool on_uint64(std::uint64_t number, Text, Problem) {
    values_.push_uint64(number);
    return end_value();
  }
  bool on_double(double rough, Text rest, Problem) {
    // Before release 1.83, Boost.JSON may get a fraction's last digit wrong.
    values_.push_double(parse_number(take_text(rest)).value_or(rough));
    return end_value();
  }
  bool on_bool(bool flag, Problem) {
    values_.push_bool(flag);
    return end_value();
  }
  bool on_null(Problem) {
    values_.push_null();
    return end_value();
  }

  std::vector<BundlePiece> pieces;

 private:
  bool collect(Text part) {
    text_ += part;
    return true;
  }

  std::string take_text(Text rest) { return std::exchange(text_, "").append(rest); }

  bool end_value() {
    text_.clear();
    if (depth_ == (index_ ? 2 : 1)) {
      pieces.push_back({member_, index_ ? std::optional((*index_)++) : std::nullopt, values_.release()});
      values_.reset();
    }
    return true;
  }

  json::value_stack values_;
  /// The parts so far of a name, a string or a number.
  std::string text_;
  std::string member_;
  /// Set within a member that is a list.
  std::optional<std::size_t> index_;
  int depth_ = 0;
};

BundleSplitter::BundleSplitter() {
  json::parse_options options;
  options.max_depth = max_json_depth + 2;
  parser_ = std::make_unique<json::basic_parser<Handler>>(options);
}

BundleSplitter::~BundleSplitter() = default;

Result<std::vector<BundlePiece>> BundleSplitter::feed(std::string_view bytes) {
  const auto refuse = [this](std::string_view cause, ErrorCode code = ErrorCode::invalid_request) {
    return fail(code, fmt::format("cannot read the bundle at line {}: {}", line_, cause));
  };
  const bool is_last = bytes.empty();
  held_ += bytes;
  bytes_since_piece_ += bytes.size();
  if (bytes_since_piece_ > max_piece_bytes + bytes.size()) {
    return refuse(fmt::format("one item is longer than {} bytes", max_piece_bytes), ErrorCode::too_large);
  }
  if (!has_begun_) {
    // The first bytes may be part of a BOM.
    if (!is_last && held_.size() < 3) {
      return {};
    }
    held_ = std::string(without_bom(held_));
    has_begun_ = true;
  }
  if (!has_content_) {
    const std::string_view start = trim(held_);
    has_content_ = !start.empty();
    if (has_content_ ? !start.starts_with('{') : is_last) {
      return refuse(has_content_ ? "it must be a JSON object, saved as UTF-8" : "it is empty");
    }
  }
  const std::size_t size = repair_lone_surrogates(held_, is_last);
  const std::string text = held_.substr(0, size);
  held_.erase(0, size);

  json::error_code problem;
  const std::size_t taken = parser_->write_some(!is_last, text.data(), text.size(), problem);
  line_ += static_cast<std::size_t>(std::ranges::count(std::string_view(text).substr(0, taken), '\n'));
  if (problem || taken < text.size()) {
    return refuse(describe(problem ? problem : json::error::extra_data));
  }
  if (!parser_->handler().pieces.empty()) {
    bytes_since_piece_ = 0;
  }
  return std::exchange(parser_->handler().pieces, {});
}

}  // namespace engine::memory
