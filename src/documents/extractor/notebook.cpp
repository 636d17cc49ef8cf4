#include <algorithm>

#include <boost/json.hpp>
#include <fmt/format.h>
#include <re2/re2.h>

#include "documents/extractor/document.hpp"
#include "documents/extractor/strings.hpp"

namespace engine::documents::extractor {
namespace {

namespace json = boost::json;

constexpr std::size_t max_depth = 256;

/// Null if there is none.
const json::value& member(const json::value& parent, std::string_view name) {
  static const json::value none;
  const json::value* found = parent.is_object() ? parent.get_object().if_contains(name) : nullptr;
  return found != nullptr ? *found : none;
}

const json::array& items_of(const json::value& list) {
  static const json::array none;
  return list.is_array() ? list.get_array() : none;
}

/// The format allows a string, or a list of strings to be joined.
std::string text_of(const json::value& value) {
  std::string text(value.is_string() ? std::string_view(value.get_string()) : "");
  for (const json::value& line : items_of(value)) {
    text += text_of(line);
  }
  return text;
}

/// Without colour codes, the earlier states of progress bars, and the data of inline pictures.
std::string readable(std::string text) {
  static const RE2 colour(R"(\x1B\[[0-9;?]*[A-Za-z])");
  static const RE2 redrawn(R"((?m)^[^\n]*\r([^\r\n]))");
  static const RE2 inline_data(R"(;base64,[A-Za-z0-9+/=]{100,})");
  RE2::GlobalReplace(&text, colour, "");
  RE2::GlobalReplace(&text, redrawn, R"(\1)");
  RE2::GlobalReplace(&text, inline_data, ";base64,...");
  text.erase(text.find_last_not_of("\r\n") + 1);
  return text;
}

std::string describe_data(const json::value& data, const Selection& selection, Document& document) {
  for (const char* type : {"image/png", "image/jpeg"}) {
    if (std::string picture = text_of(member(data, type)); !picture.empty()) {
      if (selection.wants_pictures) {
        document.pictures.push_back({type, std::move(picture), true});
      }
      document.has_unshown_pictures = !selection.wants_pictures;
      return fmt::format("(a picture, {}) {}", type, text_of(member(data, "text/plain")));
    }
  }
  std::string plain = text_of(member(data, "text/plain"));
  // For these objects the plain text is only the name of a class.
  const bool is_placeholder = plain.empty() || plain.starts_with("<IPython.core.display.");
  for (const char* type : {"text/markdown", "text/latex", "text/html"}) {
    if (std::string rich = text_of(member(data, type)); is_placeholder && !rich.empty()) {
      return rich;
    }
  }
  if (plain.empty() && data.is_object() && !data.get_object().empty()) {
    return fmt::format("({}, which is not shown)", std::string_view(data.get_object().begin()->key()));
  }
  return plain;
}

std::string describe_output(const json::value& output, const Selection& selection, Document& document) {
  const std::string type = text_of(member(output, "output_type"));
  if (type == "stream") {
    return fmt::format("[{}]\n{}", text_of(member(output, "name")), text_of(member(output, "text")));
  }
  if (type != "error") {
    return "[output]\n" + describe_data(member(output, "data"), selection, document);
  }
  std::string text =
      fmt::format("[error] {}: {}", text_of(member(output, "ename")), text_of(member(output, "evalue")));
  for (const json::value& line : items_of(member(output, "traceback"))) {
    append(text, "\n", text_of(line));
  }
  return text;
}

}  // namespace

Document read_notebook(std::string_view text, const Selection& selection) {
  json::parse_options options;
  options.max_depth = max_depth;
  boost::system::error_code error;
  json::parser parser({}, options);
  const std::size_t parsed = parser.write(text.data(), text.size(), error);
  if (error) {
    refuse("unreadable", fmt::format("the notebook is not valid JSON: {} in line {}", error.message(),
                                     std::ranges::count(text.substr(0, parsed), '\n') + 1));
  }
  const json::value notebook = parser.release();
  if (!member(notebook, "cells").is_array()) {
    refuse("unreadable",
           "the notebook has no list of `cells`, so it is not in format 4. Save it again in Jupyter");
  }
  const json::array& cells = items_of(member(notebook, "cells"));
  Document document{.summary = fmt::format("A notebook of {}.", counted(cells.size(), "cell")),
                    .page_count = cells.size()};
  for (const std::size_t number : selection.page_numbers(cells.size(), "cell")) {
    const json::value& cell = cells[number - 1];
    std::string content = readable(text_of(member(cell, "source")));
    for (const json::value& output : items_of(member(cell, "outputs"))) {
      append(content, "\n", readable(describe_output(output, selection, document)));
    }
    document.pages.push_back({fmt::format("Cell {} ({})", number, text_of(member(cell, "cell_type"))),
                              content.empty() ? content : content + "\n"});
  }
  if (document.pictures.size() > max_pictures) {
    document.pictures.resize(max_pictures);
    document.summary += fmt::format(" Only the first {} pictures are shown.", max_pictures);
  }
  return document;
}

}  // namespace engine::documents::extractor
