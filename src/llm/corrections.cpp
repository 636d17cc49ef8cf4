#include "llm/corrections.hpp"

#include <algorithm>
#include <utility>

#include "base/regex.hpp"
#include "base/text.hpp"
#include "llm/wire/names.hpp"

namespace engine::llm {
namespace {

constexpr std::int64_t min_output_limit = 256;

const LazyRE2 output_limit_words{.pattern_ = "(?i)max(imum)?[ _]?((completion|output|new)[ _]?)?tokens"};
const LazyRE2 number{.pattern_ = R"((?:^|[\s\[(=<>:,`'"])(\d{3,9})\b( \(exclusive\))?)"};
const LazyRE2 effort_words{
    .pattern_ =
        R"((?i)effort|thinking.?(level|budget)|adaptive thinking|thinking\.type|supported values are: '(low|minimal|none))"};
const LazyRE2 schema_words{
    .pattern_ =
        R"((?i)schema|function_?declaration|tools?[.\[]\d|tool definition|regex|function\.parameters)"};
const LazyRE2 output_schema_words{
    .pattern_ = R"((?i)output_(config|format)|response_?(format|json_?schema)|text\.format|grammar|compil)"};
/// The last index counts, since Gemini writes `tools[0].function_declarations[7]`.
const LazyRE2 tool_index{
    .pattern_ = R"((?i)(?:tools\[0\]\.function_?declarations\[|function_?declarations\[|tools[.\[])(\d+))"};
const LazyRE2 tool_name{.pattern_ = R"((?i)(?:function|tool):? ['"`]([\w-]+)['"`])"};

bool switch_on(bool& flag) {
  return !std::exchange(flag, true);
}

/// A refusal of the output limit names the highest that the model takes, as in "at most 8192".
bool lower_output_limit(const std::string& message, Outgoing& outgoing) {
  if (!RE2::PartialMatch(message, *output_limit_words)) {
    return false;
  }
  std::int64_t highest = 0;
  re2::StringPiece rest = for_re2(message);
  std::int64_t named = 0;
  for (std::string exclusive; RE2::FindAndConsume(&rest, *number, &named, &exclusive);) {
    named -= exclusive.empty() ? 0 : 1;
    if (named >= min_output_limit && named < outgoing.max_tokens()) {
      highest = std::max(highest, named);
    }
  }
  if (highest > 0) {
    outgoing.quirks.max_output_tokens = highest;
  }
  return highest > 0;
}

/// OpenAI's newer models take tools over Chat Completions only while they do not reason.
bool reconcile_tools_and_reasoning(Outgoing& outgoing) {
  Quirks& quirks = outgoing.quirks;
  const std::set<Effort>& levels = outgoing.model.efforts;
  const bool can_do_without =
      !(outgoing.request.effort > Effort::none) && (levels.empty() || levels.contains(Effort::none));
  if ((can_do_without || quirks.lacks_responses) && switch_on(quirks.tools_need_no_effort)) {
    return true;
  }
  if (quirks.lacks_responses) {
    return false;
  }
  outgoing.wire = Wire::responses;
  return switch_on(quirks.needs_responses);
}

bool adapt_chat_request(const std::string& message, Outgoing& outgoing) {
  Quirks& quirks = outgoing.quirks;
  if (message.contains("reasoning_effort") && ascii_lower(message).contains("tools")) {
    return reconcile_tools_and_reasoning(outgoing);
  }
  return (message.contains("max_completion_tokens") && switch_on(quirks.wants_max_completion_tokens)) ||
         (message.contains("reasoning_content") && switch_on(quirks.wants_reasoning_content)) ||
         (message.contains("stream_options") && switch_on(quirks.refuses_stream_options)) ||
         (message.contains("cache_control") && switch_on(quirks.refuses_cache_control));
}

}  // namespace

bool adapt_to_refusal(const Failure& failure, Outgoing& outgoing) {
  if (failure.kind == FailureKind::stale_reasoning) {
    return switch_on(outgoing.without_reasoning);
  }
  Quirks& quirks = outgoing.quirks;
  if (failure.kind == FailureKind::not_found && outgoing.wire == Wire::responses) {
    outgoing.wire = Wire::chat;
    return switch_on(quirks.lacks_responses);
  }
  if (failure.kind != FailureKind::invalid_request) {
    return false;
  }
  const std::string& message = failure.message;
  if (lower_output_limit(with_plain_numbers(message), outgoing) ||
      (outgoing.wire == Wire::chat && adapt_chat_request(message, outgoing))) {
    return true;
  }
  const std::optional<Effort> effort = outgoing.effort();
  if (effort && outgoing.wire == Wire::responses && message.contains("summar")) {
    return switch_on(quirks.refuses_reasoning_summary);
  }
  return effort && RE2::PartialMatch(message, *effort_words) && quirks.refused_efforts.insert(*effort).second;
}

bool adapt_to_empty_reply(const Failure& failure, Outgoing& outgoing) {
  if (!failure.lacks_answer() || !switch_on(outgoing.follows_empty_reply)) {
    return false;
  }
  if (failure.kind == FailureKind::output_limit) {
    const std::int64_t before = outgoing.max_tokens();
    outgoing.uses_output_ceiling = true;
    // Where the limit cannot rise by half, thinking less is the only way to leave tokens for an answer.
    outgoing.caps_effort_at_low = outgoing.max_tokens() < before + before / 2;
  }
  return true;
}

bool may_blame_tools(const Failure& failure, const Outgoing& outgoing) {
  if (failure.kind != FailureKind::invalid_request || outgoing.request.tools.empty() ||
      (outgoing.output_schema() != nullptr && RE2::PartialMatch(failure.message, *output_schema_words))) {
    return false;
  }
  return RE2::PartialMatch(failure.message, *schema_words);
}

std::optional<std::size_t> tool_named_in(const Failure& failure, const SharedTools& tools) {
  if (std::size_t index = 0;
      RE2::PartialMatch(failure.message, *tool_index, &index) && index < tools.size()) {
    return index;
  }
  std::string alias;
  if (!RE2::PartialMatch(failure.message, *tool_name, &alias)) {
    return std::nullopt;
  }
  const std::string name = ToolAliases(tools).name_of(alias);
  const auto found = std::ranges::find_if(tools, [&](const auto& tool) { return tool->name == name; });
  return found == tools.end() ? std::nullopt : std::optional<std::size_t>(found - tools.begin());
}

}  // namespace engine::llm
