#pragma once

#include <algorithm>
#include <string_view>

namespace engine::security::scan {

/// A rule's view of folded text around one position. It notes whether the rule looked past the end, in which
/// case the verdict may change when more text arrives. So rules are written for whole texts and work on
/// streams.
class Probe {
 public:
  static constexpr std::size_t max_behind = 96;

  Probe(std::string_view text, std::size_t at) : text_(text), at_(at) {}

  [[nodiscard]] bool looked_past_end() const { return looked_past_end_; }

  /// The text that leads up to the position.
  [[nodiscard]] std::string_view behind() const {
    const std::size_t size = std::min(at_, max_behind);
    return {text_.data() + at_ - size, size};
  }

  /// The next `size` bytes, which a rule has already looked at.
  [[nodiscard]] std::string_view ahead(std::size_t size) const { return text_.substr(at_, size); }

  /// The byte at `offset` from the position, or NUL past the end.
  char peek(std::size_t offset) {
    if (at_ + offset < text_.size()) {
      return text_[at_ + offset];
    }
    looked_past_end_ = true;
    return '\0';
  }

  bool has(std::size_t offset, std::string_view literal) {
    for (const char expected : literal) {
      if (peek(offset++) != expected) {
        return false;
      }
    }
    return true;
  }

  /// The bytes from `offset` that `accepts` takes, at most `limit`.
  std::string_view run(std::size_t offset, bool (*accepts)(char), std::size_t limit) {
    std::size_t size = 0;
    while (size < limit && accepts(peek(offset + size))) {
      ++size;
    }
    return text_.substr(std::min(at_ + offset, text_.size()), size);
  }

 private:
  std::string_view text_;
  std::size_t at_;
  bool looked_past_end_ = false;
};

/// A segment of a secret, starting at a probe's position. Rules decide on a short segment and leave the rest
/// to `more`, so that a secret of any length needs no memory.
struct Segment {
  std::size_t size = 0;
  Segment (*more)(Probe&) = nullptr;
};

struct Finding {
  std::string_view kind;
  Segment segment;
};

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}
constexpr bool is_upper(char c) {
  return c >= 'A' && c <= 'Z';
}
constexpr bool is_lower(char c) {
  return c >= 'a' && c <= 'z';
}
constexpr bool is_letter(char c) {
  return is_lower(c) || is_upper(c);
}
constexpr bool is_alphanumeric(char c) {
  return is_letter(c) || is_digit(c);
}
constexpr bool is_base64(char c) {
  return is_alphanumeric(c) || c == '+' || c == '/';
}
constexpr bool is_base64url(char c) {
  return is_alphanumeric(c) || c == '-' || c == '_';
}
constexpr bool is_printable(char c) {
  return c > ' ' && c <= '~';
}
/// Printable ASCII, or part of a two-byte letter such as `ä` or `ж`. Scripts that are written without spaces
/// start with a higher byte, so a value does not run on into the sentence around it.
constexpr bool is_in_word(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return is_printable(c) || (byte >= 0x80 && byte <= 0xDF && byte != 0xC2);
}

/// The end of `text` that `accepts` takes.
inline std::string_view last_run(std::string_view text, bool (*accepts)(char)) {
  std::size_t start = text.size();
  while (start > 0 && accepts(text[start - 1])) {
    --start;
  }
  return text.substr(start);
}

/// Continues a secret for as long as `accepts` takes its bytes.
template <bool (*accepts)(char)>
Segment rest_of(Probe& probe) {
  return accepts(probe.peek(0)) ? Segment{.size = 1, .more = rest_of<accepts>} : Segment{};
}

/// The same across full stops, except one that ends a sentence.
template <bool (*accepts)(char)>
Segment dotted_rest_of(Probe& probe) {
  const std::size_t dots = probe.run(0, [](char c) { return c == '.'; }, 2).size();
  return accepts(probe.peek(dots)) ? Segment{.size = dots + 1, .more = dotted_rest_of<accepts>} : Segment{};
}

}  // namespace engine::security::scan
