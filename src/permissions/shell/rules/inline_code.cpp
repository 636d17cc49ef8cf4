// Code in other languages is not parsed. These rules find only what it plainly does.

#include <fmt/format.h>
#include <re2/re2.h>

#include "permissions/shell/rules/rules.hpp"
#include "permissions/shell/shell/escapes.hpp"

namespace engine::permissions::shell {
namespace {

/// Code with each string literal replaced by its number in double quotes, so that text is not taken for code.
struct Outline {
  std::string code;
  std::vector<std::string> strings;

  /// The literals that `part` of the code holds.
  [[nodiscard]] Words strings_in(re2::StringPiece part) const {
    static const RE2 reference(R"re("(\d+)")re");
    Words found;
    for (std::size_t index = 0; RE2::FindAndConsume(&part, reference, &index) && index < strings.size();) {
      found.push_back({.text = strings[index]});
    }
    return found;
  }
};

/// Removes the string literal that `code` starts with, and returns its text. A short one ends with its line.
std::string take_string(std::string_view& code) {
  const std::string triple(3, code.front());
  const std::string quote = code.starts_with(triple) ? triple : triple.substr(2);
  const bool ends_with_line = quote == "'" || quote == "\"";
  code.remove_prefix(quote.size());
  std::size_t end = 0;
  while (end < code.size() && !code.substr(end).starts_with(quote) &&
         (!ends_with_line || code[end] != '\n')) {
    end += code[end] == '\\' ? 2 : 1;
  }
  std::string text = unescape(code.substr(0, end), "\"'\\");
  code.remove_prefix(std::min(end + quote.size(), code.size()));
  return text;
}

Outline outline_of(std::string_view code, bool backticks_run) {
  Outline outline;
  while (!code.empty()) {
    if (std::string_view("\"'`").contains(code.front())) {
      const std::string number = fmt::format("\"{}\"", outline.strings.size());
      outline.code += backticks_run && code.front() == '`' ? fmt::format(" system({})", number) : number;
      outline.strings.push_back(take_string(code));
    } else if (code.starts_with("# ") || code.starts_with("// ")) {
      code.remove_prefix(std::min(code.find('\n'), code.size()));
    } else {
      outline.code += code.front();
      code.remove_prefix(1);
    }
  }
  return outline;
}

struct RiskyPattern {
  RE2 pattern;
  std::string_view action;
};

void find_risky_patterns(Review& review, const Outline& outline) {
  static const RiskyPattern risky_patterns[] = {
      {R"(\b(rmtree|removedirs|remove_tree|rimraf|rm_rf|rm_r|remove_entry(_secure)?|remove_dir|removeSync)\b)"
       R"(|\b(rm|rmSync|rmdir|rmdirSync|remove|unlink)\s*\([^;\n]*recursive\s*[:=]\s*(true|TRUE|!0))"
       R"(|Remove-Item.*-Recurse)",
       "runs code that deletes a folder and all that it holds"},
      {R"(\b(unlink|unlinkSync|os\.remove|File\.delete)\b.{0,80}(\b(r?glob|listdir|iterdir|walk)\b|<\*|Dir\[))"
       R"(|\b(r?glob|listdir|iterdir|walk|readdirSync)\b.{0,80}\n?.{0,40}\b(unlink|unlinkSync|os\.remove)\b)",
       "runs code that deletes many files"},
      {R"((^|[^.\w])(exec|eval|os\.system)\b.{0,80}\b(urlopen|requests\.get|b64decode|base64_decode|decode_base64|fromhex)"
       R"(|atob|Buffer\.from|stdin|STDIN|input|fetch|environ|file_get_contents|decompress)\b)",
       runs_computed_text},
      {R"(while\s*\(?(True|true|1)\)?\s*[:{]?\s*(os\.)?fork\b|\bfork(\(\))?\s+while\b|loop\s*\{\s*fork\b)",
       is_fork_bomb},
      {R"(\bpty\.spawn\b|\bdup2\s*\(\s*\w+\.fileno)", "runs code that hands a shell to something else"},
  };
  for (const RiskyPattern& risky : risky_patterns) {
    if (RE2::PartialMatch(outline.code, risky.pattern)) {
      review.ask(risky.action);
    }
  }
}

/// Judges the commands that the code starts with a literal, or with a list of them.
void follow_commands(const Call& call, const Outline& outline) {
  static const RE2 start(
      R"re((?:\b(?:system|popen|Popen|execSync|execFile|execFileSync|spawn|spawnSync|shell_exec|passthru|os\.execute)re"
      R"re(|check_call|check_output|getoutput|execvp?)|\b(run|call)|(?:^|[^.\w]|cp\.|process\.|\)\.)exec))re"
      R"re(\s*\(?\s*(\[?\s*f?"\d+"(?:\s*,\s*\[?\s*(?:f?"\d+"|[\w.$]+\b[,\]]?))*)(\s*[+.%]?))re");
  re2::StringPiece rest(outline.code);
  std::string list;
  std::string continuation;
  std::string common_name;
  const bool uses_subprocess = outline.code.contains("subprocess");
  while (RE2::FindAndConsume(&rest, start, &common_name, &list, &continuation) &&
         call.review.spend(list.size())) {
    const Words words = common_name.empty() || uses_subprocess ? outline.strings_in(list) : Words{};
    if (words.size() > 1) {
      call.shell.run_program(words, {});
    } else if (!words.empty()) {
      const std::string more = trim(continuation).empty() ? "" : std::string{any_listed_name};
      call.shell.run_script({.text = words.front().text + more}, {}, {});
    }
  }
}

void follow_files(Review& review, const Outline& outline) {
  static const RE2 opening(
      R"(\b(?:open|fopen|Path|expanduser|expand_path|read|readlines|readFile|readFileSync)"
      R"(|writeFile|writeFileSync|appendFileSync|file_get_contents|copy|copyfile|home\(\))"
      R"(|homedir\(\))\s*[(/+,]([^;\n)]*))");
  re2::StringPiece rest(outline.code);
  for (std::string arguments; RE2::FindAndConsume(&rest, opening, &arguments);) {
    const Words strings = outline.strings_in(arguments);
    if (strings.size() > 1 && listed("w a wb ab w+ a+", strings[1].text)) {
      review.writes(strings.front());
    } else if (!strings.empty()) {
      review.reads(strings.front());
    }
  }
}

/// The first operand, unless options give the program's text.
Word program_text(const Arguments& arguments, NameList text_options, NameList file_options) {
  if (arguments.has(text_options) || arguments.has(file_options) || arguments.operands.empty()) {
    return joined(arguments.values(text_options), '\n');
  }
  return arguments.operands.front();
}

}  // namespace

void judge_inline_code(const Call& call, const Word& code) {
  if (code.is_output || code.with_text(trim(code.text)).is_opaque()) {
    call.review.ask_about_hidden(runs_computed_text);
  }
  if (call.review.spend(4 * code.text.size())) {
    static const RE2 quoted_command(R"((?:\bqx|%x)[({]([^)}\n]{0,200})[)}])");
    const bool backticks_run = listed("perl ruby php", call.program);
    std::string text = code.text;
    if (backticks_run) {
      RE2::GlobalReplace(&text, quoted_command, R"(`\1`)");
    }
    const Outline outline = outline_of(text, backticks_run);
    find_risky_patterns(call.review, outline);
    follow_commands(call, outline);
    follow_files(call.review, outline);
  }
}

void judge_code_operand(const Call& call) {
  judge_inline_code(call, joined(arguments_of(call).operands));
}

void judge_editor(const Call& call) {
  for (const Word& word : call.words) {
    if (listed("!* :!* +!* silent*!*", word.text)) {
      call.shell.run_script(word.from(word.text.find('!') + 1), {}, {});
    }
  }
}

void judge_awk(const Call& call) {
  static const RE2 computed(R"re(system\s*\(\s*[^"\s]|\|&?\s*\w+\s*[;}]\s*close|\$\w+\s*\|\s*getline)re");
  static const RE2 pipe(R"re([^|]\|&?\s*("\d+")|("\d+")\s*\|\s*getline)re");
  static const RE2 redirect(R"re(\bprintf?\b[^;}\n]*>\s*("\d+"))re");
  static const RE2 input(R"re(getline[^;}\n]*<\s*("\d+"))re");
  static const RE2 effect(R"(system|getline|@|\bprintf?\b[^}]*[>|])");
  const Word program = program_text(arguments_of(call), "-e --source", "-f --file");
  const Outline outline = outline_of(program.text, false);
  if (!program.is_known() || RE2::PartialMatch(outline.code, effect)) {
    call.review.may_change_things();
  }
  if (RE2::PartialMatch(outline.code, computed)) {
    call.review.ask_about_hidden(runs_computed_text);
  }
  follow_commands(call, outline);
  std::string to;
  std::string from;
  for (re2::StringPiece rest(outline.code); RE2::FindAndConsume(&rest, pipe, &to, &from);) {
    call.shell.run_script(joined(outline.strings_in(to + from)), {}, {.is_piped = true});
  }
  for (re2::StringPiece rest(outline.code); RE2::FindAndConsume(&rest, redirect, &to);) {
    call.review.writes(joined(outline.strings_in(to)));
  }
  for (re2::StringPiece rest(outline.code); RE2::FindAndConsume(&rest, input, &from);) {
    call.review.reads(joined(outline.strings_in(from)));
  }
}

