#include "tools/tool.hpp"

#include <fmt/format.h>

namespace engine::tools {

const std::string& Tool::missing_setup() const {
  return traits_.wraps && traits_.wraps->tool ? traits_.wraps->tool->missing_setup() : traits_.missing_setup;
}

std::optional<std::string> Tool::input_problem(const json::object& input) const {
  std::call_once(is_compiled_, [this] { schema_ = Schema::compile(definition_.input_schema); });
  const Result<Schema>& schema = schema_.value();
  if (!schema) {
    return "the tool's own schema is unusable: " + schema.error().message;
  }
  const auto violations = schema->violations(input);
  return violations.empty() ? std::nullopt : std::optional(fmt::to_string(fmt::join(violations, "; ")));
}

}  // namespace engine::tools
