#include "tools/executor.hpp"

#include <fmt/format.h>

#include "base/off_loop.hpp"
#include "base/text.hpp"
#include "brain/database.hpp"
#include "permissions/policy.hpp"
#include "permissions/questions.hpp"

namespace engine::tools {
namespace {

/// Two hooks could otherwise undo each other's edits for ever.
constexpr int max_edits = 8;
constexpr std::size_t max_quoted_input_bytes = 10'000;

CallReview review_of(const ReviewedCall& call) {
  CallReview review = call.target->review(call.input, call.workspace);
  // The command policy knows better than the footprint whether a command only reads.
  if (!review.targets.command && (review.footprint.may_write() || review.irreversible)) {
    review.targets.changes_things = true;
  }
  if (call.called->traits().requires_permission) {
    review.action = permissions::action::CallTool{
        .tool = call.called->definition().name,
        .input = call.input,
        .further_reason = review.action ? permissions::question_for(*review.action).reason : ""};
  }
  return review;
}

/// What is known before the call runs. A file tool that writes the same thing again changes nothing.
Progress expected_progress(const CallReview& review) {
  const Footprint& footprint = review.footprint;
  if (footprint.runs_program && !footprint.writes.empty()) {
    return Progress::made;
  }
  const bool delegates = footprint.runs_program && review.replayable;
  return review.irreversible || footprint.writes_more || delegates ? Progress::unknown : Progress::none;
}

/// An exception is a fault of the Engine, which the operator must hear of as well as the model.
ToolOutput failure_from(const std::exception& fault, std::string_view tool, const std::string& task_id,
                        EventSink& sink) {
  const std::string cause = to_valid_utf8(fault.what());
  sink.report({"tool_exception", log::Level::error, task_id, {{"tool", tool}, {"cause", cause}}});
  return tool_failure(Reason::internal_error, cause);
}

bool uses_sandbox(const CallReview& review) {
  const Footprint& footprint = review.footprint;
  return footprint.runs_program ? !review.replayable : !footprint.reads.empty() || !footprint.writes.empty();
}

}  // namespace

/// One call on its way through the executor.
class ToolExecutor::Execution : public permissions::RequestHook {
 public:
  Execution(ToolExecutor& executor, ReviewedCall call, permissions::Requester requester, CallContext context,
            CallScope& scope)
      : executor_(executor),
        call_(std::move(call)),
        requester_(std::move(requester)),
        context_(std::move(context)),
        scope_(scope) {}

  Async<ToolOutput> run() {
    std::optional<ToolOutput> refusal = co_await get_permission();
    if (!refusal) {
      refusal = co_await prepare();
    }
    if (refusal) {
      refusal->notes = std::move(notes_);
      co_return std::move(*refusal);
    }
    ToolOutput output = co_await run_and_report();
    const bool is_waiting = executor_.registry_.has_work_awaited_by(context_.turn_id);
    output.progress =
        is_waiting ? Progress::made : std::max(output.progress, expected_progress(call_.review));
    // The Engine's own credentials are masked first, since a scope's masks could otherwise hide a part of
    // one.
    output.text = co_await off_loop(output.text.size(), [&] { return executor_.secrets_.mask(output.text); });
    if (output.error) {
      output.error->message = executor_.secrets_.mask(output.error->message);
    }
    co_await scope_.after_run(call_.review, output);
    output.notes.insert(output.notes.begin(), notes_.begin(), notes_.end());
    co_return co_await show_to_hooks(std::move(output));
  }

  Async<ToolOutput> show_to_hooks(ToolOutput output) {
    const HookEvent event = output.error ? HookEvent::PostToolUseFailure : HookEvent::PostToolUse;
    const Verdict verdict =
        co_await scope_.consult({event, subject_, requester_, context_, nullptr, &output});
    if (verdict.output) {
      output.text = *verdict.output;
      output.media.clear();
      output.diff.clear();
    }
    if (verdict.objects()) {
      output.notes.push_back("The call has run, and a hook objects: " + verdict.reason);
    }
    add_context(output.notes, verdict);
    co_return output;
  }

