#include "base/json.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <iterator>
#include <stdexcept>

#include <fmt/format.h>

#include "base/text.hpp"

namespace engine {
namespace {

constexpr std::size_t escape_length = 6;

/// The code unit of a `\uXXXX` escape at `at`, or 0 if there is none.
unsigned escaped_unit(std::string_view text, std::size_t at) {
  if (at + escape_length > text.size() || text.substr(at, 2) != "\\u") {
    return 0;
  }
  unsigned unit = 0;
  std::from_chars(text.data() + at + 2, text.data() + at + escape_length, unit, 16);
  return unit;
}

bool is_high_surrogate(unsigned unit) {
  return unit >= 0xD800 && unit <= 0xDBFF;
}
bool is_low_surrogate(unsigned unit) {
  return unit >= 0xDC00 && unit <= 0xDFFF;
}

void collect_numbers(json::value& value, std::vector<json::value*>& numbers) {
  if (value.is_number()) {
    numbers.push_back(&value);
  } else if (auto* list = value.if_array()) {
    std::ranges::for_each(*list, [&](json::value& item) { collect_numbers(item, numbers); });
  } else if (auto* object = value.if_object()) {
    std::ranges::for_each(*object, [&](auto& member) { collect_numbers(member.value(), numbers); });
  }
}

/// The numbers of a valid JSON text, as they are written.
std::vector<std::string_view> written_numbers(std::string_view text) {
  std::vector<std::string_view> numbers;
  bool is_in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\\') {
      ++at;
    } else if (text[at] == '"') {
      is_in_string = !is_in_string;
    } else if (!is_in_string && (text[at] == '-' || (text[at] >= '0' && text[at] <= '9'))) {
      numbers.push_back(text.substr(at, text.find_first_not_of("0123456789+-.eE", at) - at));
      at += numbers.back().size() - 1;
    }
  }
  return numbers;
}

/// Before release 1.83, Boost.JSON may get a fraction's last digit wrong. JSON that is read and written again
/// would then not be the same.
void round_fractions_exactly(json::value& value, std::string_view text) {
  std::vector<json::value*> numbers;
  collect_numbers(value, numbers);
  if (std::ranges::none_of(numbers, &json::value::is_double)) {
    return;
  }
  const std::vector<std::string_view> written = written_numbers(text);
  for (std::size_t index = 0; index < numbers.size(); ++index) {
    double* rough = numbers[index]->if_double();
    const auto exact = rough != nullptr ? parse_number(written[index]) : std::nullopt;
    // After a repeated key, the two lists are out of step.
    if (exact && std::abs(*exact - *rough) <= std::abs(*exact) * 1e-15) {
      *rough = *exact;
    }
  }
}

Result<json::value> parse_strictly(std::string_view text, std::size_t max_depth) {
  json::parse_options options;
  options.max_depth = max_depth;
  json::parser parser({}, options);
  json::error_code problem;
  const std::string_view accepted = text.substr(0, parser.write(text, problem));
  if (!problem) {
    json::value value = parser.release();
    round_fractions_exactly(value, text);
    return value;
  }
  std::string cause = problem.message();
  if (problem == json::error::too_deep) {
    cause = fmt::format("nested deeper than {} levels", max_depth);
  } else if (!is_valid_utf8(text)) {
    cause = "not valid UTF-8";
  }
  const auto line = std::ranges::count(accepted, '\n') + 1;
  const auto column = accepted.size() - (accepted.rfind('\n') + 1) + 1;
  return fail(ErrorCode::invalid_request,
              fmt::format("invalid JSON at line {}, column {}: {}", line, column, cause));
}

/// It tests eight bytes at a time, since most need no escape.
std::size_t next_to_escape(std::string_view text, std::size_t at) {
  constexpr std::uint64_t ones = 0x0101'0101'0101'0101U;
  const auto has_byte_below = [](std::uint64_t word, std::uint64_t limit) {
    return ((word - (ones * limit)) & ~word & (ones * 0x80U)) != 0;
  };
  for (std::uint64_t word = 0; text.size() - at >= sizeof word; at += sizeof word) {
    std::memcpy(&word, text.data() + at, sizeof word);
    if (has_byte_below(word, ' ') || has_byte_below(word ^ (ones * '"'), 1) ||
        has_byte_below(word ^ (ones * '\\'), 1)) {
      break;
    }
  }
  while (at < text.size() && static_cast<unsigned char>(text[at]) >= ' ' && text[at] != '"' &&
         text[at] != '\\') {
    ++at;
  }
  return at;
}

void dump_escape_to(std::string& out, char character) {
  switch (character) {
    case '\n':
      out += "\\n";
      break;
    case '\r':
      out += "\\r";
      break;
    case '\t':
      out += "\\t";
      break;
    case '"':
    case '\\':
      out += '\\';
      out += character;
      break;
    default:
      fmt::format_to(std::back_inserter(out), "\\u{:04x}", static_cast<int>(character));
  }
}

