#include "documents/extractor/office/xml.hpp"

#include <algorithm>
#include <memory>

#include <expat.h>
#include <fmt/format.h>

#include "documents/extractor/document.hpp"
#include "documents/extractor/strings.hpp"

namespace engine::documents::extractor {
namespace {

constexpr std::size_t max_depth = 256;
constexpr char namespace_end = ' ';

std::string_view local_name(std::string_view name) {
  return name.substr(name.rfind(namespace_end) + 1);
}

/// Receives expat's callbacks.
struct TreeBuilder {
  void start(std::string_view name, const char** attributes) {
    if (++depth > max_depth) {
      refuse("too_large", fmt::format("the document's XML is nested more than {} deep", max_depth));
    }
    if (skipped_depth == 0 && name == "Fallback") {
      skipped_depth = depth;
    }
    if (skipped_depth > 0 || (open.empty() && !names.empty() && std::ranges::count(names, name) == 0)) {
      return;
    }
    Element& element = open.emplace_back(std::string(name));
    for (; *attributes != nullptr; attributes += 2) {
      const std::string_view full_name = attributes[0];
      const std::string prefix = full_name.contains("/relationships ") ? "r:" : "";
      element.attributes.emplace_back(prefix + std::string(local_name(full_name)), attributes[1]);
    }
  }

  void end() {
    if (skipped_depth == 0 && !open.empty()) {
      Element element = std::move(open.back());
      open.pop_back();
      if (open.empty()) {
        visit(element);
      } else {
        open.back().children.push_back(std::move(element));
      }
    }
    if (depth-- == skipped_depth) {
      skipped_depth = 0;
    }
  }

  void add_text(std::string_view text) {
    if (skipped_depth == 0 && !open.empty()) {
      open.back().text += text;
    }
  }

  const std::vector<std::string_view>& names;
  const ElementVisitor& visit;
  std::vector<Element> open;
  std::size_t depth = 0;
  std::size_t skipped_depth = 0;
};

TreeBuilder& builder_of(void* data) {
  return *static_cast<TreeBuilder*>(data);
}

}  // namespace

std::string_view Element::attribute(std::string_view wanted) const {
  const auto found = std::ranges::find(attributes, wanted, &decltype(attributes)::value_type::first);
  return found == attributes.end() ? std::string_view() : found->second;
}

std::int32_t Element::number(std::string_view wanted, std::int32_t otherwise) const {
  // The margin lets callers count on from it.
  constexpr std::int64_t bound = INT32_MAX / 2;
  return static_cast<std::int32_t>(
      std::clamp(integer_in(attribute(wanted)).value_or(otherwise), -bound, bound));
}

bool Element::flag(std::string_view wanted) const {
  const std::string_view value = attribute(wanted);
  return value == "1" || value == "true" || value == "on";
}

const Element& Element::child(std::string_view wanted) const {
  static const Element none;
  const auto found = std::ranges::find(children, wanted, &Element::name);
  return found == children.end() ? none : *found;
}

std::vector<const Element*> Element::find_all(std::string_view wanted) const {
  std::vector<const Element*> found;
  for (const Element& element : children) {
    if (element.name == wanted) {
      found.push_back(&element);
    } else {
      std::ranges::copy(element.find_all(wanted), std::back_inserter(found));
    }
  }
  return found;
}

void parse_xml(std::string_view part, const ChunkReader& read, const std::vector<std::string_view>& names,
               const ElementVisitor& visit) {
  TreeBuilder builder{names, visit};
  XML_Parser parser = XML_ParserCreateNS(nullptr, namespace_end);
  const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> owner(parser, XML_ParserFree);
  XML_SetUserData(parser, &builder);
  XML_SetElementHandler(
      parser,
      [](void* data, const char* name, const char** attributes) {
        builder_of(data).start(local_name(name), attributes);
      },
      [](void* data, const char* /*name*/) { builder_of(data).end(); });
  XML_SetCharacterDataHandler(parser, [](void* data, const char* text, int size) {
    builder_of(data).add_text({text, static_cast<std::size_t>(size)});
  });
  // A DTD could define entities that expand without end.
  XML_SetStartDoctypeDeclHandler(parser, [](auto... /*declaration*/) {
    refuse("unreadable", "the document is broken: its XML has a DTD, which the format forbids");
  });
  for (bool is_last = false; !is_last;) {
    const std::string_view chunk = read();
    is_last = chunk.empty();
    if (XML_Parse(parser, chunk.begin(), static_cast<int>(chunk.size()), is_last ? 1 : 0) != XML_STATUS_OK) {
      refuse("unreadable", fmt::format("the document is broken: in {}, {}", part,
                                       XML_ErrorString(XML_GetErrorCode(parser))));
    }
  }
}

}  // namespace engine::documents::extractor
