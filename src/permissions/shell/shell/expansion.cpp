#include "permissions/shell/shell/expansion.hpp"

#include <fnmatch.h>

#include "permissions/shell/name_list.hpp"
#include "permissions/shell/shell/braces.hpp"

namespace engine::permissions::shell {
namespace {

using Kind = Piece::Kind;

constexpr NameList numeric_parameters = "# ? $ ! RANDOM SECONDS LINENO BASHPID PPID UID EUID EPOCHSECONDS";
constexpr std::size_t max_trimmed_value = 256;

bool has_wildcard(std::string_view text) {
  return text.find_first_of("*?[") != std::string_view::npos;
}

/// Removes a subscript from the start of `text`, and returns what is inside it.
std::string_view take_subscript(std::string_view& text) {
  const std::size_t end = text.starts_with('[') ? text.find(']') : std::string_view::npos;
  if (end == std::string_view::npos) {
    return "0";
  }
  const std::string_view subscript = text.substr(1, end - 1);
  text.remove_prefix(end + 1);
  return subscript;
}

Words element_of(const Words& array, std::optional<std::int64_t> index) {
  if (!index || *index < 0) {
    return {unknown_word()};
  }
  return std::cmp_less(*index, array.size()) ? Words{array[static_cast<std::size_t>(*index)]} : Words{};
}

/// `${value#pattern}`, `##`, `%` or `%%`.
Word trimmed(const Word& value, std::string_view operation, const Word& pattern) {
  const std::size_t size = value.text.size();
  if (!value.is_known() || value.is_pattern || !pattern.is_known() ||
      size + pattern.text.size() > max_trimmed_value) {
    return unknown_word();
  }
  const bool at_start = operation.starts_with('#');
  for (std::size_t step = 0; step <= size; ++step) {
    const std::size_t length = operation.size() == 2 ? size - step : step;
    if (fnmatch(pattern.text.c_str(), value.text.substr(at_start ? 0 : size - length, length).c_str(), 0) ==
        0) {
      return value.with_text(value.text.substr(at_start ? length : 0, size - length));
    }
  }
  return value;
}

}  // namespace

void Expansion::Fields::append(const Word& part) {
  if (!std::exchange(is_open, true)) {
    words.emplace_back();
  }
  words.back().text += part.text;
  words.back().is_pattern |= part.is_pattern;
  words.back().is_output |= part.is_output;
}

Words Expansion::arguments(std::string_view word) {
  Fields fields;
  for (const std::string& variant : expand_braces(word, review_)) {
    std::string_view rest = variant;
    fields.is_open = false;
    if (rest.starts_with('~')) {
      fields.append(home_prefix(rest));
    }
    expand(rest, false, fields);
  }
  return std::move(fields.words);
}

Word Expansion::value(std::string_view word) {
  Fields fields;
  if (word.starts_with('~')) {
    fields.append(home_prefix(word));
  }
  expand(word, true, fields);
  return joined(fields.words);
}

bool Expansion::next_round() {
  return ++round_ < rounds_ && review_.spend(1);
}

Word Expansion::home_prefix(std::string_view& word) {
  const std::string user(parameter_name(word.substr(1)));
  word.remove_prefix(1 + user.size());
  if (user.empty()) {
    return joined(parameter("HOME"));
  }
  return {.text = user == "root" ? "/root" : "/home/" + user};
}

void Expansion::expand(std::string_view text, bool in_quotes, Fields& fields) {
  while (!text.empty() && review_.spend(1)) {
    if (text.starts_with(Pieces::opening)) {
      expand_piece(pieces_.take(text), in_quotes, fields);
      continue;
    }
    const std::string_view plain = text.substr(0, text.find(Pieces::opening));
    review_.spend(plain.size());
    fields.append({.text = std::string(plain), .is_pattern = !in_quotes && has_wildcard(plain)});
    text.remove_prefix(plain.size());
  }
}

void Expansion::expand_piece(const Piece& piece, bool in_quotes, Fields& fields) {
  Words values;
  switch (piece.kind) {
    case Kind::literal:
    case Kind::here:
      review_.spend(piece.text.size());
      fields.append({.text = piece.text});
      return;
    case Kind::quoted:
      if (piece.text.empty()) {
        fields.append({});
      }
      expand(piece.text, true, fields);
      return;
    case Kind::silent:
      value(piece.text);
      return;
    case Kind::expression:
      value(piece.text);
      values = {unknown_word(any_number)};
      break;
    case Kind::parameter:
      values = parameter(piece.text);
      break;
    case Kind::command:
    case Kind::input_pipe:
    case Kind::output_pipe:
      if (!substituted_.contains(&piece)) {
        substituted_.emplace(&piece, substitute_(piece));
      }
      values = {substituted_.at(&piece)};
      break;
  }
  for (const Word& each : values) {
    fields.is_open &= &each == values.data();
    review_.spend(each.text.size() + sizeof(Word));
    in_quotes ? fields.append(each) : append_split(each, fields);
  }
}

void Expansion::append_split(const Word& word, Fields& fields) {
  const std::string separators = joined(parameter("IFS")).text;
  std::string_view rest = word.text;
  while (!rest.empty() && review_.spend(sizeof(Word) + separators.size())) {
    const std::string_view field = rest.substr(0, rest.find_first_of(separators));
    if (field.empty()) {
      fields.is_open = false;
      rest.remove_prefix(1);
      continue;
    }
    Word part = word.with_text(field);
    part.is_pattern |= has_wildcard(field);
    fields.append(part);
    rest.remove_prefix(field.size());
  }
}

std::optional<Words> Expansion::variable(std::string_view name) {
  if (name == "PWD") {
    return Words{{.text = review_.directory}};
  }
  if (listed(numeric_parameters, name)) {
    return Words{unknown_word(any_number)};
  }
  const auto position = parse_integer(name);
  const auto found = variables_.find(name == "*" || position.value_or(0) > 0 ? "@" : name);
  if (found == variables_.end()) {
    return std::nullopt;
  }
  const Choices& choices = *found->second;
  rounds_ = std::max(rounds_, choices.size());
  const Words& array = choices[round_ % choices.size()];
  for (const Word& word : array) {
    review_.spend(word.text.size() + 1);
  }
  return position.value_or(0) > 0 ? element_of(array, *position - 1) : array;
}

Words Expansion::parameter(std::string_view text) {
  const std::string_view name = parameter_name(text);
  std::string_view rest = text.substr(name.size());
  const std::string_view subscript = take_subscript(rest);
  value(subscript);
  auto values = variable(name);
  if (values && name != "@" && name != "*" && subscript != "@" && subscript != "*") {
    values = element_of(*values, parse_integer(subscript));
  }
  if (rest.empty()) {
    return values.value_or(Words{unknown_word()});
  }
  const std::string_view operation =
      rest.substr(0, std::min<std::size_t>(rest.find_first_not_of(":-=+?#%"), 2));
  const Word operand = value(rest.substr(operation.size()));
  if (name == "#") {
    return {unknown_word(any_number)};
  }
  // Commands start with a scrubbed environment, so a variable that the command did not set takes its default.
  if (listed(":- - := =", operation)) {
    return values && !joined(*values).text.empty() ? *values : Words{operand};
  }
  if (listed(":+ +", operation)) {
    return {operand};
  }
  if (values && listed(":? ?", operation)) {
    return *values;
  }
  const bool trims = values && listed("# ## % %%", operation) && review_.spend(max_trimmed_value);
  return {trims ? trimmed(joined(*values), operation, operand) : unknown_word()};
}

}  // namespace engine::permissions::shell
