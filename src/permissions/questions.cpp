#include "permissions/questions.hpp"

#include <fmt/format.h>

#include "sandbox/network/host_gate.hpp"
#include "security/unicode.hpp"

// Brains hold answers under the digests of these operations, so their spelling is a stored format. A question
// without an operation is asked every time.

namespace engine::permissions {
namespace {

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
          .is_destructive = run.may_destroy};
}

/// A yes to a read covers every page of the file. A yes to a write covers that content alone.
Question question(const action::AccessPath& access) {
  const std::string name = security::escape_invisible(access.path.native());
  return {.text = fmt::format("{} {}?", access.verb, name),
          .reason = security::escape_invisible(access.restriction),
          .operation = fmt::format("{}:{}:{}", access.tool, name, access.content_digest),
          .is_destructive = !access.content_digest.empty()};
}

Question question(const action::ReachHost& reach) {
  const std::string name = sandbox::host_name(reach.url);
  return {.text = fmt::format("Let this task's commands connect to {}?", name),
          .reason = fmt::format("{} is not on NETWORK_ALLOWLIST", name),
          .operation = "network host:" + name};
}

Question question(const action::FetchPage& fetch) {
  const std::string site = security::escape_invisible(fetch.url.site());
  return {.text = fmt::format("Fetch pages from {}?\n{}", site, fetch.url.text),
          .reason = fetch.redirector ? fmt::format("{} redirects to {}",
                                                   security::escape_invisible(fetch.redirector->site()), site)
                                     : "this address came neither from you nor from a search",
          .operation = "web_fetch host:" + fetch.url.site()};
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
      .is_implied = call.is_read_only};
}

Question question(const action::CallTool& call) {
  return {.text = fmt::format("Run {}?\n{}", call.tool, security::escape_invisible(dump(call.input))),
          .reason = call.tool + " needs permission for every call" +
                    (call.further_reason.empty() ? "" : ", and " + call.further_reason)};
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
  return std::visit([](const auto& kind) { return question(kind); }, action);
}

}  // namespace engine::permissions
