#include "documents/extractor/formats.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <re2/re2.h>
#include <sys/stat.h>
#include <unistd.h>

#include "documents/extractor/strings.hpp"
#include "sandbox/helper/system.hpp"
#include "sandbox/helper/text_encoding.hpp"

namespace engine::documents::extractor {
namespace {

using namespace std::string_view_literals;
using sandbox::helper::read_from;

/// Readers of PDF accept so many other bytes before its header.
constexpr std::size_t max_pdf_preamble = 1024;

/// What a file's name or media type says that it is.
class Claim {
 public:
  Claim(std::string_view name, std::string_view media_type)
      : extension_(folded(name.substr(std::min(name.rfind('.'), name.size())))), type_(folded(media_type)) {}

  [[nodiscard]] bool is_pdf() const { return extension_ == ".pdf" || type_.starts_with("application/pdf"); }
  [[nodiscard]] bool is_office() const {
    return RE2::FullMatch(extension_, R"(\.(doc|xls|ppt)[xm])") || type_.contains("officedocument");
  }
  [[nodiscard]] bool is_notebook() const { return extension_ == ".ipynb" || type_.contains("ipynb"); }
  [[nodiscard]] bool is_csv_file() const { return extension_ == ".csv" || extension_ == ".tsv"; }
  /// Browsers on Windows give a CSV file the type of Excel.
  [[nodiscard]] bool is_csv_attachment() const {
    return RE2::PartialMatch(type_, R"(csv|-separated-values|vnd\.ms-excel)");
  }
  [[nodiscard]] std::string charset() const {
    std::string name;
    RE2::PartialMatch(type_, R"(charset ?= ?"?([\w.:-]+))", &name);
    return name;
  }

 private:
  std::string extension_;
  std::string type_;
};

void refuse_if_given(std::string_view parameter, bool is_given, std::string_view format) {
  if (is_given) {
    refuse("invalid_input", fmt::format("`{}` does not apply to {}", parameter, format));
  }
}

/// Office keeps both its old formats and encrypted files in this container, whose names are in UTF-16.
[[noreturn]] void refuse_compound_file(std::string_view bytes) {
  if (bytes.contains("E\0n\0c\0r\0y\0p\0t\0e\0d\0P\0a\0c\0k\0a\0g\0e\0"sv)) {
    refuse("unsupported_type", "the document is encrypted, and needs a password. Save a copy without one");
  }
  refuse("unsupported_type",
         "the file is in an old Office format, such as .doc, .xls or .ppt. Save it as .docx, .xlsx, .pptx or "
         "PDF");
}

Document read_text(std::string_view bytes, const Claim& claim, const Selection& selection) {
  const std::string_view wide = sandbox::helper::wide_encoding_of(bytes);
  if (wide.empty() && claim.charset().empty() && sandbox::helper::is_binary(bytes)) {
    refuse("unsupported_type",
           "the file is not a PDF or an Office document, and has NUL bytes, so it is not text either. UTF-16 "
           "needs a byte order mark");
  }
  std::string text = decode(bytes, claim.charset());
  if (claim.is_notebook()) {
    return read_notebook(text, selection);
  }
  refuse_if_given("pages", !selection.pages.empty() && selection.pages != "1", "text, which has no pages");
  // A file in the workspace is otherwise shown as it is stored, so that it can be edited.
  const bool wants_cells = !selection.cells.empty() || !selection.sheet.empty();
  if (claim.is_csv_attachment() || (claim.is_csv_file() && wants_cells)) {
    return read_csv(text, selection);
  }
  return {.summary = wide.empty() ? "A text file." : fmt::format("The file is {} text.", wide),
          .pages = {{.text = std::move(text)}},
          .page_count = 1};
}

Document read_by_content(const Claim& claim, const Selection& selection) {
  struct stat facts{};
  if (fstat(STDIN_FILENO, &facts) == 0 && static_cast<std::size_t>(facts.st_size) > max_file_bytes) {
    refuse("too_large", "the document is over 200 MiB");
  }
  std::string bytes = read_from(STDIN_FILENO, max_pdf_preamble);
  if (bytes.empty()) {
    refuse("unreadable", "the file is empty");
  }
  if (bytes.starts_with("%PDF-") || (claim.is_pdf() && bytes.contains("%PDF-"))) {
    return read_pdf(selection);
  }
  bytes += read_from(STDIN_FILENO, max_file_bytes);
  if (bytes.starts_with("PK\x03\x04")) {
    return read_office_file(bytes, selection);
  }
  if (bytes.starts_with("\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1")) {
    refuse_compound_file(bytes);
  }
  if (claim.is_pdf() || claim.is_office()) {
    refuse("unreadable", fmt::format("the file is broken or misnamed: it does not begin as {} does",
                                     claim.is_pdf() ? "a PDF" : "an Office document"));
  }
  return read_text(bytes, claim, selection);
}

}  // namespace

Document read_document(std::string_view name, std::string_view media_type, const Selection& selection) {
  Document document = read_by_content(Claim(name, media_type), selection);
  refuse_if_given("sheet", !selection.sheet.empty() && !document.is_table, "this file, which has no sheets");
  refuse_if_given("cells", !selection.cells.empty() && !document.is_table,
                  "this file; use `pages` or `offset`");
  if (selection.wants_pictures && document.pictures.empty()) {
    document.summary += " There is no picture to show.";
  }
  return document;
}

}  // namespace engine::documents::extractor
