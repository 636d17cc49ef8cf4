#pragma once

#include <map>

#include "documents/extractor/document.hpp"
#include "documents/extractor/office/xml.hpp"

struct zip;

namespace engine::documents::extractor {

/// The links from one part to others, and to the web.
class Relationships {
 public:
  Relationships(const Element& list, const std::string& part);

  /// Empty if there is none.
  [[nodiscard]] std::string target(std::string_view id) const;
  /// `type` is the last word of its address, such as "styles".
  [[nodiscard]] std::vector<std::string> all_of_type(std::string_view type) const;
  [[nodiscard]] std::string of_type(std::string_view type) const;

 private:
  std::map<std::string, std::string, std::less<>> targets_;
  std::multimap<std::string, std::string, std::less<>> by_type_;
};

/// A zip archive of XML parts, as in ECMA-376 part 2. The bytes must outlive it.
class Package {
 public:
  explicit Package(std::string_view bytes);
  Package(const Package&) = delete;
  Package& operator=(const Package&) = delete;
  ~Package();

  [[nodiscard]] bool has(const std::string& part) const;
  /// See parse_xml. An empty name reads as an empty part, and a part that is missing is a fault.
  void for_each(const std::string& part, const std::vector<std::string_view>& names,
                const ElementVisitor& visit);
  Element root_of(const std::string& part);
  /// An empty name gives those of the package itself.
  Relationships relationships_of(const std::string& part);

 private:
  zip* archive_ = nullptr;
  std::uint64_t unpacked_bytes_ = 0;
};

// Each takes the name of the main part.
Document read_word(Package& package, const std::string& part, const Selection& selection);
Document read_workbook(Package& package, const std::string& part, const Selection& selection);
Document read_slides(Package& package, const std::string& part, const Selection& selection);

}  // namespace engine::documents::extractor
