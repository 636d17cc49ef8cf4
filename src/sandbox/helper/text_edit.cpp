#include "sandbox/helper/text_edit.hpp"

#include <algorithm>
#include <cstring>

#include "sandbox/helper/nearest_match.hpp"
#include "sandbox/helper/text_encoding.hpp"

namespace engine::sandbox::helper {
namespace {

constexpr std::string_view bom = "\uFEFF";
constexpr std::size_t style_sample_bytes = 1U << 16U;

bool is_crlf_at(std::string_view text, std::size_t at) {
  return text[at] == '\r' && at + 1 < text.size() && text[at + 1] == '\n';
}

std::string with_lf(std::string_view text) {
  std::string converted;
  converted.reserve(text.size());
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!is_crlf_at(text, at)) {
      converted += text[at];
    }
  }
  return converted;
}

std::string with_crlf(std::string_view text) {
  std::string converted;
  for (const char byte : with_lf(text)) {
    if (byte == '\n') {
      converted += '\r';
    }
    converted += byte;
  }
  return converted;
}

/// Unlike std::string::find, memmem takes linear time on repetitive text.
std::size_t find_from(std::string_view text, std::string_view wanted, std::size_t from) {
  const void* found = memmem(text.data() + from, text.size() - from, wanted.data(), wanted.size());
  return found == nullptr ? std::string_view::npos
                          : static_cast<std::size_t>(static_cast<const char*>(found) - text.data());
}

std::size_t line_at(std::string_view text, std::size_t position) {
  return static_cast<std::size_t>(std::ranges::count(text.substr(0, position), '\n')) + 1;
}

/// Walks through a text by distances that count a CRLF as one byte.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : text_(text), line_end_(text.find('\n')) {}

  std::string_view take(std::size_t count) {
    const std::size_t start = at_;
    for (; count > 0; --count) {
      at_ += is_crlf_at(text_, at_) ? 2 : 1;
    }
    return text_.substr(start, at_ - start);
  }
  [[nodiscard]] std::string_view rest() const { return text_.substr(at_); }

  /// A last line without an end goes by the one before it.
  bool is_on_crlf_line() {
    if (line_end_ < at_ && !on_last_line_) {
      const std::size_t next = text_.find('\n', at_);
      on_last_line_ = next == std::string_view::npos;
      line_end_ = on_last_line_ ? text_.rfind('\n') : next;
    }
    return line_end_ != std::string_view::npos && line_end_ > 0 && text_[line_end_ - 1] == '\r';
  }

 private:
  std::string_view text_;
  std::size_t at_ = 0;
  std::size_t line_end_;
  bool on_last_line_ = false;
};

/// Text copied from a page may begin with the file's BOM, or stop between a CR and its LF.
Edit without_edges(Edit edit, std::string_view content) {
  const auto drop = [&](std::string_view edge, bool at_start) {
    for (std::string_view* text : {&edit.old_text, &edit.new_text}) {
      if (at_start ? text->starts_with(edge) : text->ends_with(edge)) {
        *text = text->substr(at_start ? edge.size() : 0, text->size() - edge.size());
      }
    }
  };
  if (content.starts_with(bom) && edit.old_text.starts_with(bom) && edit.old_text != bom) {
    drop(bom, true);
  }
  if (edit.old_text.ends_with('\r') && edit.old_text.size() > 1 && content.contains("\r\n")) {
    drop("\r", false);
  }
  return edit;
}

/// In Shift JIS, GBK and Big5, the second byte of a character can look like a letter or a backslash.
bool may_start_inside_character(std::string_view text, std::size_t match) {
  return match > 0 && text.substr(0, match) != bom && !is_ascii(text.substr(match - 1, 1)) &&
         text[match] >= '@';
}

std::string why_no_match(std::string_view text, std::string_view old_text, bool may_quote) {
  if (old_text.contains("\uFFFD")) {
    return "no_match: old_text holds U+FFFD, which stands for bytes that are not UTF-8; match the text "
           "beside them";
  }
  if (const auto nearest = may_quote ? describe_nearest_match(text, old_text) : std::nullopt) {
    return "no_match: old_text is not in the file. " + *nearest;
  }
  return "no_match: old_text is not in the file; read the file again and copy the text exactly, white space "
         "included";
}

}  // namespace

std::expected<Edited, std::string> edit_text(std::string_view content, Edit edit) {
  edit = without_edges(edit, content);
  if (auto conflict = encoding_conflict(content, edit.new_text)) {
    return std::unexpected(std::move(*conflict));
  }
  if (is_binary(content)) {
    return std::unexpected(
        "binary_file: the file is binary, or in an encoding such as UTF-16; change it with bash");
  }
  const std::string text = with_lf(content);
  const std::string wanted = with_lf(edit.old_text);
  const std::size_t first = find_from(text, wanted, 0);
  if (first == std::string_view::npos) {
    return std::unexpected(why_no_match(text, wanted, edit.may_quote));
  }
  Edited edited{.first_line = line_at(text, first)};
  if (const std::size_t second = find_from(text, wanted, first + 1);
      second != std::string_view::npos && !edit.replace_all) {
    return std::unexpected("ambiguous_match: old_text occurs more than once, first at lines " +
                           std::to_string(edited.first_line) + " and " +
                           std::to_string(line_at(text, second)) +
                           "; add surrounding text, or set replace_all");
  }

  const std::string new_with_crlf = with_crlf(edit.new_text);
  const bool is_utf8 = !first_invalid_byte(content);
  Cursor cursor(content);
  std::size_t done = 0;
  for (std::size_t match = first; match != std::string_view::npos; match = find_from(text, wanted, done)) {
    if (!is_utf8 && may_start_inside_character(text, match)) {
      return std::unexpected("wrong_encoding: the file is not UTF-8, and in its encoding the match at line " +
                             std::to_string(line_at(text, match)) +
                             " may begin inside a character; use bash and iconv");
    }
    edited.content += cursor.take(match - done);
    edited.content += cursor.is_on_crlf_line() ? new_with_crlf : edit.new_text;
    cursor.take(wanted.size());
    done = match + wanted.size();
    ++edited.replacements;
    if (edited.content.size() > max_edited_bytes) {
      return std::unexpected("too_large: the edited file would be over 64 MiB");
    }
  }
  edited.content += cursor.rest();
  return edited;
}

std::string in_style_of(std::string_view sample, std::string content) {
  sample = sample.substr(0, style_sample_bytes);
  const std::size_t line_ends = line_at(sample, std::string_view::npos) - 1;
  const std::size_t crlf_ends = sample.size() - with_lf(sample).size();
  if (crlf_ends * 2 > line_ends && !content.contains("\r\n")) {
    content = with_crlf(content);
  }
  if (sample.starts_with(bom) && !content.starts_with(bom)) {
    content.insert(0, bom);
  }
  return content;
}

}  // namespace engine::sandbox::helper
