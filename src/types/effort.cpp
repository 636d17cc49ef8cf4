#include "types/effort.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "base/fields.hpp"

namespace engine {
namespace {

constexpr auto names =
    std::to_array<std::string_view>({"none", "minimal", "low", "medium", "high", "xhigh", "max"});

}  // namespace

std::string_view name_of(Effort effort) {
  return names.at(std::to_underlying(effort));
}

std::optional<Effort> effort_named(std::string_view name) {
  const auto* found = std::ranges::find(names, name);
  return found == names.end() ? std::nullopt : std::optional(static_cast<Effort>(found - names.begin()));
}

std::optional<Effort> read_effort(Fields& fields) {
  return fields.one_of("effort", {"none", "low", "medium", "high", "max"}).and_then(effort_named);
}

std::optional<Effort> nearest_effort(Effort wanted, const std::set<Effort>& levels) {
  const auto distance = [wanted](Effort level) {
    return std::abs(std::to_underlying(level) - std::to_underlying(wanted));
  };
  std::optional<Effort> nearest;
  for (const Effort level : levels) {
    if (!nearest || distance(level) <= distance(*nearest)) {
      nearest = level;
    }
  }
  return nearest;
}

}  // namespace engine
