#pragma once

// Every definition that a model is sent is paid for on every call. So it is not sent those of rarely used
// tools, nor those of connector tools, skills or custom tools once there are many. It calls such a deferred
// tool through `use_tool`, or by its name, and can read its definition with `search_tools`. The list that it
// is sent therefore stays short, and does not change.

#include "agent/turn.hpp"

namespace engine::agent {

/// Moves the tools that are not to be listed into `deferred_tools`, and offers those two in their place.
void defer_tools(Turn& turn);

/// Some providers refuse a call of a tool that is not listed, in a reply or in the history. If that may
/// explain `failure`, lists such tools for the rest of the turn. Returns whether it listed any.
bool list_refused_tools(Turn& turn, const Error& failure);

/// The call that a well-formed `use_tool` call stands for. Any other is returned as it is.
ToolCall unwrapped(ToolCall call);

/// Unwraps a call that the model has just made, and gives a deferred tool its real name. From here on it is
/// like any other: the history, rules, hooks and events all see the real tool.
void resolve_deferred(ToolCall& call, const Turn& turn);

/// A definition that the model should have before its next reply.
struct NeededDefinition {
  ContextBlock block;
  /// It says something about the last call, so an earlier copy of the definition does not replace it.
  bool corrects_call = false;
};

/// Those of the deferred tools that the task now needs, or that the last reply did not call properly.
std::vector<NeededDefinition> needed_definitions(const Turn& turn);

}  // namespace engine::agent
