#include "catalog/spelling.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/regex.hpp"
#include "base/text.hpp"
#include "security/unicode.hpp"

namespace engine::catalog {
namespace {

bool differ_by_one_at_most(std::string_view left, std::string_view right) {
  const auto shared_start = std::ranges::mismatch(left, right).in1 - left.begin();
  left.remove_prefix(static_cast<std::size_t>(shared_start));
  right.remove_prefix(static_cast<std::size_t>(shared_start));
  const auto [left_end, right_end] = std::mismatch(left.rbegin(), left.rend(), right.rbegin(), right.rend());
  return left.rend() - left_end <= 1 && right.rend() - right_end <= 1;
}

}  // namespace

std::string folded(std::string_view name) {
  std::string letters = security::normalise_for_search(name);
  std::erase_if(letters, [](char letter) { return letter == '_' || letter == '-' || letter == ' '; });
  return letters;
}

std::string hyphenated(std::string_view name) {
  static const RE2 at_the_ends(R"(^[^\w-]+|[^\w-]+$)");
  static const RE2 within(R"(-*[^\w-]\W*)");
  std::string text(name);
  RE2::GlobalReplace(&text, at_the_ends, "");
  RE2::GlobalReplace(&text, within, "-");
  return text;
}

void reject_misspellings(Fields& fields, const json::value& object,
                         std::initializer_list<std::string_view> known) {
  for (const auto& member : object_or_empty(object)) {
    const std::string_view given = member.key();
    if (std::ranges::find(known, given) != known.end()) {
      continue;
    }
    for (const std::string_view name : known) {
      if (fields.find(name) == nullptr && differ_by_one_at_most(folded(given), folded(name))) {
        fields.reject(security::escape_invisible(given), fmt::format("must be spelled `{}`", name));
      }
    }
  }
}

}  // namespace engine::catalog
