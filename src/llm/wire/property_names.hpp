#pragma once

// Claude takes only property names of 1 to 64 letters, digits, `_`, `.` and `-`. Any other, such as
// `filter[id]` or `$top`, goes under an alias, and a call's input is translated back.

#include "base/json.hpp"

namespace engine::llm {

bool has_unportable_property(const json::object& schema);

/// Gives the properties of `schema`, at every depth, their aliases.
void rename_properties(json::object& schema);

// Both take the tool's own schema. They rename only members that it describes, so that the keys of a
// free-form object stay as they are.
json::object with_wire_names(const json::object& input, const json::object& schema);
json::object with_real_names(const json::object& input, const json::object& schema);

}  // namespace engine::llm
