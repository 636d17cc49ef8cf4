#include "builtins/web/charset.hpp"

#include <array>
#include <cerrno>
#include <map>
#include <memory>

#include <fmt/format.h>
#include <iconv.h>

#include "base/regex.hpp"
#include "base/text.hpp"

namespace engine::builtins {
namespace {

constexpr std::size_t max_declaration_offset = 4096;

std::string declared_charset(std::string_view bytes, std::string_view content_type) {
  static const RE2 in_header(R"((?i)charset\s*=\s*["']?([\w.:-]+))", RE2::Latin1);
  static const RE2 in_markup(R"((?i)(?:<meta\s[^>]*charset|^<\?xml\s[^>]*encoding)\s*=\s*["']?([\w.:-]+))",
                             RE2::Latin1);
  if (bytes.starts_with("\xEF\xBB\xBF")) {
    return "utf-8";
  }
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    return "utf-16";
  }
  const std::string type = ascii_lower(content_type);
  const bool is_markup = type.contains("html") || type.contains("xml");
  std::string label;
  const bool declared =
      RE2::PartialMatch(type, in_header, &label) ||
      (is_markup && RE2::PartialMatch(for_re2(bytes.substr(0, max_declaration_offset)), in_markup, &label));
  return declared ? ascii_lower(label) : "utf-8";
}

/// On the web these labels stand for supersets, as the WHATWG Encoding Standard lays down.
std::string iconv_name(const std::string& label) {
  static const std::map<std::string, std::string> supersets{
      {"iso-8859-1", "CP1252"}, {"latin1", "CP1252"}, {"us-ascii", "CP1252"},      {"iso-8859-9", "CP1254"},
      {"gb2312", "GB18030"},    {"gbk", "GB18030"},   {"shift_jis", "CP932"},      {"x-sjis", "CP932"},
      {"euc-kr", "CP949"},      {"tis-620", "CP874"}, {"ks_c_5601-1987", "CP949"}, {"big5", "BIG5-HKSCS"}};
  const auto found = supersets.find(label);
  return found != supersets.end() ? found->second : label;
}

std::string convert(iconv_t converter, std::string_view bytes) {
  std::string text;
  std::array<char, 16384> buffer{};
  char* input = const_cast<char*>(bytes.data());
  std::size_t input_left = bytes.size();
  for (bool flushed = false; !flushed;) {
    flushed = input_left == 0;
    char* output = buffer.data();
    std::size_t output_left = buffer.size();
    const std::size_t outcome =
        iconv(converter, flushed ? nullptr : &input, &input_left, &output, &output_left);
    const bool met_bad_byte = outcome == static_cast<std::size_t>(-1) && errno != E2BIG && input_left > 0;
    text.append(buffer.data(), output);
    if (met_bad_byte) {
      text += "\uFFFD";
      ++input;
      --input_left;
    }
  }
  return text;
}

}  // namespace

Result<std::string> decode_body(std::string_view bytes, std::string_view content_type) {
  const std::string label = declared_charset(bytes, content_type);
  if (label == "utf-8") {
    return to_valid_utf8(without_bom(bytes));
  }
  iconv_t converter = iconv_open("UTF-8", iconv_name(label).c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    return fail(ErrorCode::validation_failed,
                fmt::format("the page declares the charset {}, which is not known", head_of(label, 40)));
  }
  const std::unique_ptr<void, decltype(&iconv_close)> owner(converter, iconv_close);
  return to_valid_utf8(convert(converter, bytes));
}

}  // namespace engine::builtins