  Async<Verdict> answer(const Question& question) override {
    co_return co_await scope_.consult(
        {HookEvent::PermissionRequest, subject_, requester_, context_, &question});
  }

  void on_action(const permissions::Action& action) override { scope_.on_action(action); }

  Async<std::string> diff() override {
    if (!call_.review.diff) {
      co_return "";
    }
    const std::optional<ToolOutput> refusal = co_await complete_context();
    if (refusal) {
      co_return "";
    }
    co_return co_await call_.review.diff(call_.input, context_);
  }

 private:
  /// Nothing if the call may run, with the input that it has by then.
  Async<std::optional<ToolOutput>> get_permission() {
    std::optional<json::object> approved_input;
    for (int edits = 0; edits <= max_edits; ++edits) {
      review_again_if_perishable();
      const Verdict hooks = co_await scope_.consult({HookEvent::PreToolUse, subject_, requester_, context_});
      add_context(notes_, hooks);
      if (hooks.input && hooks.input != call_.input && !hooks.objects()) {
        if (auto refusal = co_await replace_input(*hooks.input, "A hook")) {
          co_return refusal;
        }
      }
      if (context_.stop.stop_requested()) {
        co_return not_run();
      }
      if (auto refusal = call_.target->refusal_for(call_.input, context_)) {
        co_return refusal;
      }
      permissions::Authorisation given = co_await authoriser_.authorise_call(
          call_.review.action, hooks, approved_input == call_.input, context_.stop);
      if (!given.edit) {
        co_return std::move(given.refusal);
      }
      approved_input = given.edit;
      if (auto refusal = co_await replace_input(*given.edit, given.is_by_hook ? "A hook" : "The user")) {
        co_return refusal;
      }
    }
    co_return tool_failure(Reason::permission_denied, "the call's input was edited too many times");
  }

  void review_again_if_perishable() {
    if (call_.target->traits().review_kind == ReviewKind::perishable) {
      call_.review = review_of(call_);
    }
  }

  Async<std::optional<ToolOutput>> replace_input(json::object input, std::string_view editor) {
    const std::size_t size = bounded_size(input);
    if (co_await off_loop(size, [&] { return executor_.secrets_.found_in(json::value(input)); })) {
      co_return tool_failure(Reason::permission_denied,
                             "the edited input holds one of the Engine's own credentials");
    }
    const std::string text = co_await off_loop(size, [&] { return dump(input); });
    notes_.push_back(
        fmt::format("{} changed this call's input to: {}", editor, head_of(text, max_quoted_input_bytes)));
    auto reviewed = co_await executor_.review(call_.called, std::move(input), call_.workspace);
    if (!reviewed) {
      co_return std::move(reviewed.error());
    }
    call_ = std::move(*reviewed);
    context_.approver.use_input(call_.input);
    co_return std::nullopt;
  }

  Async<std::optional<ToolOutput>> complete_context() {
    if (uses_sandbox(call_.review)) {
      auto limits = co_await executor_.policy_.limits_for(requester_);
      if (!limits) {
        co_return tool_failure(Reason::sandbox_unavailable, limits.error().message);
      }
      context_.limits = std::move(*limits);
      context_.hosts = executor_.policy_.host_rules_for(requester_);
    }
    context_.workspace = call_.workspace;
    context_.review = &call_.review;
    context_.authoriser = &authoriser_;
    co_return std::nullopt;
  }

  Async<std::optional<ToolOutput>> prepare() {
    if (auto refusal = co_await complete_context()) {
      co_return refusal;
    }
    if (!co_await scope_.before_run(call_.review, context_)) {
      co_return not_run();
    }
    co_return std::nullopt;
  }

