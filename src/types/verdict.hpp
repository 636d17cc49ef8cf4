#pragma once

#include <optional>
#include <string>

#include "base/enum_names.hpp"
#include "base/json.hpp"

namespace engine {

/// These keep the spelling that hook files use.
// NOLINTNEXTLINE(readability-identifier-naming)
BOOST_DEFINE_ENUM_CLASS(HookEvent, PreToolUse, PostToolUse, PostToolUseFailure, PermissionRequest,
                        UserPromptSubmit, Stop, SessionStart, PreCompact)

/// Of several decisions, the latest in this list wins. `deny` keeps a call from running, and `block` objects
/// to anything else.
BOOST_DEFINE_ENUM_CLASS(HookDecision, none, error, allow, ask, block, deny)

/// What a hook, or the check of an outcome, has said.
struct Verdict {
  HookDecision decision = HookDecision::none;
  std::string reason;
  /// For the model.
  std::string context;
  /// These two replace the call's own.
  std::optional<json::object> input;
  std::optional<std::string> output;
  /// The whole turn is to end.
  bool halts = false;

  [[nodiscard]] bool objects() const { return decision >= HookDecision::block; }
  /// Takes in what a later hook has said about the same thing.
  void merge(const Verdict& later);
};

}  // namespace engine
