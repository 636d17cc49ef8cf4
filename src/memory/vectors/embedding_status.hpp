#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace engine::memory {

struct EmbeddingStatus {
  std::string model;
  /// Items that have no vector of that model yet.
  std::int64_t pending = 0;
  /// Why the last attempt to embed them failed, if it did.
  std::optional<std::string> problem;
};

}  // namespace engine::memory
