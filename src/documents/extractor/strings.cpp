#include "documents/extractor/strings.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <memory>

#include <fmt/format.h>
#include <iconv.h>
#include <utf8proc.h>

#include "documents/extractor/document.hpp"
#include "sandbox/helper/text_encoding.hpp"

namespace engine::documents::extractor {
namespace {

constexpr std::string_view white_space = " \t\r\n\f";
constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";

[[noreturn]] void refuse_encoding(std::string_view charset, std::string_view decoded) {
  refuse("wrong_encoding",
         fmt::format("line {} is not {}. Save the file as UTF-8, or attach it with its encoding in the media "
                     "type, as in `text/csv; charset=windows-1252`",
                     std::ranges::count(decoded, '\n') + 1, charset));
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(white_space), text.size()));
  return text.substr(0, text.find_last_not_of(white_space) + 1);
}

std::vector<std::string_view> pieces_of(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    pieces.push_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(pieces.back().size() + 1, text.size()));
  }
  return pieces;
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(from)) != npos; text.remove_prefix(at + from.size())) {
    result.append(text.substr(0, at)).append(to);
  }
  return result.append(text);
}

void append(std::string& text, std::string_view separator, std::string_view piece) {
  if (!text.empty() && !piece.empty()) {
    text += separator;
  }
  text += piece;
  check_text_size(text.size());
}

std::optional<std::int64_t> integer_in(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string folded(std::string_view text) {
  utf8proc_uint8_t* mapped = nullptr;
  const auto options = static_cast<utf8proc_option_t>(UTF8PROC_COMPAT | UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD |
                                                      UTF8PROC_IGNORE | UTF8PROC_LUMP | UTF8PROC_STRIPCC);
  const auto size = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                                 &mapped, options);
  if (size >= 0) {
    text = {reinterpret_cast<const char*>(mapped), static_cast<std::size_t>(size)};
  }
  std::string result;
  for (const std::string_view word : pieces_of(text, ' ')) {
    append(result, " ", word);
  }
  std::free(mapped);
  return result;
}

std::string utf8_of(std::int32_t code_point) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  const auto size =
      utf8proc_encode_char(utf8proc_codepoint_valid(code_point) ? code_point : 0xFFFD, bytes.data());
  return {bytes.begin(), bytes.begin() + size};
}

std::string decode(std::string_view bytes, std::string charset) {
  if (const std::string_view wide = sandbox::helper::wide_encoding_of(bytes); !wide.empty()) {
    charset = wide;
  } else if (charset.empty() || bytes.starts_with(utf8_mark)) {
    charset = "UTF-8";
  }
  iconv_t converter = iconv_open("UTF-8", charset.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    refuse("wrong_encoding", fmt::format("the charset \"{}\" is unknown", charset));
  }
  const std::unique_ptr<void, decltype(&iconv_close)> owner(converter, iconv_close);
  std::string text;
  std::array<char, 1U << 16U> buffer{};
  char* input = const_cast<char*>(bytes.data());
  for (std::size_t left = bytes.size(); left > 0;) {
    char* output = buffer.data();
    std::size_t room = buffer.size();
    const bool failed = iconv(converter, &input, &left, &output, &room) == npos && errno != E2BIG;
    text.append(buffer.data(), output);
    if (failed) {
      refuse_encoding(charset, text);
    }
  }
  return text.starts_with(utf8_mark) ? text.substr(utf8_mark.size()) : text;
}

}  // namespace engine::documents::extractor
