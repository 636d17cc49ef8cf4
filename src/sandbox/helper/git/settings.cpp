#include "sandbox/helper/git/settings.hpp"

#include <cctype>

namespace engine::sandbox::helper::git {
namespace {

bool is_name_character(char byte) {
  return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '-';
}

bool is_blank(char byte) {
  return byte == ' ' || byte == '\t' || byte == '\r';
}

char to_lower(char byte) {
  return static_cast<char>(std::tolower(static_cast<unsigned char>(byte)));
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), at_(text.starts_with("\uFEFF") ? 3 : 0) {}

  std::optional<std::vector<Setting>> parse() {
    std::vector<Setting> settings;
    Setting header;
    while (at_ < text_.size()) {
      const std::size_t start = at_;
      skip_blanks();
      if (peek() == '[') {
        if (!read_header(header)) {
          return std::nullopt;
        }
      } else if (std::isalpha(static_cast<unsigned char>(peek())) != 0) {
        Setting& setting = settings.emplace_back(header);
        if (header.section.empty() || !read_setting(setting)) {
          return std::nullopt;
        }
        setting.start = start;
        setting.end = at_;
      } else if (peek() == '\n' || peek() == '#' || peek() == ';') {
        skip_line();
      } else {
        return std::nullopt;
      }
    }
    return settings;
  }

 private:
  /// CRLF and the end of the text both read as a line feed.
  [[nodiscard]] char peek() const { return at_ >= text_.size() || is_at_crlf() ? '\n' : text_[at_]; }
  [[nodiscard]] bool is_at_crlf() const { return text_.substr(at_).starts_with("\r\n"); }

  char take() {
    const char byte = peek();
    if (at_ < text_.size()) {
      at_ += is_at_crlf() ? 2 : 1;
    }
    return byte;
  }

  void skip_blanks() {
    while (is_blank(peek())) {
      take();
    }
  }

  void skip_line() {
    while (take() != '\n') {
    }
  }

  std::string read_name() {
    std::string name;
    while (is_name_character(peek())) {
      name += to_lower(take());
    }
    return name;
  }

  bool read_header(Setting& header) {
    take();
    header = {.section = read_name()};
    if (peek() == '.') {
      // The old spelling, [section.subsection].
      take();
      header.subsection = read_name();
      while (peek() == '.') {
        *header.subsection += take();
        *header.subsection += read_name();
      }
    } else if (is_blank(peek())) {
      skip_blanks();
      if (take() != '"') {
        return false;
      }
      header.subsection.emplace();
      for (char byte = take(); byte != '"'; byte = take()) {
        byte = byte == '\\' ? take() : byte;
        if (byte == '\n') {
          return false;
        }
        *header.subsection += byte;
      }
    }
    return take() == ']';
  }

  bool read_setting(Setting& setting) {
    setting.name = read_name();
    skip_blanks();
    const char next = take();
    if (next == '\n') {
      setting.value = "true";
      return true;
    }
    return next == '=' && read_value(setting.value);
  }

  bool read_value(std::string& value) {
    constexpr std::string_view escapes = "ntb\\\"";
    constexpr std::string_view meanings = "\n\t\b\\\"";
    bool is_quoted = false;
    std::string blanks;
    for (char byte = take(); byte != '\n'; byte = take()) {
      if (!is_quoted && (byte == '#' || byte == ';')) {
        skip_line();
        break;
      }
      if (!is_quoted && is_blank(byte)) {
        blanks.append(value.empty() ? 0 : 1, byte);
        continue;
      }
      value += blanks;
      blanks.clear();
      if (byte == '"') {
        is_quoted = !is_quoted;
      } else if (byte != '\\') {
        value += byte;
      } else if (const char escaped = take(); escapes.contains(escaped)) {
        value += meanings[escapes.find(escaped)];
      } else if (escaped != '\n') {
        return false;
      }
    }
    return !is_quoted;
  }

  std::string_view text_;
  std::size_t at_;
};

std::string in_quotes(std::string_view text) {
  std::string quoted = "\"";
  for (const char byte : text) {
    if (byte == '"' || byte == '\\' || byte == '\n') {
      quoted += '\\';
    }
    quoted += byte == '\n' ? 'n' : byte;
  }
  return quoted + "\"";
}

}  // namespace

std::string Setting::key() const {
  return section + (subsection ? "." + *subsection : "") + "." + name;
}

std::optional<std::vector<Setting>> parse_settings(std::string_view text) {
  // Git cuts a name short at a NUL.
  return text.contains('\0') ? std::nullopt : Parser(text).parse();
}

std::string to_text(const Setting& setting) {
  return "[" + setting.section + (setting.subsection ? " " + in_quotes(*setting.subsection) : "") + "]\n\t" +
         setting.name + " = " + in_quotes(setting.value) + "\n";
}

}  // namespace engine::sandbox::helper::git
