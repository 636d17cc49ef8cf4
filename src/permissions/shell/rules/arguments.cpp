#include "permissions/shell/rules/arguments.hpp"

#include <utility>

namespace engine::permissions::shell {

bool is_option_in(NameList names, std::string_view given) {
  const bool may_abbreviate = given.starts_with("--") && given.size() > 2;
  return any_name(
      names, [&](std::string_view name) { return may_abbreviate ? name.starts_with(given) : name == given; });
}

Arguments::Arguments(WordSpan words, NameList valued, Order order) : words_(words) {
  bool needs_value = false;
  for (const Word& word : words) {
    const bool options_ended = dashes || (order == Order::options_first && !operands.empty());
    if (std::exchange(needs_value, false)) {
      options.back().value = word;
    } else if (options_ended || !word.text.starts_with('-') || word.text == "-") {
      operands.push_back(word);
    } else if (word.text == "--") {
      dashes = operands.size();
    } else if (word.text.starts_with("--") || is_option_in(valued, word.text)) {
      needs_value = add_long(word, valued);
    } else {
      needs_value = add_cluster(word, valued);
    }
  }
}

bool Arguments::add_long(const Word& word, NameList valued) {
  const std::size_t equals = word.text.find('=');
  if (equals != std::string::npos) {
    options.push_back({.name = word.text.substr(0, equals), .value = word.from(equals + 1)});
    return false;
  }
  options.push_back({.name = word.text});
  return is_option_in(valued, word.text);
}

bool Arguments::add_cluster(const Word& word, NameList valued) {
  for (std::size_t index = 1; index < word.text.size(); ++index) {
    options.push_back({.name = {'-', word.text[index]}});
    if (is_option_in(valued, options.back().name)) {
      if (index + 1 == word.text.size()) {
        return true;
      }
      options.back().value = word.from(index + 1);
      break;
    }
  }
  return false;
}

bool Arguments::has(NameList names) const {
  const auto is_one_dash_option = [&](const Word& word) {
    return word.text.size() > 2 && word.text[0] == '-' && word.text[1] != '-' &&
           is_option_in(names, word.text);
  };
  return !names.empty() &&
         (std::ranges::any_of(options,
                              [&](const Option& option) { return is_option_in(names, option.name); }) ||
          std::ranges::any_of(words_, is_one_dash_option));
}

Words Arguments::values(NameList names) const {
  Words found;
  for (const Option& option : options) {
    if (option.value && is_option_in(names, option.name)) {
      found.push_back(*option.value);
    }
  }
  return found;
}

std::string_view Arguments::operand(std::size_t index) const {
  return index < operands.size() ? std::string_view(operands[index].text) : "";
}

}  // namespace engine::permissions::shell
