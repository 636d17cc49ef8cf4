#include "agent/recovery.hpp"

#include "agent/context/calls_as_prose.hpp"
#include "agent/context/compaction.hpp"
#include "agent/context/shown_media.hpp"
#include "agent/deferred_tools.hpp"
#include "agent/structured_output.hpp"
#include "base/embedded.hpp"
#include "base/text.hpp"

namespace engine::agent {
namespace {

constexpr int max_compactions = 4;
constexpr std::int64_t min_output_limit = 1024;

}  // namespace

Async<Result<bool>> Recovery::after(Error failure) {
  if (failure.code == ErrorCode::context_overflow) {
    if (!turn_.settings.reactive_compaction || ++compactions_ > max_compactions) {
      co_return false;
    }
    const Result<bool> has_shrunk = co_await shrink_context(turn_);
    const bool has_room =
        has_shrunk.value_or(false) || omit_older_half_of_media(turn_) || lower_output_limit(failure);
    co_return has_room ? true : has_shrunk;
  }
  if (flag_at(failure.details, "imitated_call")) {
    co_return !std::exchange(tells_calls_as_prose_, true);
  }
  if (string_at(failure.details, "reason") == "empty") {
    co_return ask_for_an_answer();
  }
  // Each of these omits some media or lists another tool, so the retries cannot go on forever.
  if (fall_back_to_output_tool(failure)) {
    co_return true;
  }
  const bool has_less_media = co_await recover_from_media(turn_, failure);
  co_return has_less_media || list_refused_tools(turn_, failure);
}

void Recovery::adjust(llm::ModelRequest& request) const {
  if (output_limit_) {
    request.max_tokens = std::min(*output_limit_, request.max_tokens.value_or(*output_limit_));
  }
  if (tells_calls_as_prose_) {
    request.messages = with_calls_as_prose(request.messages);
    request.stale_reasoning_before = request.messages.size();
    request.tools.clear();
  }
}

/// Servers count the output limit against their window, so a message that only just fits needs a lower one.
bool Recovery::lower_output_limit(const Error& overflow) {
  const bool was_refused = overflow.details.contains("status");
  const std::int64_t half = output_limit_.value_or(turn_.model().allowance_for(turn_.effort())) / 2;
  if (!was_refused || turn_.options().max_output_tokens || half < min_output_limit) {
    return false;
  }
  output_limit_ = half;
  return true;
}

/// A model that has nothing to add to a tool's result says nothing again when it is sent the same request.
bool Recovery::ask_for_an_answer() {
  if (std::exchange(has_asked_for_answer_, true) ||
      turn_.log->history().entries.back().message->role != Role::tool) {
    return false;
  }
  turn_.log->commit(
      {.context = {ContextBlock{"nudge", std::string(embedded_file("prompts/empty-reply.md"))}}});
  return true;
}

/// Providers have limits on a schema's complexity that they do not publish.
bool Recovery::fall_back_to_output_tool(const Error& failure) {
  const auto& schema = turn_.options().output_schema;
  const std::string message = ascii_lower(failure.message);
  const bool blames_schema =
      message.contains("schema") || message.contains("grammar") || message.contains("format");
  if (!schema || turn_.find_tool(output_tool_name) != nullptr || !blames_schema ||
      string_at(failure.details, "reason") != "invalid_request") {
    return false;
  }
  turn_.tools.push_back(make_output_tool(*schema));
  return true;
}

}  // namespace engine::agent
