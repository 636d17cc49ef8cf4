#include "llm/failure.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "base/regex.hpp"
#include "base/text.hpp"

namespace engine::llm {
namespace {

constexpr std::size_t message_limit = 1000;

const LazyRE2 overflow_words{
    .pattern_ =
        "(?i)(prompt|input) (is )?too long|context_length_exceeded|exceeds the maximum number of tokens|"
        "maximum (context|prompt|input) (length|limit)|exceed_context_size|"
        "exceeds? (the )?(available |model's )?context (window|size|limit|length)|"
        "longer than the model's context length|input tokens exceed the configured limit|"
        "current length is \\d+ while limit is|`inputs` (tokens \\+|must have less than)|"
        "too many input tokens|prompt has too many tokens|request too large for"};
/// Bedrock also begins a rate limit with these words, under another status.
const LazyRE2 too_many_tokens{.pattern_ = "(?i)too many tokens($|[^,])"};
const LazyRE2 output_limit_rule{.pattern_ = "(?i)max.?tokens must"};
const LazyRE2 thousands{.pattern_ = R"((\d),(\d{3})\b)"};
const LazyRE2 named_window{
    .pattern_ =
        R"((?i)(?:tokens > |maximum (?:context|prompt|input) length is |number of tokens allowed \(?|)"
        R"(context (?:size|length) \(|while limit is |must be <= |must have less than |configured limit of |)"
        R"(context limit: \d+ \+ \d+ > |request too large for.*limit:? )(\d+))"};
const LazyRE2 named_delay{
    .pattern_ =
        R"((?i)(?:try again|retry) (?:in|after) (?:(\d+)h)?(?:(\d+)m)??([\d.]+) ?(ms|s|m)(?:ec|in|\b))"};
const LazyRE2 policy_words{.pattern_ =
                               "(?i)_policy|policy_?violation|content_filter|invalid_prompt|data_residency"};
/// The codes with which a stream says that the request is at fault, where there is no status to say so.
const LazyRE2 refusal_codes{.pattern_ = "invalid_|image"};
const LazyRE2 quota_words{
    .pattern_ = "(?i)insufficient_quota|spend_limit_reached|billing_error|credit balance is too low"};
const LazyRE2 auth_words{.pattern_ =
                             "(?i)api_key_invalid|invalid_api_key|authentication_error|permission_error"};
const LazyRE2 rate_words{.pattern_ = "(?i)rate_limit|resource_exhausted"};
const LazyRE2 route_words{.pattern_ = "(?i)(unexpected|unknown|unsupported) (endpoint|route|path)"};
const LazyRE2 overload_words{.pattern_ = "(?i)overloaded"};
const LazyRE2 stale_words{
    .pattern_ =
        "(?i)bound to a different conversation|invalid .?signature|thought.?signature|encrypted.content|"
        "thinking.* blocks? .*cannot be modified|text content blocks must|expected .?thinking.? or|"
        "reasoning.* without its required following item"};
const LazyRE2 media_words{.pattern_ = R"((?i)(\b|_)(images?|pdfs?|audio|video|multi-?modal|vision)(\b|_))"};
const LazyRE2 excess_words{
    .pattern_ =
        R"((?i)too (many|much) |(at most|maximum( of| number of)?|more than|up to) (\d+ )?(images?|media)|)"
        R"(payload size exceeds|number of images)"};
/// These also occur in "File Not Found" and in stack traces, so only a refusal's use of them counts.
const LazyRE2 attachment_words{.pattern_ =
                                   R"((?i)(\b|_)(documents?|media|mime|base64|inline_?data|file)(\b|_))"};

/// What the providers' error shapes have in common.
struct ProviderError {
  std::string message;
  /// Its type, code and status, and the reasons in its details.
  std::string labels;
  int status = 0;
  bool is_daily_quota = false;
  std::optional<Duration> retry_after;
  std::optional<std::int64_t> context_window;
};

std::optional<Duration> as_delay(std::optional<double> count, double milliseconds_each) {
  constexpr double year = 365.0 * 24 * 3600 * 1000;
  if (!count || !std::isfinite(*count) || *count < 0) {
    return std::nullopt;
  }
  return Duration(std::llround(std::min(*count * milliseconds_each, year)));
}

std::optional<Duration> delay_in(const net::HttpHeaders& headers, Time now) {
  if (const auto delay = as_delay(parse_number(net::header_value(headers, "retry-after-ms")), 1)) {
    return delay;
  }
  const std::string value(net::header_value(headers, "retry-after"));
  std::tm date{};
  if (strptime(value.c_str(), "%a, %d %b %Y %H:%M:%S GMT", &date) == nullptr) {
    return as_delay(parse_number(value), 1000);
  }
  const std::chrono::sys_seconds then{std::chrono::seconds(timegm(&date))};
  return std::max(Duration(0), std::chrono::ceil<Duration>(then - now));
}

/// A stream has no headers, so there the message is all that names a delay: "try again in 1m30s".
std::optional<Duration> delay_named_in(const std::string& message) {
  std::string hours;
  std::string minutes;
  std::string count;
  std::string unit;
  if (!RE2::PartialMatch(message, *named_delay, &hours, &minutes, &count, &unit)) {
    return std::nullopt;
  }
  const std::map<std::string, double> seconds_in{{"ms", 0.001}, {"s", 1}, {"m", 60}};
  const double seconds = parse_number(hours).value_or(0) * 3600 + parse_number(minutes).value_or(0) * 60 +
                         parse_number(count).value_or(0) * seconds_in.at(ascii_lower(unit));
  return as_delay(seconds, 1000);
}

void read_google_detail(const json::object& detail, ProviderError& reported) {
  reported.labels += fmt::format(" {}", string_at(detail, "reason"));
  if (const std::string_view delay = string_at(detail, "retryDelay"); delay.ends_with('s')) {
    reported.retry_after = as_delay(parse_number(delay.substr(0, delay.size() - 1)), 1000);
  }
  for (const json::value& violation : array_at(detail, "violations")) {
    reported.is_daily_quota |= string_at(object_or_empty(violation), "quotaId").contains("PerDay");
  }
}

ProviderError read_provider_error(const json::object& body) {
  const json::object& nested = object_at(body, "error");
  const json::object& error = nested.empty() ? body : nested;
  ProviderError reported;
  for (const std::string_view key : {"message", "error", "detail"}) {
    if (reported.message.empty()) {
      reported.message = string_at(error, key);
    }
  }
  if (reported.message.empty()) {
    reported.message = dump(body);
  }
  reported.labels =
      fmt::format("{} {} {} {}", string_at(error, "type"), string_at(error, "code"),
                  string_at(error, "status"), string_at(object_at(error, "details"), "error_code"));
  const std::int64_t code = integer_at(error, "code").value_or(integer_at(error, "status_code").value_or(0));
  reported.status = code >= 400 && code < 600 ? static_cast<int>(code) : 0;
  reported.context_window = integer_at(error, "n_ctx");
  for (const json::value& detail : array_at(error, "details")) {
    read_google_detail(object_or_empty(detail), reported);
  }
  return reported;
}

FailureKind kind_of_status(int status) {
  switch (status) {
    case 401:
    case 403:
      return FailureKind::auth;
    case 402:
      return FailureKind::quota;
    case 404:
    case 405:
    case 501:
      return FailureKind::not_found;
    case 408:
    case 504:
      return FailureKind::timeout;
    case 409:
      return FailureKind::server;
    case 413:
      return FailureKind::overflow;
    case 429:
      return FailureKind::rate_limited;
    case 503:
    case 529:
      return FailureKind::overloaded;
    default:
      return status == 0 || status >= 500 ? FailureKind::server : FailureKind::invalid_request;
  }
}

FailureKind kind_of(const ProviderError& reported) {
  const std::string words = reported.labels + " " + reported.message;
  if (reported.is_daily_quota || RE2::PartialMatch(words, *quota_words)) {
    return FailureKind::quota;
  }
  if (RE2::PartialMatch(words, *overflow_words) ||
      (reported.status == 400 && RE2::PartialMatch(words, *too_many_tokens) &&
       !RE2::PartialMatch(words, *output_limit_rule))) {
    return FailureKind::overflow;
  }
  if (RE2::PartialMatch(reported.labels, *policy_words)) {
    return FailureKind::policy;
  }
  if (RE2::PartialMatch(reported.labels, *auth_words)) {
    return FailureKind::auth;
  }
  if (reported.status != 413 && RE2::PartialMatch(reported.labels, *rate_words)) {
    return FailureKind::rate_limited;
  }
  if (RE2::PartialMatch(reported.labels, *overload_words)) {
    return FailureKind::overloaded;
  }
  if (RE2::PartialMatch(reported.message, *route_words)) {
    return FailureKind::not_found;
  }
  // The model wrote a call that the server could not accept; another sample may do better.
  if (reported.labels.contains("tool_use_failed")) {
    return FailureKind::malformed;
  }
  const bool refused_in_stream = reported.status == 0 && RE2::PartialMatch(reported.labels, *refusal_codes);
  const FailureKind kind = refused_in_stream ? FailureKind::invalid_request : kind_of_status(reported.status);
  const bool is_stale = kind == FailureKind::invalid_request && RE2::PartialMatch(words, *stale_words);
  return is_stale ? FailureKind::stale_reasoning : kind;
}

Failure classify(const ProviderError& reported) {
  Failure failure{
      .kind = kind_of(reported),
      .message = to_valid_utf8(head_of(trim(reported.message), message_limit)),
      .status = reported.status,
      .retry_after = reported.retry_after ? reported.retry_after : delay_named_in(reported.message),
      .context_window = reported.context_window};
  if (std::int64_t window = 0;
      RE2::PartialMatch(with_plain_numbers(failure.message), *named_window, &window)) {
    failure.context_window = window;
  }
  return failure;
}

ErrorCode code_of(FailureKind kind) {
  switch (kind) {
    case FailureKind::overflow:
      return ErrorCode::context_overflow;
    case FailureKind::rate_limited:
      return ErrorCode::llm_rate_limited;
    case FailureKind::timeout:
      return ErrorCode::llm_timeout;
    default:
      return ErrorCode::llm_provider_error;
  }
}

}  // namespace

std::string with_plain_numbers(std::string message) {
  while (RE2::GlobalReplace(&message, *thousands, R"(\1\2)") > 0) {
  }
  return message;
}

bool Failure::is_transient() const {
  using enum FailureKind;
  constexpr std::array transient{rate_limited, overloaded, server, network, timeout, incomplete, malformed};
  return kind != quota && should_retry.value_or(std::ranges::count(transient, kind) > 0);
}

Failure classify_response(const net::HttpResponse& response, Time now) {
  ProviderError reported{.message = response.body};
  if (const auto body = parse_json(response.body)) {
    const bool is_wrapped = body->is_array() && !body->get_array().empty();
    reported = read_provider_error(object_or_empty(is_wrapped ? body->get_array().front() : *body));
  }
  reported.status = response.status;
  Failure failure = classify(reported);
  if (const auto delay = delay_in(response.headers, now)) {
    failure.retry_after = delay;
  }
  if (const auto advice = net::header_value(response.headers, "x-should-retry");
      advice == "true" || advice == "false") {
    failure.should_retry = advice == "true";
  }
  return failure;
}

Failure classify_event(const json::object& event) {
  return classify(read_provider_error(event));
}

Failure classify_transport(const net::HttpError& error) {
  const auto failure = [&](FailureKind kind) { return Failure{.kind = kind, .message = error.message}; };
  switch (error.kind) {
    case net::HttpFailure::invalid_request:
    case net::HttpFailure::blocked:
      return failure(FailureKind::invalid_request);
    case net::HttpFailure::tls:
      return failure(FailureKind::tls);
    case net::HttpFailure::timed_out:
      return failure(FailureKind::timeout);
    case net::HttpFailure::too_large:
      return failure(FailureKind::too_large);
    case net::HttpFailure::stopped:
      return failure(FailureKind::stopped);
    default:
      return failure(FailureKind::network);
  }
}

void blame_media_if_named(Failure& failure, bool is_mostly_media) {
  const bool is_refusal = failure.kind == FailureKind::invalid_request;
  // llama.cpp answers 500 when its model takes no images, and OpenRouter 404.
  const bool may_be_media =
      is_refusal || failure.kind == FailureKind::policy || failure.status == 500 || failure.status == 404;
  const bool is_named = RE2::PartialMatch(failure.message, *media_words) ||
                        (is_refusal && RE2::PartialMatch(failure.message, *attachment_words));
  const bool is_web_page = failure.message.starts_with('<');
  const bool is_excess = is_refusal && RE2::PartialMatch(failure.message, *excess_words);
  const bool is_too_many_bytes = (failure.status == 413 && !failure.context_window) || is_excess;
  failure.is_too_much_media = (is_too_many_bytes && is_mostly_media) || (is_excess && is_named);
  if (failure.is_too_much_media || (may_be_media && is_named && !is_web_page)) {
    failure.kind = FailureKind::media;
  }
}

Error to_error(const Failure& failure, std::string_view origin) {
  json::object details{{"reason", name_of(failure.kind)}, {"model", origin}};
  std::string status;
  if (failure.status != 0) {
    details["status"] = failure.status;
    status = fmt::format(", HTTP {}", failure.status);
  }
  if (failure.retry_after) {
    details["retry_after"] = std::chrono::ceil<std::chrono::seconds>(*failure.retry_after).count();
  }
  if (failure.kind == FailureKind::overflow && failure.context_window > 0) {
    details["context_window"] = *failure.context_window;
  }
  if (failure.is_too_much_media) {
    details["too_much_media"] = true;
  }
  const std::string_view remedy = failure.message.contains("anthropic-workspace-id")
                                      ? " (set ANTHROPIC_WORKSPACE_ID to the id of the key's workspace)"
                                      : "";
  return {
      code_of(failure.kind),
      fmt::format("{} failed ({}{}): {}{}", origin, name_of(failure.kind), status, failure.message, remedy),
      std::move(details)};
}

}  // namespace engine::llm
