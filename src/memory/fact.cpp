#include "memory/fact.hpp"

#include <cmath>

namespace engine::memory {

std::string heading_of(const Fact& fact) {
  return fact.subject + " " + fact.attribute + " " + fact.value;
}

double confidence_at(const Fact& fact, Time now) {
  const auto age = std::chrono::floor<std::chrono::days>(now - fact.confirmed_at.value_or(now));
  if (fact.type == FactType::rule || age.count() <= 0) {
    return fact.confidence;
  }
  const double half_life_days = fact.type == FactType::fact ? 365 : 90;
  return fact.confidence * std::exp2(-static_cast<double>(age.count()) / half_life_days);
}

}  // namespace engine::memory
