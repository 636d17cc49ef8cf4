#include "base/schema/schema.hpp"

#include "base/schema/validator.hpp"

namespace engine {

std::vector<std::string> Schema::violations(const json::value& value) const {
  constexpr std::size_t max_violations = 20;
  return schema::Validator::violations(graph_->nodes.front(), value, max_violations);
}

std::optional<std::string> Schema::first_violation(const json::value& value) const {
  auto found = schema::Validator::violations(graph_->nodes.front(), value, 1);
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

const std::vector<std::string>& Schema::unchecked() const {
  return graph_->unchecked;
}

}  // namespace engine
