#include "sandbox/helper/file_operations.hpp"

#include <utility>

#include <unistd.h>

#include "base/erased_text.hpp"
#include "sandbox/helper/file_batch.hpp"
#include "sandbox/helper/file_page.hpp"
#include "sandbox/helper/file_selection.hpp"
#include "sandbox/helper/file_version.hpp"
#include "sandbox/helper/folder_growth.hpp"
#include "sandbox/helper/system.hpp"
#include "sandbox/helper/target_file.hpp"
#include "sandbox/helper/text_edit.hpp"
#include "sandbox/helper/text_encoding.hpp"
#include "sandbox/helper/unified_diff.hpp"

namespace engine::sandbox::helper {
namespace {

/// Enough of a file to tell its encoding.
constexpr std::size_t sample_bytes = max_edited_bytes;
/// The operation's name, and the members of a Change.
constexpr std::size_t change_arguments = 6;

void refuse_new_marks(std::string_view before, std::string_view after) {
  if (count_erased_marks(after) > count_erased_marks(before)) {
    die("permission_denied: " + std::string(erased_text_refusal));
  }
}

/// The arguments that `write` and `edit` share.
struct Change {
  std::string path;
  std::string seen;
  std::string name_in_diff;
  bool may_quote = false;
  bool is_preview = false;

  /// Makes the change, unless this is a preview, and returns the file's version.
  [[nodiscard]] std::string apply(const TargetFile& file, std::string_view content) const {
    return is_preview ? seen : file.replace(content);
  }

