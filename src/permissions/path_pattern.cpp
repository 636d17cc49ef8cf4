#include "permissions/path_pattern.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <re2/re2.h>
#include <utf8proc.h>

#include "base/text.hpp"
#include "sandbox/helper/path_set.hpp"

namespace engine::permissions {
namespace {

using Patterns = std::vector<std::string>;

/// `*.{pem,key}` stands for two patterns.
Patterns without_braces(const std::string& text) {
  static const RE2 braces(R"(((?:.*[^\\])?)\{([^{}]*,[^{}]*)\}(.*))");
  std::string before;
  std::string choices;
  std::string after;
  if (!RE2::FullMatch(text, braces, &before, &choices, &after)) {
    return {text};
  }
  Patterns patterns;
  for (const std::string_view choice : split(choices, ',')) {
    patterns.push_back(fmt::format("{}{}{}", before, choice, after));
  }
  return patterns;
}

/// A name that macOS saved has its accents decomposed, and one that is typed has them composed.
std::set<std::string> spellings_of(const std::string& text) {
  std::set<std::string> spellings{text};
  for (const auto normalise : {utf8proc_NFC, utf8proc_NFD}) {
    const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> normal(
        normalise(reinterpret_cast<const utf8proc_uint8_t*>(text.c_str())), &std::free);
    if (normal) {
      spellings.emplace(reinterpret_cast<const char*>(normal.get()));
    }
  }
  return spellings;
}

void add_below(Patterns& patterns, const std::vector<fs::path>& folders, std::string_view rest) {
  for (const fs::path& folder : folders) {
    const fs::path pattern = fmt::format("{}/{}", sandbox::helper::literal_pattern(folder.native()), rest);
    patterns.push_back(pattern.lexically_normal());
  }
}

void add_from_top(Patterns& patterns, std::string_view rest, const RulePlaces& places) {
  add_below(patterns, {""}, rest);
  if (!places.mirror.empty()) {
    add_below(patterns, {places.mirror}, rest);
  }
}

bool matches_at_any_depth(std::string_view text, bool is_broad) {
  if (is_broad && text.ends_with("/**")) {
    text.remove_suffix(3);
  }
  const std::size_t slash = text.find('/');
  const bool is_one_name = slash == std::string_view::npos || slash + 1 == text.size();
  // `**/..` would cancel out, and no longer mean the folder above.
  return is_one_name && text.substr(0, slash) != "..";
}

void add_absolute(Patterns& patterns, std::string_view text, const RulePlaces& places, bool is_broad) {
  if (text.starts_with("//")) {
    add_from_top(patterns, text.substr(2), places);
  } else if (text == "~" || text.starts_with("~/")) {
    add_below(patterns, places.homes, text.substr(1));
    for (const fs::path& home : places.mirror.empty() ? std::vector<fs::path>() : places.homes) {
      add_below(patterns, {places.mirror / home.relative_path()}, text.substr(1));
    }
  } else if (text.starts_with('/')) {
    add_below(patterns, places.roots, text);
    // One slash means the top of a root. A path that spells a root out plainly means that root.
    const auto is_spelled_out = [&](const fs::path& root) {
      return is_within(text, root) || is_within(places.mirror.native() + std::string(text), root);
    };
    if (std::ranges::any_of(places.roots, is_spelled_out)) {
      add_from_top(patterns, text.substr(1), places);
    }
  } else {
    const bool has_dot = text.starts_with("./");
    text.remove_prefix(has_dot ? 2 : 0);
    const bool floats = (is_broad || !has_dot) && matches_at_any_depth(text, is_broad);
    const std::string relative = fmt::format("{}{}", floats ? "**/" : "", text);
    add_below(patterns, places.roots, relative);
    if (!places.cwd.empty()) {
      add_below(patterns, {places.cwd}, relative);
    }
  }
}

}  // namespace

std::vector<std::string> PathPattern::expand(const RulePlaces& places) const {
  Patterns patterns;
  for (const std::string& exception : exceptions) {
    add_absolute(patterns, exception, places, is_broad);
  }
  // `Edit(*.lock)` is not about git's own lock files, nor `Edit(docs/**)` about the branch docs/fix.
  if (access == PathAccess::write && is_broad && !text.contains(".git")) {
    add_below(patterns, places.roots, "**/.git");
  }
  for (std::string& pattern : patterns) {
    pattern.insert(0, "!");
  }
  for (const std::string& choice : without_braces(text)) {
    for (const std::string& spelling : spellings_of(choice)) {
      add_absolute(patterns, spelling, places, is_broad);
    }
  }
  return patterns;
}

}  // namespace engine::permissions
