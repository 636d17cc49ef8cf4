#include "sandbox/helper/file_operations.hpp"

#include <unistd.h>

#include "base/erased_text.hpp"
#include "sandbox/helper/file_page.hpp"
#include "sandbox/helper/file_version.hpp"
#include "sandbox/helper/folder_growth.hpp"
#include "sandbox/helper/system.hpp"
#include "sandbox/helper/target_file.hpp"
#include "sandbox/helper/text_edit.hpp"
#include "sandbox/helper/text_encoding.hpp"

namespace engine::sandbox::helper {
namespace {

/// Enough of a file to tell its encoding.
constexpr std::size_t sample_bytes = max_edited_bytes;

void refuse_new_marks(std::string_view before, std::string_view after) {
  if (count_erased_marks(after) > count_erased_marks(before)) {
    die("permission_denied: " + std::string(erased_text_refusal));
  }
}

void write_file(const std::string& path, const std::string& seen) {
  std::string content = read_from(STDIN_FILENO);
  if (access(path.c_str(), F_OK) != 0) {
    refuse_new_marks("", content);
  }
  const TargetFile file(path, TargetFile::Absent::create);
  if (file.exists()) {
    const int old_file = file.open_to_read();
    if (!seen.empty() && seen != file_version(old_file)) {
      die("file_changed: " + path +
          " has changed since it was read, and was not overwritten. Read it again from the start with "
          "read_file, and keep the changes; or use edit_file");
    }
    const std::string sample = read_from(old_file, sample_bytes);
    if (const auto conflict = encoding_conflict(sample, content)) {
      die(*conflict);
    }
    refuse_new_marks(sample, content);
    content = in_style_of(sample, std::move(content));
  }
  const std::string version = file.replace(content);
  write_to(STDOUT_FILENO, version + (file.exists() ? "\nReplaced " : "\nCreated ") + path + " (" +
                              std::to_string(content.size()) + " bytes).");
}

void edit_file(const std::string& path, std::size_t old_size, bool replace_all, const std::string& seen) {
  const TargetFile file(path, TargetFile::Absent::refuse);
  if (file.size() > max_edited_bytes) {
    die("too_large: " + path + " is over 64 MiB; change it with bash");
  }
  const std::string input = read_from(STDIN_FILENO);
  const std::string_view texts = input;
  const int old_file = file.open_to_read();
  const bool has_unseen_changes = !seen.empty() && seen != file_version(old_file);
  const auto edited = edit_text(read_from(old_file, max_edited_bytes),
                                {texts.substr(0, old_size), texts.substr(old_size), replace_all});
  if (!edited) {
    die(edited.error());
  }
  refuse_new_marks(texts.substr(0, old_size), texts.substr(old_size));
  const std::string version = file.replace(edited->content);
  // An edit keeps the changes of others, but does not show them to the caller.
  write_to(STDOUT_FILENO,
           (has_unseen_changes ? seen : version) + "\nEdited " + path + ": " +
               std::to_string(edited->replacements) +
               (edited->replacements == 1 ? " replacement, at line " : " replacements, from line ") +
               std::to_string(edited->first_line) + ".");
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
    write_file(arguments.at(1), arguments.at(2));
  } else if (name == "edit") {
    edit_file(arguments.at(1), number(2), arguments.at(3) == "all", arguments.at(4));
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