  [[nodiscard]] std::string diff(std::optional<std::string_view> before, std::string_view after) const {
    return may_quote || !before ? unified_diff(name_in_diff, before, after) : "";
  }
};

Change change_from(const std::vector<std::string>& arguments) {
  return {.path = arguments.at(1),
          .seen = arguments.at(2),
          .name_in_diff = arguments.at(3),
          .may_quote = arguments.at(4) == "quote",
          .is_preview = arguments.at(5) == "preview"};
}

void report(const std::string& version, const std::string& summary, const std::string& diff) {
  write_to(STDOUT_FILENO, version + '\n' + summary + '\0' + diff);
}

/// `read_file` shows such a file as text, which invites writing that text back.
void refuse_to_flatten(std::string_view path, std::string_view before, std::string_view content) {
  const auto loses = [&](std::string_view signature) {
    return before.starts_with(signature) && !content.starts_with(signature);
  };
  if (loses("PK\3\4") || loses("%PDF-") || (path.ends_with(".ipynb") && loses("{"))) {
    die("binary_file: this is a document or an archive, and plain text would destroy it. Change it with a "
        "program in bash, or write to another name");
  }
}

void write_file(Change change) {
  const std::string& path = change.path;
  std::string content = read_from(STDIN_FILENO);
  if (access(path.c_str(), F_OK) != 0) {
    refuse_new_marks("", content);
    if (change.is_preview) {
      // Opening the target would make its folders.
      return report("", "", change.diff(std::nullopt, content));
    }
  }
  const TargetFile file(path, change.is_preview ? TargetFile::Absent::refuse : TargetFile::Absent::create);
  std::optional<std::string> before;
  if (file.exists()) {
    const int old_file = file.open_to_read();
    if (!change.seen.empty() && change.seen != file_version(old_file)) {
      die("file_changed: " + path +
          " has changed since it was read, and was not overwritten. Read it again from the start with "
          "read_file, and keep the changes; or use edit_file");
    }
    before = read_from(old_file, sample_bytes);
    change.may_quote = change.may_quote && file.size() <= sample_bytes;
    if (const auto conflict = encoding_conflict(*before, content)) {
      die(*conflict);
    }
    refuse_to_flatten(path, *before, content);
    refuse_new_marks(*before, content);
    content = in_style_of(*before, std::move(content));
  }
  const std::string diff = change.diff(before, content);
  report(
      change.apply(file, content),
      (file.exists() ? "Replaced " : "Created ") + path + " (" + std::to_string(content.size()) + " bytes).",
      diff);
}

/// The edits refer to `texts`.
std::vector<Edit> edits_from(const std::vector<std::string>& arguments, std::string_view texts,
                             bool may_quote) {
  const auto take = [&](const std::string& size) {
    const std::string_view text = texts.substr(0, std::stoull(size));
    texts.remove_prefix(text.size());
    return text;
  };
  std::vector<Edit> edits;
  for (std::size_t at = change_arguments; at < arguments.size(); at += 3) {
    edits.push_back({.old_text = take(arguments.at(at)),
                     .new_text = take(arguments.at(at + 1)),
                     .replace_all = arguments.at(at + 2) == "all",
                     .may_quote = may_quote});
  }
  return edits;
}

/// Says which of several edits failed. `error` is a reason, a colon and an explanation.
std::string with_position(std::string error, std::size_t index, std::size_t count) {
  if (count > 1) {
    error.insert(error.find(':') + 1, " edit " + std::to_string(index + 1) + " of " + std::to_string(count) +
                                          " failed, so none was made:");
  }
  return error;
}

void edit_file(const Change& change, const std::vector<Edit>& edits) {
  const TargetFile file(change.path, TargetFile::Absent::refuse);
  if (file.size() > max_edited_bytes) {
    die("too_large: " + change.path + " is over 64 MiB; change it with bash");
  }
  const int old_file = file.open_to_read();
  const bool has_unseen_changes = !change.seen.empty() && change.seen != file_version(old_file);
  const std::string before = read_from(old_file, max_edited_bytes);
  std::string content;
  std::string summary = "Edited " + change.path + ":";
  for (std::size_t index = 0; index < edits.size(); ++index) {
    auto edited = edit_text(index == 0 ? before : std::as_const(content), edits[index]);
    if (!edited) {
      die(with_position(edited.error(), index, edits.size()));
    }
    refuse_new_marks(edits[index].old_text, edits[index].new_text);
    content = std::move(edited->content);
    summary += " " + std::to_string(edited->replacements) +
               (edited->replacements == 1 ? " replacement, at line " : " replacements, from line ") +
               std::to_string(edited->first_line) + (index + 1 < edits.size() ? ";" : ".");
  }
  const std::string diff = change.diff(before, content);
  const std::string version = change.apply(file, content);
  // An edit keeps the changes of others, but does not show them to the caller.
  report(has_unseen_changes ? change.seen : version, summary, diff);
}

}  // namespace

void run_file_operation(const std::vector<std::string>& arguments) {
  const std::string& name = arguments.at(0);
  const auto number = [&](std::size_t index) { return std::stoull(arguments.at(index)); };
  if (name == "read") {
    const TargetFile file(arguments.at(1), TargetFile::Absent::refuse);
    // The version comes first, so that a save during the read counts as not seen.
    write_to(STDOUT_FILENO, file_version(file.open_to_read()) + "\n");
    print_page(file, {.line = number(2), .lines = number(3), .byte = number(4)});
  } else if (name == "write") {
    write_file(change_from(arguments));
  } else if (name == "edit") {
    const Change change = change_from(arguments);
    const std::string texts = read_from(STDIN_FILENO);
    edit_file(change, edits_from(arguments, texts, change.may_quote));
  } else if (name == "read-many") {
    print_files(read_from(STDIN_FILENO), number(1));
  } else if (name == "select") {
    print_selected(selection_from(arguments), read_from(STDIN_FILENO));
  } else if (name == "measure") {
    const FolderGrowth growth(arguments.at(1), read_from(STDIN_FILENO));
    write_to(STDOUT_FILENO,
             std::to_string(growth.total_bytes()) + " " + std::to_string(growth.added_bytes()));
  } else if (name == "trim") {
    write_to(STDOUT_FILENO, FolderGrowth(arguments.at(1), read_from(STDIN_FILENO)).trim(number(2)));
  } else {
    die("internal: no file operation is called " + name);
  }
}

}  // namespace engine::sandbox::helper
