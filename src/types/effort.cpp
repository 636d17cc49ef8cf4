#include "types/effort.hpp"

#include <cstdlib>
#include <utility>

#include "base/fields.hpp"

namespace engine {

std::optional<Effort> read_effort(Fields& fields) {
  return fields.one_of("effort", {"none", "low", "medium", "high", "max"}).and_then(enum_named<Effort>);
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
