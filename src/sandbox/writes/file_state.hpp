#pragma once

// How the Engine and its two helpers describe files to each other. A file name can hold any byte but NUL, so
// all of it is fields that end in NUL.

#include <string>
#include <string_view>
#include <vector>

namespace engine::sandbox {

/// The letters are stored.
enum class FileKind : char {
  absent = '-',
  file = 'f',
  link = 'l',
  folder = 'd',
  // For the remaining kinds, a change is detected but no copy is kept.
  ignored = 'i',
  too_large = 'b',
  unreadable = 'u',
  special = 's',
  repository = 'g',
  /// Nobody saw it: it is outside the roots, or its recorder was killed.
  unseen = '?',
};

struct FileState {
  FileKind kind = FileKind::absent;
  unsigned mode = 0;
  /// A file's object id, a link's target, or a fingerprint of what is left out. It is empty for a file that
  /// changed again before it could be read.
  std::string content;

  [[nodiscard]] bool is_kept() const;
  bool operator==(const FileState&) const = default;
};

struct FileChange {
  /// Absolute.
  std::string path;
  FileState before;
  FileState after;

  bool operator==(const FileChange&) const = default;
};

using FileChanges = std::vector<FileChange>;

/// A rename. What one path held lives on under another.
struct FileMove {
  std::string from;
  std::string to;
};

using FileMoves = std::vector<FileMove>;

/// Whether a path is a `.git`, or lies in one. No copy is kept of these, and none is ever restored.
bool is_in_repository(std::string_view path);

void put_field(std::string& fields, std::string_view field);
void put_state(std::string& fields, const FileState& state);
std::string to_fields(const FileChanges& changes);
std::string to_fields(const FileMoves& moves);

// These consume what they read. Past the end, a field is empty.
std::string_view take_field(std::string_view& fields);
FileState take_state(std::string_view& fields);
FileChanges changes_from(std::string_view fields);
FileMoves moves_from(std::string_view fields);

}  // namespace engine::sandbox
