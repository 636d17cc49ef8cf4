#pragma once

#include <string>
#include <string_view>

#include "security/redactor.hpp"
#include "security/scan/scanner.hpp"

namespace engine::security {

/// Redacts one text that arrives in pieces. However it is split, the outputs add up to `redact` of the whole.
/// Only a tail that could be the start of a secret is held back, and its size is bounded.
class StreamRedactor {
 public:
  explicit StreamRedactor(const Redactor& redactor) : redactor_(redactor) {}

  /// What can be shown now, which may be nothing.
  std::string push(std::string_view delta) { return push(delta, rules()); }
  /// The same for one of many deltas that came together, which can share one reading of the rules.
  std::string push(std::string_view delta, const scan::Rules& shared_rules);
  [[nodiscard]] scan::Rules rules() const { return redactor_.rules(); }
  /// What was held back. The next `push` starts a new text.
  std::string finish();

 private:
  Redactor redactor_;
  scan::Scanner scanner_;
};

}  // namespace engine::security
