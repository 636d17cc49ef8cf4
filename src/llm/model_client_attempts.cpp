// The part of ModelClient that makes a call: its attempts, the waits between them and the fallback model.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "llm/attempt.hpp"
#include "llm/corrections.hpp"
#include "llm/endpoints.hpp"
#include "llm/model_client.hpp"
#include "llm/retry_policy.hpp"
#include "types/span_content.hpp"

namespace engine::llm {
namespace {

std::unexpected<Failure> stopped() {
  return std::unexpected(Failure{FailureKind::stopped, "the call was cancelled"});
}

/// As OpenTelemetry's conventions name them.
std::string_view finish_reason_of(StopReason reason) {
  switch (reason) {
    case StopReason::end_turn:
      return "stop";
    case StopReason::tool_use:
      return "tool_call";
    case StopReason::max_tokens:
      return "length";
    case StopReason::refusal:
      return "content_filter";
    case StopReason::pause:
      return "pause";
  }
  std::unreachable();
}

/// Tells the observer if the accepted request left out reasoning or effort.
void report_omissions(const Outgoing& outgoing, ReplyObserver& observer) {
  if (outgoing.without_reasoning) {
    observer.on_left_out({.kind = "reasoning", .reason = "the provider refused the earlier reasoning"});
  }
  const std::optional<Effort> sent = outgoing.effort();
  if (outgoing.request.effort > Effort::none && !(sent > Effort::none)) {
    observer.on_left_out({.kind = "effort", .reason = "the model is not known to take it in this request"});
  }
}

}  // namespace

Async<Result<Reply>> ModelClient::complete(ModelRequest request, ReplyObserver* observer,
                                           std::stop_token stop) {
  Call call{std::move(request), observer, stop};
  const Model model = directory_.find(call.request.model);
  CO_TRY(check_ready(model));
  // Tools that the first model refuses may suit the fallback.
  SharedTools all_tools = directory_.settings().fallback_model.empty() ? SharedTools() : call.request.tools;
  Attempted<Reply> reply = co_await ask(call, model);
  note_outcome(reply);
  if (reply) {
    co_return std::move(*reply);
  }

  Error error = to_error(reply.error(), model.facts.origin);
  const std::string& fallback_name = directory_.settings().fallback_model;
  const Model fallback = directory_.find(fallback_name);
  if (fallback_name.empty() || fallback.facts.origin == model.facts.origin ||
      !should_try_fallback(reply.error()) || !check_ready(fallback)) {
    co_return std::unexpected(std::move(error));
  }
  call.request.tools = std::move(all_tools);
  announce_retry(call, fallback, reply.error(), Duration(0));
  reply = co_await ask(call, fallback);
  if (reply) {
    co_return std::move(*reply);
  }
  error.message += "; then the fallback " + to_error(reply.error(), fallback.facts.origin).message;
  co_return std::unexpected(std::move(error));
}

Result<> ModelClient::check_ready(const Model& model) {
  if (const auto obstacles = directory_.obstacles(model); !obstacles.empty()) {
    return fail(ErrorCode::validation_failed, fmt::to_string(fmt::join(obstacles, "; ")));
  }
  return check_daily_cap();
}

Result<> ModelClient::check_daily_cap() {
  const std::optional<double> cap = directory_.settings().max_usd_per_day;
  if (cap && ledger_.spent_today() >= *cap) {
    return fail(
        ErrorCode::budget_exceeded,
        fmt::format("today's model calls have cost ${:.4f}, and MAX_USD_PER_DAY is {}; calls resume at "
                    "midnight UTC",
                    ledger_.spent_today(), *cap),
        {{"limit", "max_usd_per_day"}, {"max_usd_per_day", *cap}, {"spent_usd", ledger_.spent_today()}});
  }
  return {};
}

Async<Attempted<Reply>> ModelClient::ask(Call& call, const Model& model) {
  Attempted<Reply> reply;
  if (model.provider == Provider::scripted) {
    // Without a network to wait for, a long script would otherwise hold the loop.
    co_await yield_to_loop();
    reply = scripted_.answer(call.request, call.observer);
    account(begin_attempt(call.request, model.facts.origin), call.request, reply->usage, reply, Duration(0));
  } else {
    reply = co_await ask_with_retries(call, model);
  }
  if (call.stop.stop_requested()) {
    co_return stopped();
  }
  if (reply) {
    normalise_calls(*reply, call.request, model.facts.is_claude);
    reply->origin = model.facts.origin;
    reply->model = model.facts.name;
  }
  co_return reply;
}

Outgoing ModelClient::outgoing_for(const Call& call, const Model& model) {
  const Quirks& quirks = models_[model.facts.origin].quirks;
  Outgoing outgoing{
      .request = call.request, .model = model.facts, .wire = model.wire(quirks), .quirks = quirks};
  if (model.provider == Provider::vertex) {
    outgoing.vertex_version = anthropic_version(directory_.settings(), model.provider);
  }
  return outgoing;
}

Async<Attempted<Reply>> ModelClient::ask_with_retries(Call& call, Model model) {
  const LlmSettings& settings = directory_.settings();
  ModelState& state = models_[model.facts.origin];
  leave_out_refused_tools(call, model);
  Outgoing outgoing = outgoing_for(call, model);
  for (int retries = 0; !call.stop.stop_requested();) {
    auto pass = co_await state.gate.enter(settings.max_retries - retries, call.stop);
    if (!pass) {
      co_return std::unexpected(
          Failure{FailureKind::rate_limited, "the provider keeps limiting the rate of calls"});
    }
    Attempted<Reply> reply = co_await ask_once(call, model, outgoing, *pass);
    if (reply) {
      state.quirks = outgoing.quirks;
      if (outgoing.without_reasoning) {
        mark_reasoning_restart(*reply);
      }
      if (call.observer != nullptr) {
        report_omissions(outgoing, *call.observer);
      }
      co_return reply;
    }
    const Failure& failure = reply.error();
    if (co_await correct(call, model, outgoing, failure)) {
      if (call.has_shown_pieces || failure.lacks_answer()) {
        announce_retry(call, model, failure, Duration(0));
      }
      continue;
    }
    const double chance = std::uniform_real_distribution()(jitter_);
    const auto delay = retry_delay(failure, retries, settings.retry_base_delay, chance);
    if (delay && failure.kind == FailureKind::rate_limited) {
      pass->rate_limited(*delay);
    }
    pass.reset();
    if (!delay || ++retries > settings.max_retries || call.stop.stop_requested()) {
      co_return reply;
    }
    announce_retry(call, model, failure, *delay);
    co_await sleep_for(*delay, call.stop);
  }
  co_return stopped();
}

Async<bool> ModelClient::correct(Call& call, Model& model, Outgoing& outgoing, const Failure& failure) {
  if (failure.kind == FailureKind::auth && failure.status != 0 && !call.token.empty()) {
    token_command_.discard(call.token);
    co_return !std::exchange(call.has_renewed_token, true);
  }
  if (failure.kind == FailureKind::overflow && failure.context_window > 0) {
    co_return fit_output_to_window(call, model, outgoing, *failure.context_window);
  }
  if (adapt_to_empty_reply(failure, outgoing) || adapt_to_refusal(failure, outgoing)) {
    co_return true;
  }
  if (!may_blame_tools(failure, outgoing)) {
    co_return false;
  }
  // The probes need the corrections that have been made so far.
  models_[model.facts.origin].quirks = outgoing.quirks;
  co_return co_await blame_tools(call, model, failure);
}

/// Some servers count the output limit against their window, so a short input can be refused for the limit
/// alone. `outgoing` refers to the facts of `model`.
bool ModelClient::fit_output_to_window(const Call& call, Model& model, const Outgoing& outgoing,
                                       std::int64_t window) {
  const std::int64_t limit_before = outgoing.max_tokens();
  directory_.record_context_window(model.facts.origin, window);
  model.facts = directory_.find(model.facts.origin).facts;
  return outgoing.max_tokens() < limit_before &&
         call.estimated_input_tokens + outgoing.max_tokens() <= window;
}

Async<Attempted<Reply>> ModelClient::ask_once(Call& call, const Model& model, const Outgoing& outgoing,
                                              QuotaGate::Pass& pass) {
  const LlmSettings& settings = directory_.settings();
  call.has_shown_pieces = false;
  call.token.clear();
  if (model.provider == settings.provider && !settings.token_command.empty()) {
    auto token = CO_TRY(co_await token_command_.token(call.stop));
    call.token = std::move(token);
  }
  const auto began = std::chrono::steady_clock::now();
  Attempt attempt(outgoing, http_request(settings, model, outgoing.wire, call.token), call.observer);
  Span span = begin_attempt(call.request, model.facts.origin);
  Attempted<Reply> reply = co_await attempt.run(services_.http, services_.clock, pass, call.stop);
  if (attempt.history_repairs() > 0) {
    services_.sink.report({"history_repaired",
                           log::Level::warning,
                           call.request.task_id,
                           {{"unpaired", attempt.history_repairs()}}});
  }
  call.has_shown_pieces = attempt.has_shown_pieces();
  call.estimated_input_tokens = attempt.estimated_input_tokens();
  const Usage usage = attempt.usage();
  account(std::move(span), call.request, usage, reply,
          std::chrono::round<Duration>(std::chrono::steady_clock::now() - began));
  if (reply) {
    reply->usage = usage;
  } else if (reply.error().lacks_answer() && call.observer != nullptr) {
    call.observer->on_unused_reply(model.facts.name, usage);
  }
  co_return reply;
}

Span ModelClient::begin_attempt(const ModelRequest& request, const std::string& origin) {
  Span span{request.parent_span.child(), span::ModelCall{.model = origin,
                                                         .purpose = request.purpose,
                                                         .max_tokens = request.max_tokens,
                                                         .temperature = request.temperature}};
  span.context.task_id = request.task_id;
  services_.sink.begin_span(span);
  return span;
}

void ModelClient::account(Span begun, const ModelRequest& request, const Usage& usage,
                          const Attempted<Reply>& reply, Duration took) {
  const Failure* failure = reply ? nullptr : &reply.error();
  auto& call = std::get<span::ModelCall>(begun.work);
  static_cast<Usage&>(call) = usage;
  call.outcome = failure == nullptr ? "ok" : name_of(failure->kind);
  call.finish_reason = reply ? finish_reason_of(reply->stop_reason) : "";
  log::Level level = log::Level::info;
  if (failure != nullptr && failure->kind != FailureKind::stopped) {
    level = log::Level::warning;
    call.message = failure->message;
  }
  try {
    if (failure == nullptr || usage.input_tokens > 0) {
      ledger_.record(request, call.model, usage);
    }
  } catch (const brain::StorageError& problem) {
    // The reply is paid for, so the caller gets its own chance to store it.
    level = log::Level::error;
    call.message = problem.what();
  }
  if (services_.sink.wants_content()) {
    begun.content =
        std::make_shared<SpanContent>(SpanContent{.system = request.system,
                                                  .input = request.messages,
                                                  .output = reply ? reply->content : std::vector<Block>(),
                                                  .error = call.message.value_or(""),
                                                  .result_secrets = request.result_secrets});
  }
  begun.duration = took;
  begun.level = level;
  services_.sink.record(begun);
}

void ModelClient::note_outcome(const Attempted<Reply>& outcome) {
  if (outcome) {
    outage_.reset();
  } else if (should_try_fallback(outcome.error()) && !outcome.error().lacks_answer()) {
    outage_ = outcome.error().kind;
  }
}

void ModelClient::announce_retry(Call& call, const Model& model, const Failure& failure, Duration delay) {
  if (call.observer != nullptr) {
    call.observer->on_retry(
        {++call.retries, delay.count(), model.facts.name, std::string(name_of(failure.kind))});
  }
}

Wire ModelClient::wire_of(const Model& model) const {
  const auto state = models_.find(model.facts.origin);
  return model.wire(state == models_.end() ? Quirks{} : state->second.quirks);
}

}  // namespace engine::llm
