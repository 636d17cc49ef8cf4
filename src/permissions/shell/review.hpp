#pragma once

#include <map>
#include <set>

#include "permissions/shell/command_policy.hpp"
#include "permissions/shell/restricted_paths.hpp"
#include "permissions/shell/word.hpp"

namespace engine::permissions::shell {

constexpr std::size_t max_command_bytes = 256 * 1024;
constexpr int max_nesting = 32;
constexpr std::string_view nested_too_deeply = "it is nested too deeply to check";

/// Collects what is found about one command, and bounds the work spent on it.
class Review {
 public:
  explicit Review(const PolicyPlaces& places);

  /// The part of the command that is being judged, as it was written.
  std::string subject;
  /// The folder that it runs in.
  fs::path directory;
  /// Set while the arguments of a program that prints the files which it reads are judged.
  bool prints_files = false;
  /// The invocation to which risks are put down.
  std::optional<std::size_t> invocation;

  /// Returns its index.
  std::size_t add_invocation(WordSpan words, std::string written);

  /// Records that the subject is risky. `action` completes a sentence about it. The first risk is reported.
  void ask(std::string_view action);
  /// The same, for a subject that runs commands which the text does not show.
  void ask_about_hidden(std::string_view action);
  /// Records that the command cannot be checked, and ends the work on it.
  void give_up(std::string_view cause);
  /// Records that the command is not provably read-only.
  void may_change_things() { read_only_ = false; }

  /// Accounts for work, in bytes handled. False once the review has given up.
  bool spend(std::size_t bytes);

  void reads(const Word& file);
  /// Like `reads`, for a program that also takes everything below a folder.
  void reads_tree(const Word& folder);
  /// The program sees names and sizes, but no content.
  void lists(const Word& folder);
  void writes(const Word& file, const Stream& content = {});
  /// The program puts files below `folder`.
  void writes_below(const Word& folder);
  /// What the command itself put in `file` earlier, if anything.
  [[nodiscard]] Stream content_of(const Word& file) const;

  [[nodiscard]] fs::path resolve(const Word& file) const;
  [[nodiscard]] bool is_in_roots(const fs::path& path) const;
  [[nodiscard]] const PolicyPlaces& places() const { return places_; }
  [[nodiscard]] CommandVerdict verdict() &&;

 private:
  /// The restriction on a path, unless the review has given up.
  std::optional<std::string> restriction_on(const fs::path& path, bool is_pattern, PathAccess access);
  void note_risk(std::string_view action, fs::path path = {}, PathAccess access = PathAccess::read);
  void check_write(const fs::path& path, bool is_pattern);

  const PolicyPlaces& places_;
  std::vector<Invocation> invocations_;
  std::vector<Risk> risks_;
  std::optional<std::string> hidden_commands_;
  bool read_only_ = true;
  bool may_destroy_ = false;
  bool gave_up_ = false;
  std::size_t spent_ = 0;
  std::set<fs::path> reads_;
  std::set<fs::path> writes_;
  std::set<fs::path> printed_;
  std::set<fs::path> restricted_printed_;
  std::map<fs::path, Stream> contents_;
};

/// Whether `path` is in a folder for temporary files.
bool is_temporary(const fs::path& path);

/// `text` cut to a length that suits a message, with an ellipsis for each unknown part.
std::string excerpt(std::string_view text);

}  // namespace engine::permissions::shell
