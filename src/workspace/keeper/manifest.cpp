#include "workspace/keeper/manifest.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>

namespace engine::keeper {
namespace {

constexpr std::string_view end_mark = "end of manifest 1";
constexpr std::size_t bytes_per_write = std::size_t{256} << 10U;
constexpr std::size_t min_entry_bytes = 64;

}  // namespace

Manifest Manifest::read(const std::string& name) {
  Manifest manifest;
  if (!std::filesystem::is_regular_file(name)) {
    return manifest;
  }
  std::string bytes(std::filesystem::file_size(name), '\0');
  std::ifstream(name).read(bytes.data(), std::ssize(bytes));
  if (!bytes.ends_with(end_mark)) {
    return manifest;
  }
  manifest.entries.reserve(bytes.size() / min_entry_bytes);
  for (std::string_view fields(bytes.data(), bytes.size() - end_mark.size()); !fields.empty();) {
    Entry& entry = manifest.entries[std::string(take_field(fields))];
    entry.before = take_state(fields);
    const std::string_view signature = take_field(fields);
    std::from_chars(signature.begin(), signature.end(), entry.signature);
  }
  return manifest;
}

void Manifest::write(const std::string& name) const {
  std::ofstream file(name);
  std::string fields;
  for (const auto& [path, entry] : entries) {
    if (entry.now.kind != FileKind::absent) {
      put_field(fields, path);
      put_state(fields, entry.now);
      put_field(fields, std::to_string(entry.signature));
    }
    if (fields.size() >= bytes_per_write) {
      file << fields;
      fields.clear();
    }
  }
  if (!(file << fields << end_mark).flush()) {
    throw std::system_error(errno, std::generic_category(), "cannot write the list of files");
  }
}

FileState Manifest::state_of(std::string path, FileState Entry::* when) const {
  for (bool is_ancestor = false; !path.empty(); is_ancestor = true) {
    const auto found = entries.find(path);
    if (found != entries.end() && (found->second.*when).kind != FileKind::absent) {
      const FileState& state = found->second.*when;
      if (!is_ancestor) {
        return state;
      }
      return {.kind = state.is_kept() ? FileKind::absent : FileKind::unseen};
    }
    path.resize(path.rfind('/'));
  }
  return {.kind = FileKind::unseen};
}

FileChanges Manifest::changes() const {
  FileChanges changes;
  for (const auto& [path, entry] : entries) {
    if (entry.before == entry.now) {
      continue;
    }
    FileChange change{path, state_of(path, &Entry::before), state_of(path, &Entry::now)};
    if (change.before.kind != FileKind::unseen && change.after.kind != FileKind::unseen) {
      changes.push_back(std::move(change));
    }
  }
  std::ranges::sort(changes, {}, &FileChange::path);
  return changes;
}

}  // namespace engine::keeper
