#include <fmt/format.h>

#include "documents/extractor/office/drawing.hpp"
#include "documents/extractor/office/package.hpp"
#include "documents/extractor/strings.hpp"

namespace engine::documents::extractor {
namespace {

/// A notes page also repeats the slide's number, date and footer.
std::string speaker_notes(Package& package, const Relationships& links) {
  Element notes;
  package.for_each(links.of_type("notesSlide"), {"sp"}, [&](Element& shape) {
    const std::string_view role = shape.child("nvSpPr").child("nvPr").child("ph").attribute("type");
    if (role.empty() || role == "body") {
      notes.children.push_back(std::move(shape));
    }
  });
  const std::string text = text_of_shapes(package, links, notes);
  return text.empty() ? "" : "Speaker notes: " + text;
}

std::string comments(Package& package, const Relationships& links) {
  std::string text;
  package.for_each(links.of_type("comments"), {"cm"}, [&](const Element& comment) {
    // Older files have plain text, and newer ones have runs.
    std::string said = comment.child("text").text;
    for (const Element* run : comment.find_all("t")) {
      append(said, " ", run->text);
    }
    append(text, "\n", "Comment: " + on_one_line(said));
  });
  return text;
}

Page read_slide(Package& package, const std::string& part, std::size_t number) {
  const Element slide = package.root_of(part);
  const Relationships links = package.relationships_of(part);
  std::string text = text_of_shapes(package, links, slide.child("cSld"));
  append(text, "\n", speaker_notes(package, links));
  append(text, "\n", comments(package, links));
  const bool is_hidden = !slide.attribute("show").empty() && !slide.flag("show");
  return {fmt::format("Slide {}{}", number, is_hidden ? " (hidden)" : ""), text.empty() ? text : text + "\n"};
}

}  // namespace

Document read_slides(Package& package, const std::string& part, const Selection& selection) {
  const Element root = package.root_of(part);
  const Relationships links = package.relationships_of(part);
  // This list gives the order. The parts' names need not follow it.
  const std::vector<Element>& slides = root.child("sldIdLst").children;
  Document document{
      .summary = fmt::format("A PowerPoint presentation of {}.", counted(slides.size(), "slide")),
      .page_count = slides.size()};
  for (const std::size_t number : selection.page_numbers(slides.size(), "slide")) {
    document.pages.push_back(read_slide(package, links.target(slides[number - 1].attribute("r:id")), number));
  }
  return document;
}

}  // namespace engine::documents::extractor
