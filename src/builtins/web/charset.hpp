#pragma once

#include <string>
#include <string_view>

#include "base/error.hpp"

namespace engine::builtins {

/// A response's body as valid UTF-8. Its charset is the one declared by a BOM, by `content_type`, or at the
/// start of an HTML or XML document, in that order; otherwise UTF-8. Fails for a charset that iconv lacks.
Result<std::string> decode_body(std::string_view bytes, std::string_view content_type);

}  // namespace engine::builtins
