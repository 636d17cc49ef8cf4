#pragma once

#include <cstdint>
#include <expected>
#include <optional>
#include <string>

#include "base/clock.hpp"
#include "base/json.hpp"
#include "net/http_message.hpp"

namespace engine::llm {

enum class FailureKind {
  auth,
  /// Money or a daily allowance ran out: waiting briefly does not help.
  quota,
  rate_limited,
  overflow,
  media,
  /// The provider refused reasoning that was replayed to it.
  stale_reasoning,
  /// The provider's usage policy forbids the request. Sending it again, or elsewhere, would be wrong.
  policy,
  not_found,
  invalid_request,
  overloaded,
  server,
  network,
  tls,
  timeout,
  incomplete,
  malformed,
  /// The reply ended with neither text nor a call.
  empty,
  /// The same, because thinking used up the output limit.
  output_limit,
  too_large,
  stopped,
};
BOOST_DESCRIBE_ENUM(FailureKind, auth, quota, rate_limited, overflow, media, stale_reasoning, policy,
                    not_found, invalid_request, overloaded, server, network, tls, timeout, incomplete,
                    malformed, empty, output_limit, too_large, stopped)

/// Why one attempt gave no reply.
struct Failure {
  FailureKind kind = FailureKind::server;
  std::string message;
  /// The HTTP status, or 0.
  int status = 0;
  std::optional<Duration> retry_after = std::nullopt;
  std::optional<std::int64_t> context_window = std::nullopt;
  /// Set where the provider said whether to try again.
  std::optional<bool> should_retry = std::nullopt;
  /// For `media`: the objection is to how much there is, not to any one piece.
  bool is_too_much_media = false;

  [[nodiscard]] bool is_transient() const;
  [[nodiscard]] bool lacks_answer() const {
    return kind == FailureKind::empty || kind == FailureKind::output_limit;
  }
};

template <class T = void>
using Attempted = std::expected<T, Failure>;

/// Reads a response whose status is not 2xx. `now` is for a Retry-After that is a date.
Failure classify_response(const net::HttpResponse& response, Time now);
/// Reads an error that came inside a stream.
Failure classify_event(const json::object& event);
Failure classify_transport(const net::HttpError& error);
/// For a request that held media: makes it a `media` failure if that is what the provider objected to.
/// `is_mostly_media` says whether media made up most of its bytes.
void blame_media_if_named(Failure& failure, bool is_mostly_media);

/// Converts a failure to the HTTP contract's error. `origin` is the "provider:model" that failed.
Error to_error(const Failure& failure, std::string_view origin);

/// A provider's message, with "272,000" as "272000".
std::string with_plain_numbers(std::string message);

}  // namespace engine::llm
