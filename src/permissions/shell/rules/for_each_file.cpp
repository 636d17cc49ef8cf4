// Programs that run a command for each of many names.

#include <fmt/format.h>
#include <re2/re2.h>

#include "permissions/shell/rules/rules.hpp"

namespace engine::permissions::shell {
namespace {

/// Runs `command` with `name` in place of each match of `placeholder`, or else after it.
void run_for_each(const Call& call, WordSpan command, const RE2& placeholder, const Word& name) {
  Words words(command.begin(), command.end());
  bool replaced = false;
  for (Word& word : words) {
    if (call.review.spend(word.text.size() * name.text.size()) &&
        RE2::GlobalReplace(&word.text, placeholder, name.text) > 0) {
      word.is_pattern |= name.is_pattern;
      replaced = true;
    }
  }
  if (!replaced) {
    words.push_back(name);
  }
  call.shell.run_program(words, {});
}

/// Stands for the files called `name` somewhere below `folder`.
Word found_file(std::string_view folder, std::string_view name) {
  Word file{.text = fmt::format("{}/{}/{}", folder, any_listed_name, name), .is_pattern = true};
  // These would be read as syntax by a replacement or by a script that the name is put into.
  std::erase_if(file.text, [](char byte) { return std::string_view("\\'\"`$()<>;&| ").contains(byte); });
  return file;
}

const RE2& brace_placeholder() {
  static const RE2 pattern(R"(\{[./]*\})");
  return pattern;
}

/// Where `find` starts.
Words starting_points(WordSpan words) {
  const auto first =
      std::ranges::find_if_not(words, [](const Word& word) { return listed("-H -L -P", word.text); });
  const auto last =
      std::find_if(first, words.end(), [](const Word& word) { return listed("-* ( !", word.text); });
  return first == last ? Words{{.text = "."}} : Words(first, last);
}

/// The names that an expression of `find` selects, without those that it negates or prunes.
std::vector<std::string> selected_names(WordSpan words) {
  std::vector<std::string> names;
  for (std::size_t index = 1; index < words.size(); ++index) {
    const bool is_negated = index > 1 && listed("! -not", words[index - 2].text);
    if (listed("-name -iname", words[index - 1].text) && !is_negated) {
      names.push_back(words[index].text);
    } else if (words[index].text == "-prune") {
      names.clear();
    }
  }
  return names.empty() ? std::vector{std::string{any_listed_name}} : names;
}

Words files_found_by(const Call& call) {
  Words files;
  const auto names = selected_names(call.words);
  for (const Word& folder : starting_points(call.words)) {
    for (std::size_t index = 0;
         index < names.size() && call.review.spend(sizeof(Word) + folder.text.size() + names[index].size());
         ++index) {
      files.push_back(found_file(folder.text, names[index]));
    }
  }
  return files;
}

}  // namespace

std::optional<Word> found_files(const Call& call) {
  Word files = joined(files_found_by(call), '\n');
  files.is_output = true;
  return files;
}

void judge_xargs(const Call& call) {
  const Arguments arguments(call.words,
                            "-I -n -P -L -s -d -E -a -j -N --max-args --max-procs --max-chars --delimiter "
                            "--arg-file --process-slot-var --jobs",
                            Arguments::Order::options_first);
  for (const Word& file : arguments.values("-a --arg-file")) {
    call.review.reads(file);
  }
  const auto sources =
      std::ranges::find_if(arguments.operands, [](const Word& word) { return word.text.starts_with(":::"); });
  const WordSpan command(arguments.operands.begin(), sources);
  const Word name = unknown_word(any_listed_name);
  if (call.program == "parallel") {
    call.review.may_change_things();
    Word script = joined(command);
    if (RE2::GlobalReplace(&script.text, brace_placeholder(), name.text) == 0) {
      script.text += " " + name.text;
    }
    call.shell.run_script(script, {}, {});
    std::for_each(sources, arguments.operands.end(), [&](const Word& word) { call.review.reads(word); });
  } else if (!command.empty()) {
    const Words markers = arguments.values("-I --replace");
    const bool has_marker = !markers.empty() && !markers.back().text.empty();
    const RE2 placeholder(RE2::QuoteMeta(has_marker ? markers.back().text : "{}"), RE2::Quiet);
    run_for_each(call, command, placeholder, name);
    if (call.input.text && !has_marker) {
      Words words(command.begin(), command.end());
      std::ranges::move(fields_of(*call.input.text), std::back_inserter(words));
      call.shell.run_program(words, {});
    }
  }
}

void judge_find(const Call& call) {
  for (const Word& folder : starting_points(call.words)) {
    call.review.lists(folder);
  }
  if (std::ranges::any_of(call.words, &Word::is_opaque)) {
    call.review.may_change_things();
  }
  const Words files = files_found_by(call);
  for (auto word = call.words.begin(); word != call.words.end(); ++word) {
    const bool has_value = word + 1 != call.words.end();
    if (word->text == "-delete") {
      call.review.ask("deletes every file that it finds");
    } else if (has_value && listed("-fprint -fprint0 -fprintf -fls", word->text)) {
      call.review.writes(*++word);
    } else if (has_value && listed("-*name -*path -*regex -printf", word->text)) {
      ++word;
    } else if (listed("-exec -execdir -ok -okdir", word->text)) {
      const auto end =
          std::find_if(word, call.words.end(), [](const Word& each) { return listed("; +", each.text); });
      for (std::size_t index = 0; index < files.size() && call.review.spend(0); ++index) {
        run_for_each(call, {word + 1, end}, brace_placeholder(), files[index]);
      }
      word = end - 1;
    }
  }
}

void judge_fd(const Call& call) {
  const auto exec = std::ranges::find_if(
      call.words, [](const Word& word) { return listed("-x -X --exec --exec-batch", word.text); });
  if (exec != call.words.end()) {
    run_for_each(call, {exec + 1, call.words.end()}, brace_placeholder(), unknown_word(any_listed_name));
  }
  if (Arguments(call.words, "-e -t -E").has("-x -X --exec")) {
    call.review.may_change_things();
  }
}

}  // namespace engine::permissions::shell
