#pragma once

#include <string>
#include <vector>

#include "permissions/read_filter.hpp"
#include "types/workspace.hpp"

namespace engine::agent {
struct Turn;
}  // namespace engine::agent

namespace engine::instructions {

inline constexpr std::size_t max_instruction_bytes = 32'768;

struct InstructionFile {
  fs::path path;
  /// Its start, a little more than `max_instruction_bytes` long at most, or why it was not read.
  Result<std::string> text;
};

/// Reads a workspace's files for a turn, as far as the turn could read them without asking. It keeps nothing
/// of the turn, so it can be used on a worker.
class InstructionFiles {
 public:
  explicit InstructionFiles(const agent::Turn& turn);

  /// Whether the agent asks for a usual file, and so for all the usual ones and the skills beside them.
  [[nodiscard]] bool follows_conventions() const;
  /// The roots, and the folders between one and the task's `cwd`. Outer ones come first.
  [[nodiscard]] std::vector<fs::path> starting_folders() const;
  /// The other folders of the workspace that are or hold these paths, which may be relative.
  [[nodiscard]] std::vector<fs::path> folders_towards(const std::vector<std::string>& paths) const;

  /// The instruction files of these folders, without empty ones, and without a copy beside its original.
  [[nodiscard]] std::vector<InstructionFile> in(const std::vector<fs::path>& folders) const;
  /// The text of any file, which is empty if there is none.
  [[nodiscard]] Result<std::string> read_start_of(const fs::path& path) const;

 private:
  void add_folders_towards(const fs::path& path, std::vector<fs::path>& folders) const;

  std::string name_;
  Workspace workspace_;
  permissions::ReadFilter filter_;
};

}  // namespace engine::instructions
