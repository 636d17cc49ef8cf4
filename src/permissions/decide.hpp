#pragma once

#include <optional>
#include <string>

#include "net/address_policy.hpp"
#include "permissions/action.hpp"
#include "permissions/call.hpp"
#include "permissions/rule.hpp"
#include "types/verdict.hpp"

namespace engine::permissions {

/// What decided. Stored events and metrics have these names.
BOOST_DEFINE_ENUM_CLASS(DecidedBy, nobody, address_policy, rule, mode, hook, allowlist, vouched, preapproved,
                        remembered, unattended, person, expired, withdrawn)

struct Decision {
  Effect effect = Effect::ask;
  DecidedBy source = DecidedBy::nobody;
  /// Tells the model why it is denied, or a person why they are asked. If empty, the action's own reason
  /// holds.
  std::string reason;
  /// The rules that decided, each with its origin.
  std::string rule;
};

/// Everything that `decide` needs, apart from what it judges.
struct Rules {
  /// Its hosts are NETWORK_ALLOWLIST.
  const net::AddressPolicy& addresses;
  RulePlaces places;
  std::vector<RuleList> lists;
  /// What the PreToolUse hooks have said about the call.
  HookDecision hook = HookDecision::none;
  /// The turn's `preapproved` covers the tool.
  bool is_preapproved = false;
  /// What a person has answered about this action in its task, if that still holds.
  std::optional<bool> remembered;
  /// See Requester.
  bool accepts_edits = false;
  bool is_read_only = false;
  bool is_unattended = false;
};

// These read nothing else and change nothing. docs/reference/permissions.md gives the order in which rules
// count.

/// For a call that has not begun. `action` is what its tool needs permission for, if anything.
Decision decide(const Call& call, const std::optional<Action>& action, const Rules& rules);
/// For an action by itself, such as one that comes up while a call runs. `call` may be null.
Decision decide(const Action& action, const Rules& rules, const Call* call = nullptr);

/// Denies every call of the tool, if a rule does.
std::optional<Decision> denial_of_tool(std::string_view tool, const Rules& rules);

}  // namespace engine::permissions
