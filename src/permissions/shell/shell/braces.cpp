#include "permissions/shell/shell/braces.hpp"

#include "base/regex.hpp"
#include "base/text.hpp"

namespace engine::permissions::shell {
namespace {

using Texts = std::vector<std::string>;

constexpr int max_spelled_range = 8;
constexpr std::size_t work_per_word = 64;

Texts range_of(std::string_view inner) {
  static const RE2 numbers(R"((-?\d+)\.\.(-?\d+)(\.\.-?\d+)?)");
  static const RE2 letters(R"([a-zA-Z]\.\.[a-zA-Z](?:\.\.-?\d+)?)");
  Texts items;
  std::string first;
  std::string last;
  std::string step;
  if (RE2::FullMatch(for_re2(inner), letters)) {
    for (char letter = std::min(inner[0], inner[3]); letter <= std::max(inner[0], inner[3]); ++letter) {
      items.emplace_back(1, letter);
    }
  } else if (RE2::FullMatch(for_re2(inner), numbers, &first, &last, &step)) {
    const bool is_short = first.size() == 1 && last.size() == 1 && step.empty() && first <= last &&
                          last[0] - first[0] < max_spelled_range;
    if (!is_short) {
      return {std::string{any_number}};
    }
    for (char digit = first[0]; digit <= last[0]; ++digit) {
      items.emplace_back(1, digit);
    }
  }
  return items;
}

struct Group {
  std::string_view before;
  Texts items;
  std::string_view after;
};

/// The first innermost list or range of `word`. Without one, there are no items.
Group first_group(std::string_view word) {
  std::size_t open = std::string_view::npos;
  for (std::size_t index = 0; index < word.size(); ++index) {
    if (word[index] == '{') {
      open = index;
    } else if (word[index] == '}' && open != std::string_view::npos) {
      const std::string_view inner = word.substr(open + 1, index - open - 1);
      const auto listed = split(inner, ',');
      Texts items = listed.size() > 1 ? Texts(listed.begin(), listed.end()) : range_of(inner);
      if (!items.empty()) {
        return {.before = word.substr(0, open), .items = std::move(items), .after = word.substr(index + 1)};
      }
      open = std::string_view::npos;
    }
  }
  return {};
}

}  // namespace

std::vector<std::string> expand_braces(std::string_view word, Review& review) {
  Texts done;
  Texts pending{std::string(word)};
  while (!pending.empty()) {
    std::string next = std::move(pending.back());
    pending.pop_back();
    const Group group = first_group(next);
    if (!review.spend((group.items.size() + 1) * (next.size() + work_per_word))) {
      break;
    }
    for (auto item = group.items.rbegin(); item != group.items.rend(); ++item) {
      pending.push_back(std::string(group.before).append(*item).append(group.after));
    }
    if (group.items.empty()) {
      done.push_back(std::move(next));
    }
  }
  return done;
}

}  // namespace engine::permissions::shell
