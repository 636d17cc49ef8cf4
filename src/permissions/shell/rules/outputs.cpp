// What well-known programs print, so that substitutions and pipes from them can be followed.

#include "permissions/shell/rules/rules.hpp"
#include "permissions/shell/shell/escapes.hpp"

namespace engine::permissions::shell {
namespace {

constexpr NameList fetchers = "curl wget base64 base32 xxd openssl nc";

std::optional<Word> echoed(const Call& call) {
  const Arguments arguments(call.words, "", Arguments::Order::options_first);
  const bool has_only_own_options = std::ranges::all_of(
      arguments.options, [](const Arguments::Option& option) { return listed("-n -e -E", option.name); });
  Word text = joined(has_only_own_options ? WordSpan(arguments.operands) : call.words);
  if (arguments.has("-e")) {
    text.text = decode_escapes(text.text);
  }
  text.is_output = true;
  return text;
}

std::optional<Word> printed(const Call& call) {
  if (call.words.empty()) {
    return std::nullopt;
  }
  const std::string& format = call.words.front().text;
  const bool prints_arguments = listed(R"(%s %s\n %b %b\n)", format);
  Word text = prints_arguments ? joined(call.words.subspan(1), '\n') : Word{.text = decode_escapes(format)};
  text.is_output = true;
  return prints_arguments || !format.contains('%') ? std::optional(text) : std::nullopt;
}

std::optional<Word> passed_through(const Call& call) {
  if (!call.input.text || (call.program == "cat" && !call.words.empty())) {
    return std::nullopt;
  }
  return call.input.text;
}

std::optional<Word> located(const Call& call) {
  const Arguments arguments(call.words, "");
  return arguments.operands.size() == 1 ? std::optional(arguments.operands.front()) : std::nullopt;
}

std::optional<Word> parent_folder(const Call& call) {
  const auto file = located(call);
  if (!file || !file->text.contains('/')) {
    return std::nullopt;
  }
  return file->with_text(fs::path(file->text).parent_path().native());
}

std::optional<Word> working_directory(const Call& call) {
  return Word{.text = call.review.directory};
}

std::optional<Word> temporary_file(const Call& /*call*/) {
  return Word{.text = std::string("/tmp/tmp.") + any_number};
}

std::optional<Word> number(const Call& /*call*/) {
  return unknown_word(any_number);
}

struct Printer {
  NameList programs;
  std::optional<Word> (*print)(const Call&);
};

constexpr Printer printers[] = {
    {"echo", echoed},
    {"printf", printed},
    {"cat tee", passed_through},
    {"which command type realpath readlink", located},
    {"dirname", parent_folder},
    {"pwd", working_directory},
    {"mktemp", temporary_file},
    {"nproc seq", number},
    {"find", found_files},
};

}  // namespace

Stream output_of(const Call& call) {
  const Printer* printer = row_for(printers, call.program);
  return {.text = printer != nullptr ? printer->print(call) : std::nullopt,
          .is_fetched = call.input.is_fetched || listed(fetchers, call.program)};
}

}  // namespace engine::permissions::shell
