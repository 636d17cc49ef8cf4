#pragma once

#include <optional>
#include <string>

#include "net/address_policy.hpp"
#include "permissions/action.hpp"

namespace engine::permissions {

enum class Effect { allow, ask, deny };

/// What decided. Stored events and metrics have these names.
BOOST_DEFINE_ENUM_CLASS(DecidedBy, nobody, address_policy, allowlist, vouched, preapproved, remembered,
                        unattended, person, expired, withdrawn)

struct Decision {
  Effect effect = Effect::ask;
  DecidedBy source = DecidedBy::nobody;
  /// Tells the model why it is denied.
  std::string refusal;
};

/// Everything that `decide` needs to judge one action.
struct Rules {
  /// Its hosts are NETWORK_ALLOWLIST.
  const net::AddressPolicy& addresses;
  /// The turn's `preapproved` covers the tool.
  bool is_preapproved = false;
  /// What a person has answered about this action in its task, if that still holds.
  std::optional<bool> remembered;
  /// The turn has `approvals: deny`.
  bool is_unattended = false;
};

/// The first rule that applies decides. It reads nothing else and changes nothing.
Decision decide(const Action& action, const Rules& rules);

}  // namespace engine::permissions
