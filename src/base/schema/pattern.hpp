#pragma once

#include <memory>
#include <string_view>

#include "base/error.hpp"

namespace re2 {
class RE2;
}

namespace engine::schema {

/// A regular expression in JavaScript's syntax, run by RE2 in linear time.
struct Pattern {
  /// Fails if `source` is malformed in any dialect. One that is only beyond RE2 comes back without `regex`.
  static Result<Pattern> compile(std::string_view source);

  /// `regex` must be set.
  [[nodiscard]] bool occurs_in(std::string_view text) const;

  std::string_view source;
  std::shared_ptr<const re2::RE2> regex;
};

}  // namespace engine::schema
