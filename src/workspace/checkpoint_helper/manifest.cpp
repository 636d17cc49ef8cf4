#include "workspace/checkpoint_helper/manifest.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>

namespace engine::workspace::checkpoint_helper {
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
    Entry& entry = manifest.entries[std::string(sandbox::take_field(fields))];
    entry.before = sandbox::take_state(fields);
    const std::string_view signature = sandbox::take_field(fields);
    std::from_chars(signature.begin(), signature.end(), entry.signature);
  }
  return manifest;
}

void Manifest::write(const std::string& name) const {
  std::ofstream file(name);
  std::string fields;
  for (const auto& [path, entry] : entries) {
    if (entry.now.kind != sandbox::FileKind::absent) {
      sandbox::put_field(fields, path);
      sandbox::put_state(fields, entry.now);
      sandbox::put_field(fields, std::to_string(entry.signature));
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

sandbox::FileState Manifest::state_of(std::string path, sandbox::FileState Entry::* when) const {
  for (bool is_ancestor = false; !path.empty(); is_ancestor = true) {
    const auto found = entries.find(path);
    if (found != entries.end() && (found->second.*when).kind != sandbox::FileKind::absent) {
      const sandbox::FileState& state = found->second.*when;
      if (!is_ancestor) {
        return state;
      }
      return {.kind = state.is_kept() ? sandbox::FileKind::absent : sandbox::FileKind::unseen};
    }
    path.resize(path.rfind('/'));
  }
  return {.kind = sandbox::FileKind::unseen};
}

sandbox::FileChanges Manifest::changes() const {
  sandbox::FileChanges changes;
  for (const auto& [path, entry] : entries) {
    if (entry.before == entry.now) {
      continue;
    }
    sandbox::FileChange change{path, state_of(path, &Entry::before), state_of(path, &Entry::now)};
    if (change.before.kind != sandbox::FileKind::unseen && change.after.kind != sandbox::FileKind::unseen) {
      changes.push_back(std::move(change));
    }
  }
  std::ranges::sort(changes, {}, &sandbox::FileChange::path);
  return changes;
}

}  // namespace engine::workspace::checkpoint_helper
