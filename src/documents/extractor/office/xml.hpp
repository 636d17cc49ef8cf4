#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace engine::documents::extractor {

/// Names have no namespace, which makes the strict and the transitional formats alike. An attribute that
/// names a relationship keeps the prefix `r:`.
struct Element {
  std::string name;
  std::vector<std::pair<std::string, std::string>> attributes;
  std::string text;
  std::vector<Element> children;

  // What is missing reads as empty.
  [[nodiscard]] std::string_view attribute(std::string_view wanted) const;
  [[nodiscard]] std::int32_t number(std::string_view wanted, std::int32_t otherwise = 0) const;
  [[nodiscard]] bool flag(std::string_view wanted) const;
  [[nodiscard]] const Element& child(std::string_view wanted) const;
  /// At any depth, but not inside one another.
  [[nodiscard]] std::vector<const Element*> find_all(std::string_view wanted) const;

  [[nodiscard]] bool exists() const { return !name.empty(); }
};

/// Gives the next bytes, or none at the end.
using ChunkReader = std::function<std::string_view()>;
using ElementVisitor = std::function<void(Element&)>;

/// Visits each outermost element that has one of the names, or the root if none is given. Only one such
/// element is in memory at a time. Of alternative content, only the first choice is kept.
void parse_xml(std::string_view part, const ChunkReader& read, const std::vector<std::string_view>& names,
               const ElementVisitor& visit);

}  // namespace engine::documents::extractor
