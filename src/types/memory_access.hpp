#pragma once

#include <optional>
#include <string>

#include "base/fields.hpp"

namespace engine {

/// What a task or a sub-agent may do with long-term memory.
struct MemoryAccess {
  bool recall = true;
  bool store = true;
  /// It writes to this scope, and sees this scope and the unscoped. Empty for none.
  std::string scope;

  bool operator==(const MemoryAccess&) const = default;
};

/// The `memory` of a request or of an agent's definition.
struct MemoryChoice {
  std::optional<bool> recall;
  std::optional<bool> store;
  /// Empty if it names none.
  std::string scope;
};

/// Reads the member `scope`. Empty if it is absent.
std::string read_scope(Fields& fields);
/// Reads the member `memory`. An unknown member in it is refused, since it may be a misspelt `store`.
MemoryChoice read_memory_choice(Fields& parent);

/// The access of a turn, from the one that its task or its parent has. What the agent turns off stays off.
/// Fails if the result could let something out of a scope, or out of a conversation that is not stored.
Result<MemoryAccess> choose_memory(MemoryAccess kept, const MemoryChoice& of_agent,
                                   const MemoryChoice& of_request = {});

json::object to_json(const MemoryAccess& access);
json::object to_json(const MemoryChoice& choice);

}  // namespace engine
