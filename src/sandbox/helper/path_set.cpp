#include "sandbox/helper/path_set.hpp"

#include <algorithm>
#include <ranges>

#include <fnmatch.h>

namespace engine::sandbox::helper {
namespace {

using Names = std::vector<std::string>;

enum class Match { none, below, whole };

Names names_of(std::string_view path) {
  Names names;
  for (const auto name : std::views::split(path, '/')) {
    if (!name.empty()) {
      names.emplace_back(name.begin(), name.end());
    }
  }
  return names;
}

/// `whole` if the pattern matches the path or a folder above it, and `below` if it may match something in it.
Match match(const Names& pattern, const Names& path) {
  // `reached[i]` says that the first i parts of the pattern can match the names so far.
  std::vector<bool> reached(pattern.size() + 1);
  reached.front() = true;
  for (auto name = path.begin();; ++name) {
    for (std::size_t part = 0; part < pattern.size(); ++part) {
      reached[part + 1] = reached[part + 1] || (reached[part] && pattern[part] == "**");
    }
    if (reached.back()) {
      return Match::whole;
    }
    if (name == path.end()) {
      return std::ranges::count(reached, true) > 0 ? Match::below : Match::none;
    }
    for (std::size_t part = pattern.size(); part-- > 0;) {
      if (reached[part] && pattern[part] != "**") {
        reached[part] = false;
        reached[part + 1] = reached[part + 1] || fnmatch(pattern[part].c_str(), name->c_str(), 0) == 0;
      }
    }
  }
}

Match best_match(const std::vector<Names>& patterns, std::string_view path) {
  const Names names = names_of(path);
  Match best = Match::none;
  for (const Names& pattern : patterns) {
    best = std::max(best, match(pattern, names));
  }
  return best;
}

}  // namespace

PathSet::PathSet(const std::vector<std::string>& patterns) {
  for (const std::string_view text : patterns) {
    const bool is_exception = text.starts_with('!');
    Pattern pattern = names_of(text.substr(is_exception ? 1 : 0));
    // A folder is covered with all that it holds.
    while (!pattern.empty() && pattern.back() == "**") {
      pattern.pop_back();
    }
    (is_exception ? excluded_ : included_).push_back(std::move(pattern));
  }
}

bool PathSet::contains(std::string_view path) const {
  return best_match(included_, path) == Match::whole && best_match(excluded_, path) != Match::whole;
}

bool PathSet::may_hold_members(std::string_view folder) const {
  return best_match(included_, folder) != Match::none;
}

bool PathSet::may_end_with(const char* name) const {
  return std::ranges::any_of(included_, [&](const Pattern& pattern) {
    return pattern.empty() || fnmatch(pattern.back().c_str(), name, 0) == 0;
  });
}

std::string literal_pattern(std::string_view path) {
  std::string pattern;
  for (const char byte : path) {
    if (std::string_view("*?[]{}\\").contains(byte)) {
      pattern += '\\';
    }
    pattern += byte;
  }
  return pattern;
}

}  // namespace engine::sandbox::helper
