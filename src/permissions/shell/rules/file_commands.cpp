// Common commands whose risk lies in their operands.

#include <re2/re2.h>

#include "permissions/shell/rules/rules.hpp"

namespace engine::permissions::shell {
namespace {

/// Files that a build or a run makes again.
constexpr NameList disposable_files =
    "*.o *.obj *.a *.d *.pyc *.pyo *.class *.gcda *.gcno *.tmp *.orig *.rej *.swp";

bool is_disposable(const Review& review, const Word& file) {
  const fs::path path = review.resolve(file);
  return listed(disposable_files, file.text) || (is_temporary(path) && !review.is_in_roots(path));
}

}  // namespace

void judge_emptying(Review& review, const Word& file) {
  if (review.spend(0) && !listed("*.log *.out /dev/*", file.text) && !is_disposable(review, file)) {
    review.ask("empties a file");
  }
}

void judge_rm(const Call& call) {
  for (const Word& file : arguments_of(call).operands) {
    if (file.text.contains(any_listed_name) || file.file_name().is_opaque()) {
      call.review.ask("deletes files whose names are only known once the command runs");
    } else if (file.is_pattern && call.review.spend(call.review.directory.native().size()) &&
               (file.file_name().text == "*" || !is_disposable(call.review, file))) {
      call.review.ask("deletes every file that fits a pattern");
    }
  }
}

void judge_mode(const Call& call) {
  static const RE2 special("0*[2-7][0-7]{3}|.*[+=][rwxXt]*s.*");
  static const RE2 open_to_all("[0-7]*[0-7]{2}[2367]|(.*,)?[ug]*[oa][ugoa]*[+=][rxX]*w.*");
  const Arguments arguments = arguments_of(call);
  const std::string mode = call.program == "chmod" ? std::string(arguments.operand(0))
                                                   : joined(arguments.values("-m --mode")).text;
  if (RE2::FullMatch(mode, special)) {
    call.review.ask("lets a program run with its owner's or its group's rights");
  } else if (RE2::FullMatch(mode, open_to_all)) {
    call.review.ask("lets every user change a file");
  }
}

void judge_dd(const Call& call) {
  for (const Word& word : call.words) {
    if (word.text.starts_with("if=")) {
      judge_possible_path(call.review, word);
    } else if (word.text.starts_with("of=") && word.text != "of=/dev/null") {
      call.review.ask("overwrites a file or a device with raw bytes");
      call.review.writes(word.from(3));
    }
  }
}

void judge_tar(const Call& call) {
  constexpr NameList scripts = "-I -F --use-compress-program --to-command --info-script";
  Words words(call.words.begin(), call.words.end());
  // In the old style the first word has no dash, and `f` need not come last in it.
  if (!words.empty() && !words.front().text.starts_with('-')) {
    std::string& letters = words.front().text;
    const bool names_archive = std::erase(letters, 'f') > 0;
    letters = "-" + letters + (names_archive ? "f" : "");
  }
  const Arguments arguments(words,
                            std::string(scripts) + " -f --file -C --directory -T --files-from -X --exclude");
  if (arguments.has("--remove-files --recursive-unlink")) {
    call.review.ask("deletes files as it goes");
  }
  for (const Word& action : arguments.values("--checkpoint-action")) {
    call.shell.run_script(action.text.starts_with("exec=") ? action.from(5) : Word{}, {}, {});
  }
  for (const Word& script : arguments.values(scripts)) {
    call.shell.run_script(script, {}, {.is_piped = true});
  }
  const bool packs = arguments.has("-c -r -u --create --append --update");
  for (const Word& archive : arguments.values("-f --file")) {
    (packs && archive.text != "-") ? call.review.writes(archive) : call.review.reads(archive);
  }
  const Words folders = arguments.values("-C --directory");
  const Word folder = folders.empty() ? Word{.text = "."} : folders.back();
  if (arguments.has("-x --extract --get")) {
    call.review.writes_below(folder);
    if (arguments.has("-P --absolute-names")) {
      call.review.ask("unpacks files to wherever the archive says");
    }
  }
  for (const Word& member : arguments.operands) {
    call.review.reads_tree(member.with_text((fs::path(folder.text) / member.text).native()));
  }
}

void judge_kill(const Call& call) {
  // A first word with a dash is the signal.
  const bool names_signal = call.words.size() > 1 && call.words.front().text.starts_with('-');
  for (const Word& target : call.words.subspan(names_signal ? 1 : 0)) {
    if (listed("-1 1", target.text)) {
      call.review.ask("ends every process");
    }
  }
}

void judge_download(const Call& call) {
  static const RE2 local(R"((\w+://)?(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])([:/].*)?)");
  const Arguments arguments = arguments_of(call);
  const bool saves_by_name =
      call.program == "wget" ? !arguments.has("-O --output-document") : arguments.has("-O --remote-name");
  for (const Word& address : arguments.operands) {
    if (saves_by_name && address.text.contains("://") &&
        !arguments.has("-P --directory-prefix --output-dir")) {
      call.review.writes(address.file_name(), {.is_fetched = true});
    }
  }
  if (std::ranges::any_of(arguments.operands,
                          [](const Word& word) { return RE2::FullMatch(word.text, local); })) {
    return;
  }
  const auto names_a_file = [](const Word& word) { return listed("@* *=@* -d@*", word.text); };
  if (equals_ignoring_case(joined(arguments.values("-X --request --method")).text, "DELETE")) {
    call.review.ask("deletes something on another system");
  } else if (arguments.has(call.program == "curl" ? "-T --upload-file" : "--post-file --body-file") ||
             std::ranges::any_of(call.words, names_a_file)) {
    call.review.ask("sends a file to another system");
  }
}

}  // namespace engine::permissions::shell
