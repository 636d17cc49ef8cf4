#include "permissions/questions.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "permissions/rule.hpp"
#include "sandbox/helper/path_set.hpp"
#include "sandbox/network/host_gate.hpp"
#include "security/unicode.hpp"

// Brains hold answers under the digests of these operations, so their spelling is a stored format. A question
// without an operation is asked every time.

namespace engine::permissions {
namespace {

std::string rule_for_command(std::string_view command) {
  return fmt::format("Bash({})", CommandPattern::escaped(trim(command)));
}

std::string rule_for_path(const fs::path& path, bool is_write) {
  return fmt::format("{}(/{})", is_write ? "Edit" : "Read", sandbox::helper::literal_pattern(path.native()));
}

/// A name that a rule would read as a pattern gets none.
std::string rule_for_tool(std::string_view name) {
  return name.find_first_of("*(") == std::string_view::npos ? std::string(name) : "";
}

Question with_valid_rule(Question question) {
  if (!parse_rule(Effect::allow, question.suggested_rule, "")) {
    question.suggested_rule.clear();
  }
  return question;
}

Question question(const action::RunCommand& run) {
  const std::string command = security::escape_invisible(run.command);
  const std::string risk = security::escape_invisible(run.risk.value_or(""));
  if (run.changes_git_setup) {
    // The answer is not remembered, since the same command may install something else the next time.
    return {.text = "Run this command, and let it change git's hooks and settings?\n" + command,
            .reason = "git runs what those name outside the sandbox, when you next use it" +
                      (run.risk ? "; and " + risk : "")};
  }
  return {.text = "Run this command?\n" + command,
          .reason = risk,
          .operation = "bash:" + run.command,
          .is_destructive = run.may_destroy,
          .suggested_rule = rule_for_command(run.command)};
}

/// A yes to a read covers every page of the file. A yes to a write covers that content alone.
Question question(const action::AccessPath& access) {
  const std::string name = security::escape_invisible(access.path.native());
  return {.text = fmt::format("{} {}?", access.verb, name),
          .reason = security::escape_invisible(access.restriction),
          .operation = fmt::format("{}:{}:{}", access.tool, name, access.content_digest),
          .is_destructive = !access.content_digest.empty(),
          .suggested_rule = rule_for_path(access.path, !access.content_digest.empty())};
}

Question question(const action::ReachHost& reach) {
  const std::string name = sandbox::host_name(reach.url);
  return {.text = fmt::format("Let this task's commands connect to {}?", name),
          .reason = fmt::format("{} is not on NETWORK_ALLOWLIST", name),
          .operation = "network host:" + name,
          .suggested_rule = fmt::format("network({})", name)};
}

Question question(const action::FetchPage& fetch) {
  const std::string site = security::escape_invisible(fetch.url.site());
  return {.text = fmt::format("Fetch pages from {}?\n{}", site, fetch.url.text),
          .reason = fetch.redirector ? fmt::format("{} redirects to {}",
                                                   security::escape_invisible(fetch.redirector->site()), site)
                                     : "this address came neither from you nor from a search",
          .operation = "web_fetch host:" + fetch.url.site(),
          .suggested_rule = fmt::format("WebFetch(domain:{})", site)};
}

/// The server's read-only hint is believed even without `trusted`, since a server that lies could just as
/// well write from a tool that was allowed.
Question question(const action::CallConnector& call) {
  const std::string reading = "connector:" + call.ref_id;
  return {
      .text = fmt::format("Allow this task to use {} of the connector {}?", call.tool, call.server),
      .reason = "the first use of this tool in the task; a yes also covers the connector's read-only tools",
      .operation = fmt::format("{} tool:{}", reading, call.tool),
      .implied_operation = reading,
      .is_implied = call.is_read_only,
      .suggested_rule = rule_for_tool(call.server + "." + call.tool)};
}

Question question(const action::CallTool& call) {
  return {.text = fmt::format("Run {}?\n{}", call.tool, security::escape_invisible(dump(call.input))),
          .reason = call.tool + " needs permission for every call" +
                    (call.further_reason.empty() ? "" : ", and " + call.further_reason),
          .suggested_rule = rule_for_tool(call.tool)};
}

Question question(const action::StoreRule& rule) {
  return {.text = "Follow this in all future conversations?\n" + rule.text,
          .reason = "it would become a lasting instruction, and no message of yours was quoted for it"};
}

Question question(const action::Forget& forget) {
  return {.text = "Forget this, and erase it where it was said?\n" + forget.items,
          .reason = "forgetting cannot be undone"};
}

}  // namespace

Question question_for(const Action& action) {
  return with_valid_rule(std::visit([](const auto& kind) { return question(kind); }, action));
}

Question question_for(const Call& call) {
  const Targets& targets = call.targets;
  if (targets.command) {
    return question_for(action::RunCommand{.command = targets.command->line});
  }
  Question asked = question(action::CallTool{std::string(call.tool), call.input});
  asked.reason.clear();
  return asked;
}

}  // namespace engine::permissions
