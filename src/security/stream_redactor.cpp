#include "security/stream_redactor.hpp"

namespace engine::security {

std::string StreamRedactor::push(std::string_view delta, const scan::Rules& shared_rules) {
  std::string out;
  scanner_.scan(delta, false, shared_rules, out);
  return out;
}

std::string StreamRedactor::finish() {
  std::string out;
  scanner_.scan("", true, redactor_.rules(), out);
  scanner_ = scan::Scanner();
  return out;
}

}  // namespace engine::security
