#pragma once

#include <array>
#include <set>

#include "documents/extractor/office/package.hpp"

namespace engine::documents::extractor {

/// Works out what Word puts before a paragraph. A file holds no list's numbers, only the rules for counting.
class WordStyles {
 public:
  WordStyles(Package& package, const Relationships& links);

  // Both take a paragraph's `pPr`.
  /// From 1, or 0 for body text.
  [[nodiscard]] std::size_t heading_level(const Element& properties) const;
  /// Such as "  - " or "2.1. ". It counts the paragraph, so call it once for each, in order.
  std::string take_list_marker(const Element& properties);

 private:
  static constexpr std::size_t levels = 9;
  using Counts = std::array<std::optional<std::int64_t>, levels>;

  /// The paragraph's own properties, and then those of its style and of that style's bases.
  [[nodiscard]] std::vector<const Element*> inherited(const Element& properties) const;
  /// The `lvl` element in force.
  [[nodiscard]] const Element& definition_of(const Element& list, std::size_t level) const;
  [[nodiscard]] const Element& shared_definition_of(const Element& list) const;

  std::map<std::string, Element, std::less<>> styles_;
  std::map<std::int32_t, Element> lists_;
  std::map<std::int32_t, Element> shared_definitions_;
  /// Lists with the same shared definition count on from one another.
  std::map<const Element*, Counts> counts_;
  std::set<std::pair<const Element*, std::size_t>> started_;
};

}  // namespace engine::documents::extractor
