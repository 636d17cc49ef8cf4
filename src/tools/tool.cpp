#include "tools/tool.hpp"

#include <fmt/format.h>

namespace engine::tools {

std::optional<std::string> Tool::input_problem(const json::object& input) const {
  if (!schema_) {
    schema_ = Schema::compile(definition_.input_schema);
  }
  if (!*schema_) {
    return "the tool's own schema is unusable: " + schema_->error().message;
  }
  const auto violations = (*schema_)->violations(input);
  return violations.empty() ? std::nullopt : std::optional(fmt::to_string(fmt::join(violations, "; ")));
}

}  // namespace engine::tools
