// Where shells and other interpreters get their code from.

#include <fmt/format.h>

#include "permissions/shell/rules/rules.hpp"

namespace engine::permissions::shell {
namespace {

struct Interpreter {
  NameList programs;
  /// Options whose value is code. A shell's `-c` makes its first operand the code instead.
  NameList code;
  NameList valued;
  /// Options whose value names a module that is run as a program.
  NameList module;
  /// Options with which no code is run.
  NameList inert;
  /// The option that makes it rewrite its operands.
  NameList in_place;
  bool is_shell = false;
};

constexpr Interpreter interpreters[] = {
    {.programs = "sh bash dash zsh ksh ash mksh fish csh tcsh rbash source .",
     .valued = "-o -O --rcfile --init-file",
     .inert = "-n --version --help",
     .is_shell = true},
    {.programs = "python python2 python3 python2.* python3.* pypy pypy3 ipython",
     .code = "-c",
     .valued = "-W -X",
     .module = "-m",
     .inert = "-V --version -h --help"},
    {.programs = "node nodejs bun tsx ts-node",
     .code = "-e -p -pe --eval --print",
     .valued = "-r --require --import --loader --input-type --env-file",
     .inert = "-v --version -c --check --test"},
    {.programs = "perl", .code = "-e -E", .valued = "-I -M -m -F", .inert = "-v", .in_place = "-i"},
    {.programs = "ruby", .code = "-e", .valued = "-I -r -C -F", .inert = "--version", .in_place = "-i"},
    {.programs = "php", .code = "-r", .valued = "-d -c -t", .inert = "-v --version -l -S -m"},
    {.programs = "lua lua5.* luajit rscript julia osascript", .code = "-e", .inert = "-v --version"},
    {.programs = "pwsh powershell", .code = "-c -Command"},
};

constexpr NameList standard_input = "- /dev/stdin /dev/fd/0 /proc/self/fd/0";

void run_code(const Call& call, bool is_shell, const Word& code, WordSpan arguments, const Stream& input) {
  if (is_shell) {
    call.shell.run_script(code, arguments, input);
  } else {
    judge_inline_code(call, code);
  }
}

void run_file(const Call& call, bool is_shell, const Word& file, WordSpan arguments) {
  call.review.reads(file);
  const Stream content = call.review.content_of(file);
  const bool is_computed =
      listed("/dev/fd/* /proc/*/fd/*", file.text) || (is_shell && file.text == std::string{any_text});
  if (is_computed || content.is_fetched) {
    call.review.ask_about_hidden(content.is_fetched ? "runs a file that was just downloaded or decoded"
                                                    : runs_computed_text);
  } else if (content.text && !content.text->text.contains(any_text)) {
    run_code(call, is_shell, {.text = content.text->text}, arguments, call.input);
  }
}

void run_input(const Call& call, bool is_shell, WordSpan arguments) {
  if (call.input.text && !call.input.is_fetched) {
    run_code(call, is_shell, *call.input.text, arguments, {});
  } else if (call.input.file) {
    run_file(call, is_shell, *call.input.file, arguments);
  } else if (call.input.is_piped || is_shell) {
    call.review.ask_about_hidden("runs whatever arrives on its input");
  }
}

/// Judges `python -m NAME ...` as the program NAME. False if no module is run.
bool run_module(const Call& call, const Interpreter& interpreter, const Arguments& arguments) {
  Words words = arguments.values(interpreter.module);
  if (words.empty()) {
    return false;
  }
  words.resize(1);
  const auto name =
      std::ranges::find_if(call.words, [&](const Word& word) { return word.text.ends_with(words[0].text); });
  words.insert(words.end(), name + 1, call.words.end());
  call.shell.run_program(words, call.input);
  return true;
}

/// `+x` and `+o name` switch a shell's options off, and would otherwise look like its script.
Words with_plus_as_minus(WordSpan words) {
  Words plain(words.begin(), words.end());
  for (Word& word : plain) {
    if (listed("+e +x +u +o +O +eu +ex", word.text)) {
      word.text.front() = '-';
    }
  }
  return plain;
}

}  // namespace

bool judge_interpreter(const Call& call) {
  const Interpreter* interpreter = row_for(interpreters, call.program);
  if (interpreter == nullptr) {
    return false;
  }
  call.review.may_change_things();
  const bool is_shell = interpreter->is_shell;
  const Words words = with_plus_as_minus(call.words);
  const std::string valued =
      fmt::format("{} {} {}", interpreter->code, interpreter->valued, interpreter->module);
  const Arguments arguments(words, valued, Arguments::Order::options_first);
  const Words code = arguments.values(interpreter->code);
  if (code.empty() && run_module(call, *interpreter, arguments)) {
    return true;
  }
  for (const Word& value : arguments.values(interpreter->valued)) {
    judge_possible_path(call.review, value);
  }
  const WordSpan operands = arguments.operands;
  const WordSpan rest = operands.subspan(std::min<std::size_t>(1, operands.size()));
  if (is_shell && arguments.has("-c") && !operands.empty()) {
    call.shell.run_script(operands.front(), rest.subspan(std::min<std::size_t>(1, rest.size())), call.input);
    return true;
  }
  if (!code.empty()) {
    judge_inline_code(call, joined(code, '\n'));
  } else if (arguments.has(interpreter->inert)) {
    call.review.reads(operands.empty() ? Word{} : operands.front());
  } else if (operands.empty() || listed(standard_input, operands.front().text) ||
             (is_shell && arguments.has("-s"))) {
    run_input(call, is_shell, operands);
  } else {
    run_file(call, is_shell, operands.front(), rest);
  }
  for (const Word& operand : code.empty() ? rest : operands) {
    arguments.has(interpreter->in_place) ? call.review.writes(operand)
                                         : judge_possible_path(call.review, operand);
  }
  // A script such as `manage.py` has subcommands of its own.
  if (code.empty() && !operands.empty()) {
    judge_risky_uses({call.review, call.shell, operands.front().file_name().text, rest, call.input});
  }
  return true;
}

void judge_executable(const Call& call, const Word& file) {
  const Stream content = call.review.content_of(file);
  const std::string_view text = content.text ? std::string_view(content.text->text) : "";
  const std::string_view first_line = text.substr(0, text.find('\n'));
  run_file(call, !first_line.starts_with("#!") || first_line.contains("sh"), file, call.words);
}

}  // namespace engine::permissions::shell
