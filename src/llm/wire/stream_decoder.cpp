#include "llm/wire/stream_decoder.hpp"

#include <array>
#include <utility>

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/text.hpp"

namespace engine::llm {
namespace {

const LazyRE2 high_surrogate_at_end{.pattern_ = R"re(([^\\](?:\\\\)*)(\\u[dD][89abAB][[:xdigit:]]{2})")re"};
const LazyRE2 low_surrogate_at_start{.pattern_ = R"re("(\\u[dD][c-fC-F][[:xdigit:]]{2}))re"};

bool has_error(const json::object& event) {
  const json::value* error = event.if_contains("error");
  return error != nullptr && (error->is_object() || !string_at(event, "error").empty());
}

}  // namespace

void StreamDecoder::feed(std::string_view bytes) {
  if (has_ended()) {
    return;
  }
  stream_bytes_ += bytes.size();
  if (const std::string_view start = trim(bytes); framing_ == Framing::unknown && !start.empty()) {
    framing_ = start.starts_with('{') || start.starts_with('[') ? Framing::plain_json : Framing::events;
  }
  if (framing_ == Framing::plain_json) {
    plain_body_ += bytes;
  } else {
    read_events(bytes);
  }
  if (events_.overflowed() || stream_bytes_ > max_stream_bytes || builder_.drafts().size() > max_blocks ||
      builder_.bytes() + plain_body_.size() > max_reply_bytes) {
    fail_with({FailureKind::too_large, fmt::format("the reply is larger than {} MiB or {} blocks",
                                                   max_reply_bytes >> 20, max_blocks)});
  }
}

void StreamDecoder::read_events(std::string_view bytes) {
  events_.feed(bytes);
  while (!has_ended()) {
    const auto event = events_.next();
    if (!event) {
      return;
    }
    const std::string_view data = trim(event->data);
    if (data == "[DONE]") {
      on_done_marker();
    } else if (event->name == "error" && !data.starts_with('{')) {
      fail_with(classify_event({{"message", to_valid_utf8(data)}}));
    } else if (data.starts_with('{')) {
      read_data(data, event->name == "error");
    }
  }
}

void StreamDecoder::read_data(std::string_view data, bool is_error) {
  std::array<unsigned char, 4096> scratch;
  json::monotonic_resource memory(scratch.data(), scratch.size());
  json::error_code problem;
  parser_.reset(&memory);
  parser_.write(abridged(data), problem);
  const json::value event = problem ? json::value() : parser_.release();
  parser_.reset();
  if (!problem) {
    dispatch(event, is_error);
  } else if (const auto repaired = parse_json(rejoin_surrogates(data))) {
    dispatch(*repaired, is_error);
  } else {
    fail_with({FailureKind::malformed, "an event of the stream is " + repaired.error().message});
  }
}

/// Servers that cut text by UTF-16 units split an emoji between two events. This moves its first half to the
/// second.
std::string StreamDecoder::rejoin_surrogates(std::string_view data) {
  std::string text = to_valid_utf8(data);
  if (!held_surrogate_.empty()) {
    RE2::GlobalReplace(&text, *low_surrogate_at_start,
                       fmt::format(R"("\{}\1)", std::exchange(held_surrogate_, "")));
  }
  if (RE2::PartialMatch(text, *high_surrogate_at_end, nullptr, &held_surrogate_)) {
    RE2::GlobalReplace(&text, *high_surrogate_at_end, R"(\1")");
  }
  return text;
}

/// Some servers answer a request for a stream with one JSON value: an error, or the whole reply.
void StreamDecoder::read_plain_json() {
  const auto body = parse_json(to_valid_utf8(plain_body_));
  if (!body) {
    return;
  }
  if (!body->is_array()) {
    dispatch(*body, false);
    return;
  }
  for (const json::value& event : body->get_array()) {
    dispatch(event, false);
  }
}

void StreamDecoder::dispatch(const json::value& event, bool is_error) {
  const json::object& object = object_or_empty(event);
  has_events_ = true;
  if (is_error || has_error(object) || string_at(object, "type") == "error") {
    fail_with(classify_event(object));
  } else {
    on_event(object);
  }
}

void StreamDecoder::refuse(std::string_view category, std::string_view explanation) {
  stop_for(StopReason::refusal);
  const auto or_nothing = [](std::string_view text) {
    return text.empty() ? json::value() : json::value(text);
  };
  if (!category.empty() || !explanation.empty()) {
    stop_details_ = {{"category", or_nothing(category)}, {"explanation", or_nothing(explanation)}};
  }
}

void StreamDecoder::end() {
  ended_ = true;
  stop_reason_ = stop_reason_.value_or(StopReason::end_turn);
  builder_.close();
}

void StreamDecoder::fail_with(Failure failure) {
  if (!failure_) {
    failure_ = std::move(failure);
  }
}

std::optional<std::string> StreamDecoder::take_continuation() {
  if (!continuation_ || failure_) {
    return std::nullopt;
  }
  framing_ = Framing::unknown;
  events_ = net::SseParser();
  return std::exchange(continuation_, std::nullopt);
}

Attempted<Reply> StreamDecoder::finish() {
  if (framing_ == Framing::plain_json && !failure_) {
    read_plain_json();
  }
  if (failure_) {
    return std::unexpected(*failure_);
  }
  if (!has_events_ && stream_bytes_ > 0) {
    return std::unexpected(
        Failure{FailureKind::incomplete, "the response holds no events: check the base URL"});
  }
  if (!stop_reason_) {
    return std::unexpected(
        Failure{FailureKind::incomplete, "the stream ended before the reply was complete"});
  }
  on_finish();
  Reply reply = builder_.finish(*stop_reason_);
  reply.stop_details = std::move(stop_details_);
  return reply;
}

std::int64_t count_at(const json::object& object, std::string_view key) {
  constexpr std::int64_t max_count = 1'000'000'000;
  const std::int64_t count = integer_at(object, key).value_or(0);
  return count < 0 || count > max_count ? 0 : count;
}

}  // namespace engine::llm
