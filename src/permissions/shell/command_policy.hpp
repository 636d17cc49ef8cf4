#pragma once

// permissions/shell/ exists to find the risks in a bash command without running it. Its shell/ parses and
// expands the text as bash would, and its rules/ judge each program that would run.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"
#include "permissions/shell/restricted_paths.hpp"
#include "permissions/shell/word.hpp"

namespace engine::permissions {

/// Where a command runs. All paths are absolute.
struct PolicyPlaces {
  fs::path working_directory;
  std::vector<fs::path> roots;
  /// What `~` and `$HOME` stand for when the command runs.
  fs::path home;
};

/// One run of a program or a builtin, at any depth of wrappers and substitutions.
struct Invocation {
  shell::Words words;
  /// The simple command as it was written. Empty if another program runs this one.
  std::string written;
};

struct Risk {
  std::string reason;
  /// The index of the invocation that causes it. A redirect or an assignment belongs to none.
  std::optional<std::size_t> invocation;
  /// Set if the risk is this access to a restricted path.
  fs::path path;
  PathAccess access = PathAccess::read;
};

struct CommandVerdict {
  /// Why a person must agree first, in plain words that name the offending part. Without a value, the command
  /// may run.
  std::optional<std::string> risk;
  /// The command is known to change nothing, so it needs no checkpoint. Never set with `risk`.
  bool read_only = false;
  /// The files that it is known to write or remove, absolute and normal. It may write others.
  std::vector<fs::path> writes;
  /// The files and patterns that it gives to a program which prints them, such as `cat` or `grep`. They are
  /// absolute and normal. What is printed may still go into a pipe or a file.
  std::vector<fs::path> printed;
  /// The restricted files, folders and patterns that it gives to such a program.
  std::vector<fs::path> restricted_printed;
  /// It is not known merely to read. Unlike `read_only`, this does not count a restricted read against it.
  bool may_destroy = false;

  // Permission rules are matched against the rest.

  std::string line;
  std::vector<Invocation> invocations;
  /// All of them, of which `risk` is the first.
  std::vector<Risk> risks;
  /// Why it may run more than `invocations`, if it may.
  std::optional<std::string> hidden_commands;
  /// The files that it is known to read, absolute and normal.
  std::vector<fs::path> reads;
};

/// Judges a bash command from its text alone: nothing is run and no file is opened. Text that is too long or
/// too deeply nested to check is a risk. Safe to call from any thread.
CommandVerdict check_command(std::string_view command, const PolicyPlaces& places);

}  // namespace engine::permissions
