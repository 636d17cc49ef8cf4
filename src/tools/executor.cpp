#include "tools/executor.hpp"

#include <fmt/format.h>

#include "brain/database.hpp"
#include "permissions/questions.hpp"

namespace engine::tools {
namespace {

/// A wrapper hands its input to another tool, whose schema and need for permission still hold.
std::expected<std::shared_ptr<Tool>, ToolOutput> resolve(const std::shared_ptr<Tool>& tool,
                                                         const json::object& input) {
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

CallReview review_of(const ReviewedCall& call) {
  CallReview review = call.target->review(call.input);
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

}  // namespace

Async<std::expected<ReviewedCall, ToolOutput>> ToolExecutor::review(std::shared_ptr<Tool> tool,
                                                                    json::object input) {
  auto target = CO_TRY(resolve(tool, input));
  ReviewedCall call{.called = std::move(tool), .target = std::move(target), .input = std::move(input)};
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
                                    CallScope& scope) try {
  if (call.target->traits().review_kind == ReviewKind::perishable) {
    call.review = review_of(call);
  }
  permissions::Authoriser authoriser(policy_, context.approver, std::move(requester), context.span);
  if (call.review.action) {
    if (auto refusal = co_await authoriser.authorise(*call.review.action, context.stop)) {
      co_return std::move(*refusal);
    }
  }
  context.review = &call.review;
  context.authoriser = &authoriser;
  if (!co_await scope.before_run(call.review, context)) {
    co_return not_run();
  }
  ToolOutput output = co_await run_and_report(call, context);
  const bool is_waiting = registry_.has_work_awaited_by(context.turn_id);
  output.progress = is_waiting ? Progress::made : std::max(output.progress, expected_progress(call.review));
  // The Engine's own credentials are masked first, since a scope's masks could otherwise hide a part of one.
  output.text = secrets_.mask(output.text);
  if (output.error) {
    output.error->message = secrets_.mask(output.error->message);
  }
  co_await scope.after_run(call.review, output);
  co_return output;
} catch (const brain::StorageError&) {
  throw;
} catch (const std::exception& fault) {
  co_return tool_failure(Reason::internal_error, secrets_.mask(fault.what()));
}

Async<ToolOutput> ToolExecutor::run_and_report(const ReviewedCall& call, const CallContext& context) {
  const Time started = clock_.now();
  const Duration waited_before = context.approver.waited();
  ToolOutput output;
  try {
    output = co_await call.target->run(call.input, context);
  } catch (const brain::StorageError&) {
    throw;
  } catch (const std::exception& fault) {
    output = tool_failure(Reason::internal_error, fault.what());
  }
  const span::ToolCall ran{.tool = call.called->definition().name,
                           .waited_ms = (context.approver.waited() - waited_before).count(),
                           .failed = output.error.has_value()};
  sink_.record({context.span, ran, std::chrono::floor<Duration>(clock_.now() - started)});
  co_return output;
}

}  // namespace engine::tools
