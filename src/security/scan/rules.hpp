#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

namespace engine::security::scan {

class KnownValues;

/// What a scan takes for a secret.
struct Rules {
  std::vector<std::shared_ptr<const KnownValues>> values;
  bool makers_formats = false;
  /// Decides whether to mask a guess from a name, given its kind and its value (only the start of a long
  /// one). If it is unset, no guess is masked.
  std::function<bool(std::string_view kind, std::string_view value)> accepts_guess;
};

/// Where a secret is in the text as it was given.
struct Match {
  std::string_view kind;
  std::size_t start = 0;
  std::size_t size = 0;
};

}  // namespace engine::security::scan
