#pragma once

// Gemini takes a short list of JSON Schema's keywords, and none but `$` ones beside `$ref`.

#include "base/json.hpp"

namespace engine::llm {

/// Whether Gemini accepts the keywords of this schema. Nested schemas are not checked.
bool has_only_gemini_keywords(const json::object& schema);

/// Rewrites a whole draft 2020-12 schema for Gemini. `allOf`, and a reference with keywords beside it,
/// become one schema with the keywords of all their parts.
void reduce_to_gemini_keywords(json::object& schema);

}  // namespace engine::llm
