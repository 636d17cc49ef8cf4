#pragma once

#include <string_view>

#include <re2/re2.h>

namespace engine {

/// Text as RE2 takes it. Debian 13's RE2 has a view type that std::string_view does not convert to.
inline re2::StringPiece for_re2(std::string_view text) {
  return {text.data(), text.size()};
}

}  // namespace engine
