#include "net/sse_parser.hpp"

#include <cstring>
#include <utility>

#include "base/text.hpp"

namespace engine::net {

namespace {

// Buffers are reused from event to event, but one large event must not stay with a long stream.
void reset(std::string& buffer) {
  constexpr std::size_t kept_capacity = 16384;
  buffer.clear();
  if (buffer.capacity() > kept_capacity) {
    buffer.shrink_to_fit();
  }
}

}  // namespace

void SseParser::feed(std::string_view bytes) {
  if (overflowed_) {
    return;
  }
  input_.erase(0, line_start_);
  searched_ -= line_start_;
  line_start_ = 0;
  input_.append(bytes);
}

std::optional<SseEvent> SseParser::next() {
  if (event_given_) {
    clear_event();
  }
  while (const auto line = next_line()) {
    if (!line->empty()) {
      read_field(*line);
      continue;
    }
    last_event_id_ = id_;
    if (data_.empty()) {
      clear_event();
      continue;
    }
    data_.pop_back();
    event_given_ = true;
    return SseEvent{.name = name_.empty() ? "message" : std::string_view(name_), .data = data_};
  }
  if (overflowed_ || line_start_ == input_.size()) {
    reset(input_);
    line_start_ = searched_ = 0;
  }
  return std::nullopt;
}

std::optional<std::string_view> SseParser::next_line() {
  if (after_carriage_return_ && line_start_ < input_.size()) {
    after_carriage_return_ = false;
    if (input_[line_start_] == '\n') {
      searched_ = ++line_start_;
    }
  }
  const std::string_view input = input_;
  // Unlike a loop over the bytes, this is vectorised. A NUL stops it too, so it goes on past those.
  const auto* end = input.begin() + searched_;
  while ((end += std::strcspn(end, "\r\n")) != input.end() && *end == '\0') {
    ++end;
  }
  searched_ = end - input.begin();
  std::string_view line = input.substr(line_start_, searched_ - line_start_);
  overflowed_ = overflowed_ || data_.size() + line.size() > event_limit_;
  if (overflowed_ || end == input.end()) {
    return std::nullopt;
  }
  after_carriage_return_ = *end == '\r';
  line_start_ = ++searched_;
  return std::exchange(first_line_, false) ? without_bom(line) : line;
}

void SseParser::read_field(std::string_view line) {
  const std::size_t colon = line.find(':');
  const std::string_view field = line.substr(0, colon);
  std::string_view value = colon == std::string_view::npos ? "" : line.substr(colon + 1);
  if (value.starts_with(' ')) {
    value.remove_prefix(1);
  }
  if (field == "data") {
    data_.append(value);
    data_.push_back('\n');
  } else if (field == "event") {
    name_ = value;
  } else if (field == "id" && !value.contains('\0')) {
    id_ = value;
  } else if (field == "retry" && value.find_first_not_of("0123456789") == std::string_view::npos) {
    if (const auto milliseconds = parse_integer(value)) {
      retry_ = Duration(*milliseconds);
    }
  }
}

void SseParser::clear_event() {
  reset(name_);
  reset(data_);
  event_given_ = false;
}

}  // namespace engine::net
