#pragma once

#include "base/json.hpp"
#include "types/model_facts.hpp"

namespace engine::catalog {

/// Reads a models.json, whose format docs/reference/providers.md gives. An error names the field. To lay one
/// table over another, use ModelTable::overlay.
Result<ModelTable> parse_model_table(const json::value& document);

}  // namespace engine::catalog