void judge_sed(const Call& call) {
  // One command with its addresses. RE2 has no back-references, so each usual delimiter is spelled out.
  static const RE2 command([] {
    std::string substitutions;
    for (const char delimiter : std::string_view("/|#,:@!;%~_+=")) {
      substitutions += fmt::format(R"(|[sy]{0}(?:\\.|[^\\{0}])*{0}(?:\\.|[^\\{0}])*{0}[gpiImM\d]*)",
                                   RE2::QuoteMeta(std::string{delimiter}));
    }
    return R"((?s)(?:[\s;{}\d$,~+!]|/(?:\\.|[^\\/])*/I?)*(?:([ewWrR])[ \t]*([^\n]*)|[aic#](?:\\.|[^\n])*)"
           R"(|[:btT][^;\n]*|[dDgGhHlnNpPqQxzF=]|$)" +
           substitutions + ")";
  }());
  const Word script = program_text(arguments_of(call), "-e --expression", "-f --file");
  re2::StringPiece rest(script.text);
  std::string letter;
  std::string argument;
  while (!rest.empty() && RE2::Consume(&rest, command, &letter, &argument)) {
    if (letter == "e") {
      call.shell.run_script(
          argument.empty() || argument.starts_with(';') ? unknown_word() : Word{.text = argument}, {}, {});
    } else if (!letter.empty()) {
      listed("w W", letter) ? call.review.writes({.text = argument}) : call.review.reads({.text = argument});
    }
  }
  if (!rest.empty() || !script.is_known()) {
    call.review.may_change_things();
  }
}

void judge_database_client(const Call& call) {
  static const RE2 quotation("'[^']*'");
  static const RE2 destruction(
      R"((?i)\b(drop\s+(table|database|schema|user|role|owned|column)|truncate\s+\w|flush(all|db)\b|dropDatabase)"
      R"(|drop\(\)|deleteMany\(\s*\{\s*\}|delete\s+from\s+\S+\s*(;|$)))");
  Words texts(call.words.begin(), call.words.end());
  texts.push_back(call.input.text.value_or(Word{}));
  for (Word& text : texts) {
    RE2::GlobalReplace(&text.text, quotation, "''");
    if (RE2::PartialMatch(text.text, destruction)) {
      call.review.ask("deletes the contents of a database");
    }
    if (listed(R"(.shell*|.system*|\! *)", text.text, '|') && text.text.contains(' ')) {
      call.shell.run_script(text.from(text.text.find(' ')), {}, {});
    }
  }
}

}  // namespace engine::permissions::shell
