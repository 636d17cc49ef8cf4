// The part of the walker that follows the commands which change the shell itself.

#include "permissions/shell/shell/walker.hpp"

namespace engine::permissions::shell {

bool Walker::run_builtin(WordSpan words, const Stream& input) {
  struct Builtin {
    NameList programs;
    void (Walker::*run)(const Call&);
  };
  static constexpr Builtin builtins[] = {
      {"cd pushd", &Walker::change_directory},
      {"popd", &Walker::leave_directory},
      {"export declare typeset local readonly", &Walker::declare},
      {"read mapfile readarray getopts unset", &Walker::read_variables},
      {"set", &Walker::set_positional},
      {"shift", &Walker::shift_positional},
      {"alias", &Walker::define_aliases},
      {"eval", &Walker::evaluate},
      {"trap", &Walker::set_trap},
  };
  const Call call{review_, *this, words.front().text, words.subspan(1), input};
  if (call.program == "printf" && call.words.size() > 1 && call.words[0].text == "-v") {
    set_variable(call.words[1].text, unknown_word());
  }
  const Builtin* builtin = row_for(builtins, call.program);
  if (builtin != nullptr) {
    (this->*builtin->run)(call);
  }
  return builtin != nullptr;
}

void Walker::change_directory(const Call& call) {
  const Arguments arguments(call.words, "");
  const Word target =
      arguments.operands.empty() ? Word{.text = review_.places().home} : arguments.operands[0];
  const fs::path directory =
      review_.resolve(target.text == "-" ? joined(expansion(call.input).elements("OLDPWD")) : target);
  if (call.program == "pushd") {
    scope_.earlier_directories.push_back(review_.directory);
  }
  scope_.variables.erase("OLDPWD");
  bind("OLDPWD", {{{.text = review_.directory}}});
  if (target.is_pattern && why_pattern_restricted(directory, PathAccess::write)) {
    review_.writes_below(target);
  }
  review_.directory = directory;
}

void Walker::leave_directory(const Call& /*call*/) {
  if (!scope_.earlier_directories.empty()) {
    review_.directory = scope_.earlier_directories.back();
    scope_.earlier_directories.pop_back();
  }
}

void Walker::declare(const Call& call) {
  for (const Word& word : call.words) {
    if (const std::string_view name = assigned_name(word.text); !name.empty()) {
      set_variable(name, word.from(name.size() + 1));
    } else if (!word.is_known()) {
      review_.may_change_things();
    }
  }
}

void Walker::read_variables(const Call& call) {
  const Arguments arguments(call.words, call.program == "read" ? "-d -n -N -p -t -u -i" : "");
  for (const Word& name : arguments.operands) {
    bind(name.text, {{call.program == "unset" ? Word{} : unknown_word()}});
  }
}

void Walker::set_positional(const Call& call) {
  const auto is_option = [](const Word& word) {
    return word.text.starts_with('-') || word.text.starts_with('+');
  };
  const auto dashes = std::ranges::find(call.words, "--", &Word::text);
  if (dashes != call.words.end()) {
    bind("@", {{dashes + 1, call.words.end()}});
  } else if (!call.words.empty() && !is_option(call.words.front())) {
    bind("@", {{call.words.begin(), call.words.end()}});
  }
}

void Walker::shift_positional(const Call& call) {
  const auto count = call.words.empty() ? 1 : parse_integer(call.words.front().text).value_or(1);
  Choices choices;
  Expansion expanding = expansion(call.input);
  do {
    const Words before = expanding.elements("@");
    const bool is_known =
        std::ranges::none_of(before, &Word::is_opaque) && count >= 0 && count <= std::ssize(before);
    choices.push_back(is_known ? Words(before.begin() + count, before.end()) : Words{unknown_word()});
  } while (expanding.next_round());
  bind("@", std::move(choices));
}

void Walker::define_aliases(const Call& call) {
  for (const Word& word : call.words) {
    if (const std::size_t equals = word.text.find('='); equals != std::string::npos) {
      run_script(word.from(equals + 1), {}, call.input);
      aliases_[word.text.substr(0, equals)] = word.text.substr(equals + 1);
    }
  }
}

void Walker::evaluate(const Call& call) {
  const bool has_dashes = !call.words.empty() && call.words.front().text == "--";
  walk_text(joined(call.words.subspan(has_dashes ? 1 : 0)), call.input);
}

void Walker::set_trap(const Call& call) {
  const Arguments arguments(call.words, "");
  if (arguments.operands.size() > 1 && arguments.operands.front().text != "-") {
    run_script(arguments.operands.front(), {}, call.input);
  }
}

}  // namespace engine::permissions::shell
