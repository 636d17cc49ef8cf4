#include "hooks/hook_reply.hpp"

#include <fmt/format.h>

#include "base/fields.hpp"
#include "base/text.hpp"
#include "hooks/call_spelling.hpp"

namespace engine::hooks {
namespace {

HookDecision objection_to(HookEvent event) {
  const bool is_before_call = event == HookEvent::PreToolUse || event == HookEvent::PermissionRequest;
  return is_before_call ? HookDecision::deny : HookDecision::block;
}

/// An unknown word is refused, since it may be a misspelt denial.
HookDecision read_decision(Fields& fields, std::string_view name, HookEvent event) {
  const auto word = fields.one_of(name, {"allow", "approve", "ask", "defer", "block", "deny"});
  if (word == "block" || word == "deny") {
    return objection_to(event);
  }
  if (!word || objection_to(event) != HookDecision::deny) {
    return HookDecision::none;
  }
  return word == "allow" || word == "approve" ? HookDecision::allow : HookDecision::ask;
}

void read_updated_input(Fields& fields, Verdict& verdict) {
  if (const json::object* input = fields.object("updatedInput")) {
    verdict.input = *input;
  }
}

Verdict read_request_decision(Fields& specific) {
  if (specific.object("decision") == nullptr) {
    return {};
  }
  Fields fields(*specific.find("decision"), specific.path_of("decision"));
  Verdict verdict{.decision = read_decision(fields, "behavior", HookEvent::PermissionRequest),
                  .reason = fields.string("message").value_or(""),
                  .halts = fields.flag("interrupt").value_or(false)};
  read_updated_input(fields, verdict);
  specific.adopt(fields);
  return verdict;
}

Verdict read_specific_output(Fields& fields, HookEvent event) {
  if (event == HookEvent::PermissionRequest) {
    return read_request_decision(fields);
  }
  Verdict verdict{.context = fields.string("additionalContext").value_or("")};
  if (event == HookEvent::PreToolUse) {
    verdict.decision = read_decision(fields, "permissionDecision", event);
    verdict.reason = fields.string("permissionDecisionReason").value_or("");
    read_updated_input(fields, verdict);
  }
  for (const std::string_view name : {"updatedMCPToolOutput", "updatedToolOutput"}) {
    if (const json::value* output = fields.find(name)) {
      verdict.output = output_from(*output);
    }
  }
  return verdict;
}

Result<HookAnswer> read_json(const json::value& printed, HookEvent event) {
  Fields fields(printed);
  HookAnswer answer{.system_message = fields.string("systemMessage").value_or("")};
  Verdict& verdict = answer.verdict;
  if (event != HookEvent::PermissionRequest || !object_or_empty(printed).contains("decision") ||
      printed.at("decision").is_string()) {
    verdict = {read_decision(fields, "decision", event), fields.string("reason").value_or("")};
  }
  // Some scripts leave `hookSpecificOutput` out, and their denial must not be lost for that.
  const bool is_nested = fields.object("hookSpecificOutput") != nullptr;
  Fields specific(is_nested ? *fields.find("hookSpecificOutput") : printed,
                  is_nested ? "hookSpecificOutput" : "");
  if (is_nested || verdict.decision == HookDecision::none) {
    verdict.merge(read_specific_output(specific, event));
  }
  if (fields.flag("continue") == false) {
    verdict.merge(
        {.decision = objection_to(event), .reason = fields.string("stopReason").value_or(""), .halts = true});
  }
  fields.adopt(specific);
  return fields.result(std::move(answer));
}

Result<HookAnswer> read_output(const Hook& hook, std::string_view output) {
  if (output.starts_with('{')) {
    return read_json(TRY(parse_json(output)), hook.event);
  }
  if (std::holds_alternative<HttpHandler>(hook.handler) && !output.empty()) {
    return fail(ErrorCode::invalid_request, "it is not a JSON object");
  }
  // A script that prints something else first, as a shell's start-up file may, has still given its verdict.
  const std::size_t last_start = output.rfind("\n{");
  const bool is_context = hook.event == HookEvent::UserPromptSubmit || hook.event == HookEvent::SessionStart;
  if (const auto last = parse_json(output.substr(last_start + 1)); !is_context && last && last->is_object()) {
    return read_json(*last, hook.event);
  }
  return HookAnswer{{.context = is_context ? std::string(output) : ""}};
}

HookAnswer failure_of(const Hook& hook, std::string_view cause) {
  Verdict verdict{hook.blocks_on_failure ? objection_to(hook.event) : HookDecision::error,
                  fmt::format("the hook `{}` failed: {}", hook.name, cause)};
  const bool saw_result = hook.event == HookEvent::PostToolUse || hook.event == HookEvent::PostToolUseFailure;
  if (hook.blocks_on_failure && saw_result) {
    verdict.output = "[The result is withheld, since a hook that must see it first has failed.]";
  }
  return {std::move(verdict)};
}

}  // namespace

HookAnswer read_reply(const Hook& hook, const Result<HookReply>& reply) {
  if (hook.only_observes) {
    return reply ? HookAnswer() : HookAnswer{{HookDecision::error, reply.error().message}};
  }
  if (!reply) {
    return failure_of(hook, reply.error().message);
  }
  auto answer = read_output(hook, trim(without_bom(reply->output)));
  if (!reply->blocks) {
    return answer ? std::move(*answer)
                  : failure_of(hook, "its answer is unusable: " + answer.error().message);
  }
  HookAnswer blocked = std::move(answer).value_or(HookAnswer());
  Verdict& verdict = blocked.verdict;
  if (!verdict.objects() || verdict.reason.empty()) {
    // A script that gives its reason on standard output still means it as one.
    verdict.reason = trim(trim(reply->errors).empty() ? reply->output : reply->errors);
  }
  verdict.decision = objection_to(hook.event);
  verdict.context.clear();
  return blocked;
}

}  // namespace engine::hooks
