#pragma once

// Rules are followed in every task that sees their scope, so a model has little say in what they hold.

#include "memory/fact.hpp"

namespace engine::memory {

/// A rule with no field that a model chose.
inline Fact rule_of(std::string instruction, std::string source, Provenance provenance) {
  return {.subject = "user",
          .content = std::move(instruction),
          .type = FactType::rule,
          .confidence = 0.9,
          .source = std::move(source),
          .provenance = std::move(provenance)};
}

}  // namespace engine::memory
