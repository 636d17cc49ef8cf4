#pragma once

#include "base/json.hpp"
#include "llm/wire/wire.hpp"

namespace engine::llm {

/// A copy of a tool's input schema that the provider accepts. It may allow more than the original, which is
/// what calls are validated against.
json::object adapt_tool_schema(const Outgoing& outgoing, json::object schema);

/// Whether the provider's structured output takes this schema as it is.
bool can_enforce(Wire wire, const json::object& schema);

}  // namespace engine::llm