  Async<ToolOutput> run_and_report() {
    const Time started = executor_.clock_.now();
    const Duration waited_before = context_.approver.waited();
    ToolOutput output;
    try {
      if (auto answer = co_await scope_.answer(context_)) {
        output = std::move(*answer);
      } else {
        json::object input = co_await off_loop(bounded_size(call_.input), [&] { return call_.input; });
        output = co_await call_.target->run(std::move(input), context_);
      }
    } catch (const brain::StorageError&) {
      throw;
    } catch (const std::exception& fault) {
      output = failure_from(fault, call_.called->definition().name, context_.task_id, executor_.sink_);
    }
    const span::ToolCall ran{.tool = call_.called->definition().name,
                             .waited_ms = (context_.approver.waited() - waited_before).count(),
                             .failed = output.error.has_value()};
    executor_.sink_.record(
        {context_.span, ran, std::chrono::floor<Duration>(executor_.clock_.now() - started)});
    co_return output;
  }

  static void add_context(std::vector<std::string>& notes, const Verdict& verdict) {
    if (!verdict.context.empty()) {
      notes.push_back("From a hook: " + verdict.context);
    }
  }

  ToolExecutor& executor_;
  ReviewedCall call_;
  permissions::Requester requester_;
  CallContext context_;
  CallScope& scope_;
  std::vector<std::string> notes_;
  /// It follows `call_` through its edits.
  permissions::Call subject_{call_.called->definition().name, call_.target->definition().name, call_.input,
                             call_.review.targets};
  permissions::Authoriser authoriser_{executor_.policy_, context_.approver, *this,
                                      requester_,        subject_,          context_.span};
};

/// A wrapper hands its input to another tool, whose schema and need for permission still hold.
std::expected<std::shared_ptr<Tool>, ToolOutput> resolve(const std::shared_ptr<Tool>& tool,
                                                         const json::object& input) {
  if (!tool->missing_setup().empty()) {
    return std::unexpected(tool_failure(Reason::unavailable, tool->missing_setup()));
  }
  if (const auto problem = tool->input_problem(input)) {
    return std::unexpected(tool_failure(Reason::invalid_input, *problem));
  }
  const std::optional<WrappedTool>& wrapped = tool->traits().wraps;
  if (!wrapped) {
    return tool;
  }
  if (!wrapped->tool) {
    return std::unexpected(tool_failure(
        Reason::unavailable, fmt::format("this tool runs {}, which is not available", wrapped->name)));
  }
  if (const auto problem = wrapped->tool->input_problem(input)) {
    return std::unexpected(
        tool_failure(Reason::invalid_input, fmt::format("this tool runs {}: {}", wrapped->name, *problem)));
  }
  return wrapped->tool;
}

Async<std::expected<ReviewedCall, ToolOutput>> ToolExecutor::review(std::shared_ptr<Tool> tool,
                                                                    json::object input, Workspace workspace) {
  // A tool's first call also compiles its schema.
  const std::size_t size = bounded_size(input) + bounded_size(tool->definition().input_schema);
  auto resolved = co_await off_loop(size, [&] { return resolve(tool, input); });
  auto target = CO_TRY(std::move(resolved));
  ReviewedCall call{.called = std::move(tool),
                    .target = std::move(target),
                    .input = std::move(input),
                    .workspace = std::move(workspace)};
  if (call.target->traits().review_kind == ReviewKind::slow) {
    call.review = co_await workers_.run([&] { return review_of(call); });
  } else {
    call.review = review_of(call);
  }
  if (call.review.refusal) {
    co_return std::unexpected(std::move(*call.review.refusal));
  }
  co_return call;
}

Async<ToolOutput> ToolExecutor::run(ReviewedCall call, permissions::Requester requester, CallContext context,
                                    CallScope& scope, std::optional<ToolOutput> earlier) {
  const std::string tool = call.called->definition().name;
  const std::string task_id = context.task_id;
  try {
    Execution execution(*this, std::move(call), std::move(requester), std::move(context), scope);
    if (earlier) {
      co_return co_await execution.show_to_hooks(std::move(*earlier));
    }
    co_return co_await execution.run();
  } catch (const brain::StorageError&) {
    throw;
  } catch (const std::exception& fault) {
    ToolOutput output = failure_from(fault, tool, task_id, sink_);
    output.error->message = secrets_.mask(output.error->message);
    co_return output;
  }
}

}  // namespace engine::tools
