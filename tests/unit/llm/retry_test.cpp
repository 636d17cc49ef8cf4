#include <gmock/gmock.h>

#include "base/event_loop.hpp"
#include "llm/quota_gate.hpp"
#include "llm/retry_policy.hpp"

namespace engine::llm {
namespace {

using namespace std::chrono_literals;

Failure response(int status, std::string body = "", net::HttpHeaders headers = {}) {
  return classify_response({status, std::move(headers), std::move(body)},
                           parse_iso("2026-12-25T12:00:00Z").value());
}
std::optional<Duration> first_delay(const Failure& failure) {
  return retry_delay(failure, 0, 500ms, 0);
}

TEST(Retries, BackOffWithJitterUpToALimit) {
  const Failure failure = response(502, "<html>Bad gateway</html>");
  EXPECT_EQ(first_delay(failure), 500ms);
  EXPECT_EQ(retry_delay(failure, 1, 500ms, 1), 750ms);
  EXPECT_EQ(retry_delay(failure, 90, 500ms, 0), 8s);
}

TEST(Retries, HonourTheProvidersDelay) {
  EXPECT_EQ(first_delay(response(429, "", {{"Retry-After", "7"}})), 7s);
  EXPECT_EQ(first_delay(response(429, "", {{"Retry-After", "7"}, {"retry-after-ms", "20"}})), 20ms);
  EXPECT_EQ(first_delay(response(503, "", {{"Retry-After", "Fri, 25 Dec 2026 12:00:30 GMT"}})), 30s);
  EXPECT_EQ(first_delay(response(429, R"({"error":{"details":[{"retryDelay":"45.8s"}]}})")), 45800ms);
  EXPECT_EQ(first_delay(response(429, "", {{"Retry-After", "-1"}})), 500ms);
  EXPECT_EQ(first_delay(response(400, "", {{"x-should-retry", "true"}})), 500ms);
}

TEST(Retries, HonourADelayInTheMessage) {
  for (const auto& [words, delay] :
       std::map<std::string, Duration>{{"Please try again in 17s.", 17s},
                                       {"try again in 1.25s", 1250ms},
                                       {"Try again in 20ms. Visit", 20ms},
                                       {"try again in 1m30s.", 90s},
                                       {"try again in 2h3m4.5s", 2h + 3min + 4500ms},
                                       {"Please retry after 9 seconds.", 9s},
                                       {"try again in 2 minutes", 2min}}) {
    EXPECT_EQ(response(429, words).retry_after, delay) << words;
  }
}

TEST(Retries, AreNotMadeWhereWaitingCannotHelp) {
  for (
      const Failure& failure : {
          response(400),
          response(401),
          response(404),
          response(500, "", {{"x-should-retry", "false"}}),
          response(429, "", {{"Retry-After", "1e300"}}),
          response(429, R"({"error":{"code":"insufficient_quota"}})"),
          response(429, R"({"error":{"details":{"error_code":"enforced_spend_limit_reached"}}})"),
          response(
              429,
              R"([{"error":{"details":[{"violations":[{"quotaId":"RequestsPerDay"}]},{"retryDelay":"2s"}]}}])"),
      }) {
    EXPECT_EQ(first_delay(failure), std::nullopt) << failure.status << failure.message;
  }
}

TEST(Failures, OverflowIsRecognisedWithItsWindow) {
  for (const char* body : {
           R"({"error":{"message":"prompt is too long: 9000 tokens > 8192 maximum"}})",
           R"({"object":"error","message":"This model's maximum context length is 8192 tokens."})",
           R"({"error":{"type":"exceed_context_size_error","message":"too big","n_ctx":8192}})",
           R"({"error":{"message":"The input exceeds the maximum number of tokens allowed (8192)."}})",
           "This model's maximum prompt length is 8192 but the request contains 9000 tokens.",
           "Current length is 9000 while limit is 8192",
           "`inputs` tokens + `max_new_tokens` must be <= 8192. Given: 9000 `inputs` tokens",
           "input length and `max_tokens` exceed context limit: 5000 + 4000 > 8192",
           "Request too large for m on tokens per min (TPM): Limit 8192, Requested 9000.",
       }) {
    const Error error = to_error(response(400, body), "p:m");
    EXPECT_EQ(error.code, ErrorCode::context_overflow) << body;
    EXPECT_EQ(integer_at(error.details, "context_window"), 8192) << body;
  }
}

TEST(Failures, BedrocksThrottlingIsNoOverflow) {
  EXPECT_EQ(response(429, "Too many tokens, please wait before trying again.").kind,
            FailureKind::rate_limited);
  EXPECT_EQ(response(400, "too many tokens: size limit exceeded by 11 tokens").kind, FailureKind::overflow);
}

TEST(Failures, MediaIsBlamedOnlyWhenItIsNamed) {
  const auto blamed = [](int status, const std::string& message) {
    Failure failure = response(status, message);
    blame_media_if_named(failure, /*is_mostly_media=*/true);
    return failure.kind == FailureKind::media;
  };
  EXPECT_TRUE(blamed(400, "Could not process image"));
  EXPECT_TRUE(blamed(400, "unknown variant `image_url`"));
  EXPECT_TRUE(blamed(500, "image input is not supported"));
  EXPECT_TRUE(blamed(413, "Request too large"));
  EXPECT_FALSE(blamed(400, "max_tokens is too high: see the documentation"));
  EXPECT_TRUE(blamed(400, "The file is corrupted"));
  EXPECT_TRUE(blamed(404, "No endpoints found that support image input"));
  EXPECT_FALSE(blamed(404, "File Not Found"));
  EXPECT_FALSE(blamed(500, R"(Traceback: File "server.py", line 7)"));
  EXPECT_FALSE(blamed(404, R"(<html><link rel="icon" type="image/png">)"));
  EXPECT_FALSE(blamed(429, "too many images a minute"));
}

TEST(Failures, MessagesAreShortValidText) {
  const std::string message = response(502, "\xff" + std::string(100000, 'x')).message;
  EXPECT_TRUE(message.starts_with("\uFFFDx"));
  EXPECT_LT(message.size(), 1100);
}

/// One request to a provider that limits the first `limited` of them.
Async<> call_through(QuotaGate& gate, int max_failed_trials, int& limited, std::string& log) {
  auto pass = co_await gate.enter(max_failed_trials, {});
  if (!pass) {
    log += "gave up ";
    co_return;
  }
  log += "(";
  co_await yield_to_loop();
  if (limited-- > 0) {
    log += "limited)";
    pass->rate_limited(1ms);
  } else {
    log += "ok)";
    pass->accepted();
  }
}

std::string run_behind_closed_gate(int callers, int max_failed_trials, int limited) {
  EventLoop loop;
  QuotaGate gate;
  loop.run(gate.enter(0, {}))->rate_limited(1ms);
  std::string log;
  std::vector<Async<>> calls;
  calls.reserve(callers);
  for (int count = 0; count < callers; ++count) {
    calls.push_back(call_through(gate, max_failed_trials, limited, log));
  }
  loop.run(run_together(std::move(calls)));
  return log;
}

TEST(QuotaGate, OneCallGoesAheadAloneAndTheRestFollowTogether) {
  EXPECT_EQ(run_behind_closed_gate(5, 9, 2), "(limited)(limited)(ok)((ok)ok)");
}

TEST(QuotaGate, ThoseWhoWaitGiveUpWithoutSendingAnything) {
  EXPECT_EQ(run_behind_closed_gate(4, 1, 99), "(limited)(limited)gave up gave up ");
}

TEST(QuotaGate, AnAbandonedTrialPassesToTheNextAndStopEndsAWait) {
  EventLoop loop;
  QuotaGate gate;
  loop.run(gate.enter(0, {}))->rate_limited(0ms);
  auto trial = loop.run(gate.enter(0, {}));
  const std::stop_source stop;
  stop.request_stop();
  EXPECT_FALSE(loop.run(gate.enter(0, stop.get_token())));
  trial.reset();
  EXPECT_TRUE(loop.run(gate.enter(0, {})));
}

}  // namespace
}  // namespace engine::llm
