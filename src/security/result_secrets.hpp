#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "security/scan/known_values.hpp"

namespace engine::security {

/// What the tool results of one conversation hold that may be secret. The model's prose is masked only where
/// it repeats such a value, so a password that the model makes up, or a sample that it knows, is shown as
/// written.
class ResultSecrets {
 public:
  void add(std::shared_ptr<const std::string> result);

  /// The secrets that no ordinary word can be mistaken for, which are masked even without a name.
  [[nodiscard]] std::shared_ptr<const scan::KnownValues> distinctive() const;
  /// Whether a value that follows a secret's name came from a result.
  [[nodiscard]] bool holds(std::string_view value) const;

 private:
  std::vector<std::shared_ptr<const std::string>> results_;
  std::set<std::string, std::less<>> guessed_;
  /// These join `distinctive_` when it is next read, so that a long history is sorted once.
  mutable std::vector<scan::KnownValue> unsorted_;
  mutable std::shared_ptr<const scan::KnownValues> distinctive_ = std::make_shared<scan::KnownValues>();
};

}  // namespace engine::security
