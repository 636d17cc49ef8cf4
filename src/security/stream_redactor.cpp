#include "security/stream_redactor.hpp"

namespace engine::security {

std::string StreamRedactor::push(std::string_view delta) {
  std::string out;
  scanner_.scan(delta, false, redactor_.rules(), out);
  return out;
}

std::string StreamRedactor::finish() {
  std::string out;
  scanner_.scan("", true, redactor_.rules(), out);
  scanner_ = scan::Scanner();
  return out;
}

}  // namespace engine::security
