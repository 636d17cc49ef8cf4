#include "workspace/checkpoint_helper/store.hpp"

#include <algorithm>
#include <filesystem>

#include <sys/file.h>

#include "sandbox/writes/write_log.hpp"
#include "workspace/checkpoint_helper/git.hpp"

namespace engine::workspace::checkpoint_helper {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t bytes_per_fetch = std::size_t{32} << 20U;

std::vector<fs::path> entries_of(const fs::path& folder) {
  return {fs::directory_iterator(folder), fs::directory_iterator()};
}

void add_ids(const sandbox::FileChanges& changes, std::set<std::string>& ids) {
  for (const sandbox::FileChange& change : changes) {
    for (const sandbox::FileState* state : {&change.before, &change.after}) {
      if (state->kind == sandbox::FileKind::file) {
        ids.insert(state->content);
      }
    }
  }
}

}  // namespace

Store::Store() : folder_(open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC)), loose_(folder_.get(), UINT64_MAX) {}

bool Store::has(const std::string& id) {
  return loose_.has(id) || packed_sizes().contains(id);
}

std::string Store::read(const std::string& id) {
  if (auto content = loose_.read(id)) {
    return std::move(*content);
  }
  if (!fetched_.contains(id) && packed_sizes().contains(id)) {
    fetch_from(id);
  }
  if (!fetched_.contains(id)) {
    throw std::runtime_error("its copy is missing from the checkpoint store");
  }
  return fetched_.at(id);
}

void Store::keep_only(const sandbox::FileChanges& wanted) {
  std::set<std::string> ids;
  add_ids(wanted, ids);
  {
    const sandbox::helper::CopyStore::Lock lock(loose_, LOCK_EX);
    for (const fs::path& entry : entries_of(".")) {
      if (entry.filename().native().starts_with(sandbox::write_log::file_prefix)) {
        const std::string bytes = read_all(std::ifstream(entry));
        std::string_view log = bytes;
        add_ids(sandbox::write_log::take_segments(log, true).changes, ids);
      } else if (entry.filename().native().starts_with(sandbox::helper::CopyStore::draft_prefix)) {
        fs::remove(entry);
      }
    }
    for (const fs::path& folder : entries_of("objects")) {
      for (const fs::path& object :
           folder.filename().native().size() == 2 ? entries_of(folder) : std::vector<fs::path>()) {
        if (!ids.contains(folder.filename().native() + object.filename().native())) {
          fs::remove(object);
        }
      }
    }
  }
  repack(ids);
}

const std::map<std::string, std::size_t>& Store::packed_sizes() {
  if (packed_sizes_) {
    return *packed_sizes_;
  }
  packed_sizes_.emplace();
  if (!fs::is_empty("objects/pack")) {
    std::ifstream listing =
        Git("git cat-file --batch-all-objects --batch-check='%(objectname) %(objectsize)' 2>/dev/null")
            .finish();
    std::string id;
    std::string size;
    while (listing >> id >> size) {
      // A loose object that is damaged has no size.
      if (size != "missing") {
        packed_sizes_->emplace(id, std::stoull(size));
      }
    }
  }
  return *packed_sizes_;
}

/// Fetches an object, and those that are expected after it.
void Store::fetch_from(const std::string& id) {
  fetched_.clear();
  expected_.erase(expected_.begin(), std::ranges::find(expected_, id));
  Git reading("git cat-file --batch --buffer");
  reading.feed(id + "\n");
  for (std::size_t bytes = 0; !expected_.empty() && bytes < bytes_per_fetch; expected_.pop_front()) {
    const auto packed = packed_sizes().find(expected_.front());
    if (packed != packed_sizes().end() && packed->first != id && !loose_.has(packed->first)) {
      reading.feed(packed->first + "\n");
      bytes += packed->second;
    }
  }
  std::ifstream objects = reading.finish();
  std::string name;
  std::string type;
  for (std::size_t size = 0; objects >> name >> type >> size;) {
    std::string& content = fetched_[name] = std::string(size, '\0');
    objects.ignore().read(content.data(), std::ssize(content));
  }
}

/// Replaces the packs with one of the objects in them that are wanted.
void Store::repack(const std::set<std::string>& wanted) {
  std::string kept;
  for (const auto& [id, size] : packed_sizes()) {
    kept += wanted.contains(id) && !loose_.has(id) ? id + "\n" : "";
  }
  std::string pack;
  if (!kept.empty()) {
    Git packing("git pack-objects --quiet --window=0 objects/pack/pack");
    packing.feed(kept);
    if (!(packing.finish() >> pack)) {
      throw std::runtime_error("git made no pack");
    }
  }
  for (const fs::path& file : entries_of("objects/pack")) {
    if (file.stem() != "pack-" + pack) {
      fs::remove(file);
    }
  }
}

}  // namespace engine::workspace::checkpoint_helper
