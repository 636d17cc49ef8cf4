#include "documents/extractor/office/word_styles.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "documents/extractor/strings.hpp"

namespace engine::documents::extractor {
namespace {

/// Styles could be based on one another in a circle.
constexpr std::size_t max_bases = 20;
constexpr std::int64_t max_spelled_number = 3999;

std::string roman(std::int64_t number) {
  constexpr auto numerals = std::to_array<std::pair<int, std::string_view>>({{1000, "M"},
                                                                             {900, "CM"},
                                                                             {500, "D"},
                                                                             {400, "CD"},
                                                                             {100, "C"},
                                                                             {90, "XC"},
                                                                             {50, "L"},
                                                                             {40, "XL"},
                                                                             {10, "X"},
                                                                             {9, "IX"},
                                                                             {5, "V"},
                                                                             {4, "IV"},
                                                                             {1, "I"}});
  std::string text;
  for (const auto& [value, numeral] : numerals) {
    for (; number >= value; number -= value) {
      text += numeral;
    }
  }
  return text;
}

std::string spelled(std::int64_t number, std::string_view format) {
  const bool is_letter = format.ends_with("Letter");
  if (number < 1 || number > max_spelled_number || !(is_letter || format.ends_with("Roman"))) {
    return format == "none" ? "" : fmt::format("{:0{}}", number, format == "decimalZero" ? 2 : 1);
  }
  // After Z come AA and BB.
  const std::string letters(static_cast<std::size_t>((number + 25) / 26),
                            static_cast<char>('A' + (number - 1) % 26));
  const std::string text = is_letter ? letters : roman(number);
  return format.starts_with("lower") ? folded(text) : text;
}

const Element& at_level(const Element& parent, std::string_view name, std::size_t level) {
  const auto found = std::ranges::find_if(parent.children, [&](const Element& element) {
    return element.name == name && std::cmp_equal(element.number("ilvl"), level);
  });
  return found == parent.children.end() ? parent.child("") : *found;
}

}  // namespace

WordStyles::WordStyles(Package& package, const Relationships& links) {
  package.for_each(links.of_type("styles"), {"style"}, [&](Element& style) {
    std::string id(style.attribute("styleId"));
    styles_.emplace(std::move(id), std::move(style));
  });
  package.for_each(links.of_type("numbering"), {"num", "abstractNum"}, [&](Element& list) {
    const bool is_shared = list.name == "abstractNum";
    const std::int32_t id = list.number(is_shared ? "abstractNumId" : "numId");
    (is_shared ? shared_definitions_ : lists_).emplace(id, std::move(list));
  });
}

std::vector<const Element*> WordStyles::inherited(const Element& properties) const {
  std::vector<const Element*> chain{&properties};
  auto style = styles_.find(properties.child("pStyle").attribute("val"));
  while (style != styles_.end() && chain.size() <= max_bases) {
    chain.push_back(&style->second.child("pPr"));
    style = styles_.find(style->second.child("basedOn").attribute("val"));
  }
  return chain;
}

std::size_t WordStyles::heading_level(const Element& properties) const {
  for (const Element* source : inherited(properties)) {
    if (const Element& outline = source->child("outlineLvl"); outline.exists()) {
      const auto level = static_cast<std::size_t>(outline.number("val"));
      return level < levels ? level + 1 : 0;
    }
  }
  // The names of built-in styles are in English in every language's files.
  const auto style = styles_.find(properties.child("pStyle").attribute("val"));
  const std::string name = style == styles_.end() ? "" : folded(style->second.child("name").attribute("val"));
  const auto level = static_cast<std::size_t>(integer_in(replaced(name, "heading ", "")).value_or(0));
  return name.starts_with("heading ") && level <= levels ? level : 0;
}

const Element& WordStyles::shared_definition_of(const Element& list) const {
  const auto lookup = [](const std::map<std::int32_t, Element>& all,
                         const Element& reference) -> const Element& {
    const auto found = all.find(reference.number("val", -1));
    return found == all.end() ? reference.child("") : found->second;
  };
  const Element& shared = lookup(shared_definitions_, list.child("abstractNumId"));
  // A definition may only name a list style, whose own list has the levels.
  const auto style = styles_.find(shared.child("numStyleLink").attribute("val"));
  if (style == styles_.end()) {
    return shared;
  }
  const Element& linked = lookup(lists_, style->second.child("pPr").child("numPr").child("numId"));
  return lookup(shared_definitions_, linked.child("abstractNumId"));
}

const Element& WordStyles::definition_of(const Element& list, std::size_t level) const {
  const Element& own = at_level(list, "lvlOverride", level).child("lvl");
  return own.exists() ? own : at_level(shared_definition_of(list), "lvl", level);
}

std::string WordStyles::take_list_marker(const Element& properties) {
  const std::vector<const Element*> chain = inherited(properties);
  const auto setting = [&](std::string_view name) {
    const auto has_it = [&](const Element* source) { return source->child("numPr").child(name).exists(); };
    const auto source = std::ranges::find_if(chain, has_it);
    return source == chain.end() ? 0 : (*source)->child("numPr").child(name).number("val");
  };
  const auto found = lists_.find(setting("numId"));
  const auto level = static_cast<std::size_t>(setting("ilvl"));
  if (found == lists_.end() || level >= levels) {
    return "";
  }
  const Element& list = found->second;
  const Element& definition = definition_of(list, level);
  const auto start_of = [&](std::size_t index) {
    return definition_of(list, index).child("start").number("val");
  };

  Counts& counts = counts_[&shared_definition_of(list)];
  const Element& restart = at_level(list, "lvlOverride", level).child("startOverride");
  if (started_.emplace(&list, level).second && restart.exists()) {
    counts.at(level) = restart.number("val");
  } else {
    counts.at(level) = counts.at(level) ? *counts.at(level) + 1 : start_of(level);
  }
  std::fill(counts.begin() + level + 1, counts.end(), std::nullopt);

  std::string marker(definition.child("lvlText").attribute("val"));
  for (std::size_t index = 0; index <= level; ++index) {
    counts.at(index) = counts.at(index).value_or(start_of(index));
    const std::string_view format =
        definition.child("isLgl").exists() ? "" : definition_of(list, index).child("numFmt").attribute("val");
    marker = replaced(marker, fmt::format("%{}", index + 1), spelled(*counts.at(index), format));
  }
  if (definition.child("numFmt").attribute("val") == "bullet") {
    marker = "-";
  }
  return marker.empty() ? "" : fmt::format("{}{} ", std::string(level * 2, ' '), marker);
}

}  // namespace engine::documents::extractor
