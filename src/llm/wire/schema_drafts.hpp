#pragma once

#include "base/json.hpp"

namespace engine::llm {

/// Rewrites the keywords of one schema, but not of those inside it, as JSON Schema 2020-12 has them. Tools
/// come with schemas of drafts 4 to 7 and of OpenAPI, and a provider checks them against 2020-12. A keyword
/// whose value is invalid in every draft is dropped.
void upgrade_draft(json::object& schema);

}  // namespace engine::llm
