#pragma once

#include "base/json.hpp"
#include "llm/wire/wire.hpp"

namespace engine::llm {

/// A copy of a tool's input schema that the provider accepts. It may allow more than the original, which is
/// what calls are validated against.
json::object adapt_tool_schema(const Outgoing& outgoing, json::object schema);
/// The same as text, which is worked out once for each tool.
const std::string& adapted_schema_text(const Outgoing& outgoing, const ToolDefinition& tool);

/// Whether the provider's structured output takes this schema as it is.
bool can_enforce(Wire wire, const json::object& schema);

/// Rewrites the keywords of one schema, but not of those inside it, as JSON Schema 2020-12 has them. Tools
/// come with schemas of drafts 4 to 7 and of OpenAPI, and a provider checks them against 2020-12. A keyword
/// whose value is invalid in every draft is dropped.
void upgrade_draft(json::object& schema);

// Gemini takes a short list of JSON Schema's keywords, and none but `$` ones beside `$ref`.

/// Whether Gemini accepts the keywords of this schema. Nested schemas are not checked.
bool has_only_gemini_keywords(const json::object& schema);

/// Rewrites a whole draft 2020-12 schema for Gemini. `allOf`, and a reference with keywords beside it,
/// become one schema with the keywords of all their parts.
void reduce_to_gemini_keywords(json::object& schema);

}  // namespace engine::llm
