#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "security/scan/rules.hpp"
#include "security/secrets.hpp"

namespace engine::security {

/// Redacts one JSON object that arrives in pieces. It reads each string through its escapes, so the outputs
/// add up to the compact form of what `Redactor::redact` makes of the object. An output never ends inside an
/// escape.
///
/// It falls silent for good at anything that is not such an object, and at a credential in disguise.
class JsonStreamRedactor {
 public:
  JsonStreamRedactor(const Secrets& secrets, scan::Rules rules);
  ~JsonStreamRedactor();

  /// What can be shown now, which may be nothing.
  std::string push(std::string_view piece);

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace engine::security
