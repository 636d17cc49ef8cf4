#include "sandbox/helper/file_page.hpp"

#include <algorithm>
#include <array>

#include <unistd.h>

#include "sandbox/helper/system.hpp"
#include "sandbox/helper/text_encoding.hpp"

namespace engine::sandbox::helper {
namespace {

using namespace std::string_view_literals;

std::string_view image_type_of(std::string_view start) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> signatures{{
      {"\x89PNG\r\n\x1A\n", "image/png"},
      {"\xFF\xD8\xFF", "image/jpeg"},
      {"GIF87a", "image/gif"},
      {"GIF89a", "image/gif"},
  }};
  // Text may begin with the same letters.
  if (!start.contains('\0')) {
    return {};
  }
  for (const auto& [signature, type] : signatures) {
    if (start.starts_with(signature)) {
      return type;
    }
  }
  return start.starts_with("RIFF") && start.find("WEBP") == 8 ? "image/webp"sv : ""sv;
}

/// Whether it is a PDF, a zip archive, an old Office file, or text that is not read byte by byte.
bool needs_extractor(std::string_view start) {
  return start.starts_with("%PDF-") || start.starts_with("PK\x03\x04") ||
         start.starts_with("\xD0\xCF\x11\xE0") || !wide_encoding_of(start).empty();
}

void refuse_unless_text(const TargetFile& file, std::string_view start) {
  if (is_binary(start)) {
    die("binary_file: " + file.path() + " (" + std::to_string(file.size()) +
        " bytes) is not text, a document or a PNG, JPEG, GIF or WebP image; inspect it with bash");
  }
}

[[noreturn]] void die_past_end(const TargetFile& file, std::string_view what) {
  die("invalid_input: " + std::string(what) + " is past the end of " + file.path());
}

/// The position of the requested byte.
off_t find_start(const TargetFile& file, int descriptor, const PageRequest& request) {
  std::uint64_t line = 1;
  std::uint64_t bytes_left = request.byte;
  off_t position = 0;
  std::string chunk;
  std::string_view rest;
  lseek(descriptor, 0, SEEK_SET);
  while (line < request.line || bytes_left > 0) {
    if (rest.empty()) {
      chunk = read_from(descriptor, 1U << 18U);
      rest = chunk;
    }
    if (rest.empty()) {
      die_past_end(file, "the offset");
    }
    const std::size_t line_end = rest.find('\n');
    std::size_t step = line_end == std::string_view::npos ? rest.size() : line_end + 1;
    if (line < request.line) {
      line += line_end == std::string_view::npos ? 0 : 1;
    } else if (line_end < bytes_left) {
      die_past_end(file, "byte_offset, in line " + std::to_string(line) + ",");
    } else {
      step = std::min<std::uint64_t>(step, bytes_left);
      bytes_left -= step;
    }
    rest.remove_prefix(step);
    position += static_cast<off_t>(step);
  }
  return position;
}

struct Page {
  std::string_view text;
  /// Says how to go on. Empty at the end of the file.
  std::string note;
};

/// `text` is longer than a page unless the file ends with it.
Page cut_page(std::string_view text, const PageRequest& request) {
  const std::string_view window = text.substr(0, page_bytes);
  std::size_t end = 0;
  std::uint64_t lines = 0;
  for (std::size_t next = 0;
       lines < request.lines && (next = window.find('\n', end)) != std::string_view::npos; ++lines) {
    end = next + 1;
  }
  if (end == text.size() || (lines < request.lines && text.size() <= page_bytes)) {
    return {.text = text};
  }
  if (lines > 0) {
    return {text.substr(0, end), "Lines " + std::to_string(request.line) + " to " +
                                     std::to_string(request.line + lines - 1) +
                                     ". Continue with offset=" + std::to_string(request.line + lines) + "."};
  }
  end = page_bytes;
  while (end > page_bytes - 3 && (static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80U) {
    --end;
  }
  const std::string line = std::to_string(request.line);
  return {text.substr(0, end), "Line " + line + " is longer than a page. Continue with offset=" + line +
                                   " and byte_offset=" + std::to_string(request.byte + end) + "."};
}

}  // namespace

void print_page(const TargetFile& file, PageRequest request) {
  const int descriptor = file.open_to_read();
  const std::string start = read_from(descriptor, sniffed_bytes);
  if (const std::string_view type = image_type_of(start); !type.empty()) {
    if (file.size() > max_image_bytes) {
      die("too_large: " + file.path() + " is an image of over 20 MB; make a smaller copy with bash");
    }
    write_to(STDOUT_FILENO,
             std::string(type) + "\n" + start + read_from(descriptor, max_image_bytes - start.size()));
    return;
  }
  if (request.lines == 0 || needs_extractor(start)) {
    write_to(STDOUT_FILENO, "document\n");
    return;
  }
  refuse_unless_text(file, start);

  const off_t position = find_start(file, descriptor, request);
  lseek(descriptor, position, SEEK_SET);
  const std::string text = read_from(descriptor, page_bytes + 1);
  if (text.empty() && position > 0) {
    die_past_end(file, "the offset");
  }
  const Page page = cut_page(text, request);
  write_to(STDOUT_FILENO, "text/plain\n" + std::string(page.text));
  if (!page.note.empty()) {
    write_to(STDERR_FILENO, page.note + " The file has " + std::to_string(file.size()) + " bytes.");
  }
}

}  // namespace engine::sandbox::helper
