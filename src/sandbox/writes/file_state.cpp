#include "sandbox/writes/file_state.hpp"

#include <algorithm>
#include <charconv>

namespace engine::sandbox {

bool FileState::is_kept() const {
  return kind == FileKind::absent || kind == FileKind::file || kind == FileKind::link ||
         kind == FileKind::folder;
}

bool is_in_repository(std::string_view path) {
  return path.contains("/.git/") || path.ends_with("/.git");
}

void put_field(std::string& fields, std::string_view field) {
  fields.append(field).push_back('\0');
}

void put_state(std::string& fields, const FileState& state) {
  fields.push_back(static_cast<char>(state.kind));
  put_field(fields, std::to_string(state.mode));
  put_field(fields, state.content);
}

std::string to_fields(const FileChanges& changes) {
  std::string fields;
  for (const FileChange& change : changes) {
    put_field(fields, change.path);
    put_state(fields, change.before);
    put_state(fields, change.after);
  }
  return fields;
}

std::string to_fields(const FileMoves& moves) {
  std::string fields;
  for (const FileMove& move : moves) {
    put_field(fields, move.from);
    put_field(fields, move.to);
  }
  return fields;
}

std::string_view take_field(std::string_view& fields) {
  const std::string_view field = fields.substr(0, fields.find('\0'));
  fields.remove_prefix(std::min(fields.size(), field.size() + 1));
  return field;
}

FileState take_state(std::string_view& fields) {
  const std::string_view kind_and_mode = take_field(fields);
  FileState state{.kind = FileKind::unseen, .content = std::string(take_field(fields))};
  if (!kind_and_mode.empty()) {
    state.kind = static_cast<FileKind>(kind_and_mode.front());
    std::from_chars(kind_and_mode.begin() + 1, kind_and_mode.end(), state.mode);
  }
  return state;
}

FileChanges changes_from(std::string_view fields) {
  FileChanges changes;
  while (!fields.empty()) {
    changes.push_back({std::string(take_field(fields)), take_state(fields), take_state(fields)});
  }
  return changes;
}

FileMoves moves_from(std::string_view fields) {
  FileMoves moves;
  while (!fields.empty()) {
    moves.push_back({std::string(take_field(fields)), std::string(take_field(fields))});
  }
  return moves;
}

}  // namespace engine::sandbox
