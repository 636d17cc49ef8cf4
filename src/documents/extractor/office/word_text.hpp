#pragma once

#include "documents/extractor/office/word_styles.hpp"

namespace engine::documents::extractor {

/// Where the author, or Word's last layout, began a new page.
inline constexpr char page_break = '\f';

/// Turns the paragraphs and tables of one part of a Word file into text like Markdown. Give them in order.
class WordText {
 public:
  WordText(Package& package, const std::string& part, WordStyles& styles);

  std::string text_of(const Element& element);
  /// The footnotes, endnotes and comments that were referred to since the last call, each on a line.
  std::string take_notes();
  [[nodiscard]] bool has_tracked_changes() const { return has_tracked_changes_; }

 private:
  struct NoteKind {
    /// By id.
    std::map<std::int32_t, std::string> texts;
    std::size_t count = 0;
  };

  std::string text_of_children(const Element& parent);
  std::string text_of_paragraph(const Element& paragraph);
  std::string text_of_run(const Element& run);
  std::string text_of_table(const Element& table);
  std::string text_of_drawing(const Element& drawing);
  std::string text_of_change(const Element& change);
  std::string refer_to_note(const std::string& kind, std::int32_t id);

  Package& package_;
  Relationships links_;
  WordStyles& styles_;
  std::map<std::string, NoteKind> note_kinds_;
  std::string notes_;
  bool has_tracked_changes_ = false;
  /// Notes cannot have notes of their own.
  bool is_in_note_ = false;
};

}  // namespace engine::documents::extractor
