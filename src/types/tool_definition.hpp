#pragma once

#include <string>
#include <string_view>

#include "base/json.hpp"
#include "base/memo.hpp"

namespace engine {

/// What a model is told about a tool.
struct ToolDefinition {
  std::string name;
  std::string description;
  json::object input_schema;
  /// Every request needs `input_schema` as text, so that is kept, by the name of its dialect. The schema must
  /// not change once a model has been offered it.
  Memo<std::string_view, std::string> schema_texts;

  [[nodiscard]] const std::string& schema_text() const {
    return schema_texts.get("as given", [this] { return dump(input_schema); });
  }
};

}  // namespace engine