void dump_double_to(std::string& out, double number) {
  if (!std::isfinite(number)) {
    out += "null";
    return;
  }
  const std::string digits = fmt::format("{}", number);
  out += digits;
  if (digits.find_first_of(".e") == std::string::npos) {
    out += ".0";
  }
}

void dump_object_to(std::string& out, const json::object& object) {
  out += '{';
  for (const auto& member : object) {
    if (&member != object.begin()) {
      out += ',';
    }
    dump_string_to(out, member.key());
    out += ':';
    dump_to(out, member.value());
  }
  out += '}';
}

void dump_array_to(std::string& out, const json::array& array) {
  out += '[';
  for (const auto& item : array) {
    if (&item != array.begin()) {
      out += ',';
    }
    dump_to(out, item);
  }
  out += ']';
}

}  // namespace

std::size_t repair_lone_surrogates(std::string& text, bool is_whole) {
  for (auto at = text.find('\\'); at != std::string::npos; at = text.find('\\', at + 2)) {
    if (!is_whole && at + (2 * escape_length) > text.size()) {
      return at;
    }
    const unsigned unit = escaped_unit(text, at);
    if (is_high_surrogate(unit) && is_low_surrogate(escaped_unit(text, at + escape_length))) {
      at += escape_length;
    } else if (is_high_surrogate(unit) || is_low_surrogate(unit)) {
      text.replace(at, escape_length, "\\ufffd");
    }
  }
  return text.size();
}

Result<json::value> parse_json(std::string_view text, std::size_t max_depth) {
  text = without_bom(text);
  auto parsed = parse_strictly(text, max_depth);
  if (!parsed && text.contains("\\u")) {
    std::string repaired(text);
    repair_lone_surrogates(repaired, /*is_whole=*/true);
    return parse_strictly(repaired, max_depth);
  }
  return parsed;
}

json::value parse_stored_json(std::string_view text) {
  auto parsed = parse_strictly(text, 2 * max_json_depth);
  if (!parsed) {
    throw std::runtime_error("stored data is damaged: " + parsed.error().message);
  }
  return std::move(*parsed);
}

void dump_string_to(std::string& out, std::string_view text) {
  if (!is_valid_utf8(text)) {
    dump_string_to(out, to_valid_utf8(text));
    return;
  }
  out += '"';
  std::size_t copied = 0;
  for (std::size_t at = next_to_escape(text, 0); at < text.size(); at = next_to_escape(text, copied)) {
    out.append(text.data() + copied, at - copied);
    dump_escape_to(out, text[at]);
    copied = at + 1;
  }
  out += text.substr(copied);
  out += '"';
}

void dump_to(std::string& out, const json::value& value) {
  switch (value.kind()) {
    case json::kind::null:
      out += "null";
      break;
    case json::kind::bool_:
      out += value.get_bool() ? "true" : "false";
      break;
    case json::kind::int64:
      out += std::to_string(value.get_int64());
      break;
    case json::kind::uint64:
      out += std::to_string(value.get_uint64());
      break;
    case json::kind::double_:
      dump_double_to(out, value.get_double());
      break;
    case json::kind::string:
      dump_string_to(out, value.get_string());
      break;
    case json::kind::array:
      dump_array_to(out, value.get_array());
      break;
    case json::kind::object:
      dump_object_to(out, value.get_object());
      break;
  }
}

std::string dump(const json::value& value) {
  std::string out;
  dump_to(out, value);
  return out;
}

std::string dump(const json::object& object) {
  std::string out;
  dump_object_to(out, object);
  return out;
}

std::string dump(const json::array& array) {
  std::string out;
  dump_array_to(out, array);
  return out;
}

std::string_view string_at(const json::object& object, std::string_view key) {
  const auto* member = object.if_contains(key);
  return member != nullptr && member->is_string() ? std::string_view(member->get_string()) : "";
}

std::optional<std::int64_t> integer_at(const json::object& object, std::string_view key) {
  const auto* member = object.if_contains(key);
  if (member == nullptr) {
    return std::nullopt;
  }
  json::error_code problem;
  const auto integer = member->to_number<std::int64_t>(problem);
  return problem ? std::nullopt : std::optional(integer);
}

std::optional<double> number_at(const json::object& object, std::string_view key) {
  const auto* member = object.if_contains(key);
  return member != nullptr && member->is_number() ? std::optional(member->to_number<double>()) : std::nullopt;
}

bool flag_at(const json::object& object, std::string_view key) {
  const auto* member = object.if_contains(key);
  return member != nullptr && member->is_bool() && member->get_bool();
}

const json::object& object_or_empty(const json::value& value) {
  static const json::object empty;
  return value.is_object() ? value.get_object() : empty;
}

const json::object& object_at(const json::object& object, std::string_view key) {
  static const json::value absent;
  const auto* member = object.if_contains(key);
  return object_or_empty(member != nullptr ? *member : absent);
}

const json::array& array_at(const json::object& object, std::string_view key) {
  static const json::array empty;
  const auto* member = object.if_contains(key);
  return member != nullptr && member->is_array() ? member->get_array() : empty;
}

}  // namespace engine
