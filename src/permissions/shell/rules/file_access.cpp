#include <fmt/format.h>

#include "permissions/shell/rules/programs.hpp"
#include "permissions/shell/rules/rules.hpp"

namespace engine::permissions::shell {
namespace {

constexpr NameList printing_commands =
    "cat tac nl head tail more less bat batcat cut sort uniq column paste fold strings diff sed gsed awk "
    "gawk mawk "
    "nawk jq gojq yq git-show git-diff git-blame";
constexpr NameList searchers = "grep egrep fgrep rg ag ack git-grep";

bool prints_files(const Call& call, const Arguments& arguments) {
  return listed(printing_commands, call.program) ||
         (listed(searchers, call.program) &&
          !arguments.has("-q -c -l -L --quiet --silent --count --files-with-matches --files-without-match"));
}

void judge_options(const Call& call, const Program& program, const Arguments& arguments) {
  for (const auto& [name, value] : arguments.options) {
    if (!value || is_option_in(program.text, name) || value->text == "-") {
      continue;
    }
    if (is_option_in(program.outputs, name)) {
      call.review.writes(*value, {.is_fetched = output_of(call).is_fetched});
    } else if (is_option_in(program.folders, name)) {
      call.review.writes_below(*value);
    } else if (is_option_in(program.scripts, name)) {
      call.review.may_change_things();
      call.shell.run_script(*value, {}, {});
    } else if (program.operands != Operands::text && !value->text.starts_with('!')) {
      judge_possible_path(call.review, *value);
    }
  }
}

/// The target may be a folder, so each source is also checked under its name in there.
void judge_transfer(const Call& call, const Program& program, const Arguments& arguments) {
  WordSpan sources = arguments.operands;
  Words targets = arguments.values(program.folders);
  if (targets.empty() && sources.size() > 1) {
    targets = {sources.back()};
    sources = sources.first(sources.size() - 1);
    const bool is_folder = sources.size() > 1 || listed("*/ . .. */. */..", targets.front().text);
    if (!is_folder) {
      call.review.writes(targets.front(), call.review.content_of(sources.front()));
      if (sources.front().text == "/dev/null") {
        judge_emptying(call.review, targets.front());
      }
    }
    if (program.operands == Operands::moved && targets.front().text == "/dev/null") {
      call.review.ask("throws a file away");
    }
    if (!is_folder && !listed(".* */.*", targets.front().text)) {
      targets.clear();
    }
  }
  for (const Word& source : sources) {
    call.review.reads_tree(source);
    if (program.operands == Operands::moved) {
      call.review.writes(source);
      if (call.review.spend(0) &&
          std::ranges::count(call.review.places().roots, call.review.resolve(source)) > 0) {
        call.review.ask("moves a whole allowed folder away");
      }
    }
    if (!targets.empty()) {
      call.review.writes(source.with_text(targets.back().text + "/" + source.file_name().text));
    }
  }
}

void judge_operand(const Call& call, Operands role, const Word& operand) {
  switch (role) {
    case Operands::possible_paths:
      judge_possible_path(call.review, operand);
      break;
    case Operands::names:
      call.review.lists(operand);
      break;
    case Operands::read:
    case Operands::second_written:
      call.review.reads(operand);
      break;
    case Operands::read_trees:
      call.review.reads_tree(operand);
      break;
    case Operands::written:
      call.review.writes(operand, call.program == "tee" ? call.input : Stream{});
      break;
    case Operands::text:
    case Operands::copied:
    case Operands::moved:
      break;
  }
}

}  // namespace

Arguments arguments_of(const Call& call) {
  const Program& program = program_called(call.program);
  return {call.words, fmt::format("{} {} {} {} {}", program.text, program.inputs, program.outputs,
                                  program.folders, program.scripts)};
}

void judge_possible_path(Review& review, const Word& word) {
  if (word.text.contains("://") && !word.text.starts_with("file://")) {
    return;
  }
  if (word.text.find_first_of(" \n") != std::string::npos && !word.text.contains('/')) {
    return;
  }
  const auto check = [&](std::string_view piece) {
    const bool in_home = piece.starts_with("~/");
    review.reads(word.with_text(in_home ? review.places().home.native() + std::string(piece.substr(1))
                                        : std::string(piece)));
    return false;
  };
  std::string_view value = word.text;
  value.remove_prefix(value.find('=') + 1);
  value.remove_prefix(value.find('@') + 1);
  // `:!name` and `:(exclude)name` are git's ways to leave a file out.
  if (!listed(":!* :^* :(exclude*", value)) {
    any_name(value, check, ':');
  }
}

void judge_file_access(const Call& call) {
  const Program& program = program_called(call.program);
  const Arguments arguments = arguments_of(call);
  const bool can_have_effects =
      !program.effects.empty() || !program.outputs.empty() || program.operands == Operands::second_written;
  const auto may_be_anything = [](const Word& word) {
    return word.is_opaque() || (word.is_pattern && word.text.starts_with('*'));
  };
  if (!program.is_pure || arguments.has(program.effects) ||
      (can_have_effects && std::ranges::any_of(call.words, may_be_anything))) {
    call.review.may_change_things();
  }
  call.review.prints_files = prints_files(call, arguments);
  if (call.review.prints_files && call.input.file) {
    call.review.reads(*call.input.file);
  }
  judge_options(call, program, arguments);
  if (program.operands == Operands::copied || program.operands == Operands::moved) {
    judge_transfer(call, program, arguments);
    return;
  }
  const bool rewrites = arguments.has(program.in_place);
  const std::size_t first = program.starts_with_text && !arguments.has(program.instead) ? 1 : 0;
  for (std::size_t index = first; index < arguments.operands.size(); ++index) {
    const bool is_written = rewrites || (program.operands == Operands::second_written && index == 1);
    judge_operand(call, is_written ? Operands::written : program.operands, arguments.operands[index]);
  }
  call.review.prints_files = false;
}

}  // namespace engine::permissions::shell
