#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <filesystem>
#include <future>
#include <memory>
#include <optional>
#include <ranges>
#include <thread>
#include <utility>

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/disk_space.hpp"
#include "workspace/checkpoint_helper/git.hpp"
#include "workspace/checkpoint_helper/operations.hpp"

namespace engine::workspace::checkpoint_helper {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr off_t max_file = off_t{16} << 20U;
constexpr off_t max_new_bytes = off_t{2} << 30U;
constexpr std::size_t max_entries = 500'000;
constexpr std::size_t max_threads = 8;
constexpr std::size_t folders_per_thread = 16;

std::uint64_t signature_of(const struct stat& facts) {
  const std::array<std::int64_t, 7> parts{facts.st_mtim.tv_sec,
                                          facts.st_mtim.tv_nsec,
                                          facts.st_ctim.tv_sec,
                                          facts.st_ctim.tv_nsec,
                                          facts.st_size,
                                          facts.st_mode,
                                          static_cast<std::int64_t>(facts.st_ino)};
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(parts.data()), sizeof parts});
}

std::uint64_t signature_of(const std::string& path) {
  struct stat facts{};
  return lstat(path.c_str(), &facts) == 0 ? signature_of(facts) : 0;
}

bool is_unchanged(const Entry& entry, const struct stat& facts) {
  return entry.signature == signature_of(facts) && entry.before.kind != sandbox::FileKind::ignored;
}

/// Whether the file could be written again within the same tick of the file system's clock.
bool is_fresh(const struct stat& facts, std::chrono::system_clock::time_point now) {
  const auto changed =
      std::chrono::system_clock::from_time_t(facts.st_ctim.tv_sec) + facts.st_ctim.tv_nsec * 1ns;
  return now - changed < (facts.st_ctim.tv_nsec == 0 ? 2000ms : 20ms);
}

std::optional<std::string> content_of(const std::string& path, off_t size) {
  const int file = open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  std::string content(static_cast<std::size_t>(size), '\0');
  const ssize_t count = read(file, content.data(), content.size());
  close(file);
  if (count < 0) {
    return std::nullopt;
  }
  content.resize(static_cast<std::size_t>(count));
  return content;
}

std::uint64_t fingerprint_of_refs(const std::string& repository) {
  std::uint64_t sum = signature_of(repository + "/HEAD") + signature_of(repository + "/packed-refs");
  std::error_code changing;
  for (fs::recursive_directory_iterator ref(repository + "/refs", changing), end; ref != end;
       ref.increment(changing)) {
    sum += ref->is_directory(changing) ? 0 : signature_of(ref->path());
  }
  return sum;
}

/// Hashes only what is staged, since `git status` rewrites the index without changing that.
std::uint64_t fingerprint_of_index(const std::string& index) {
  try {
    Git listing(R"(env GIT_INDEX_FILE="$SUBJECT" git ls-files --stage -z 2>/dev/null)", index);
    return std::hash<std::string>()(read_all(listing.finish()));
  } catch (const std::runtime_error&) {
    // A split index cannot be read apart from its repository.
    return signature_of(index);
  }
}

/// Copies never take the last of the disk, which the brain needs.
off_t space_for_copies() {
  return std::min(max_new_bytes, static_cast<off_t>(disk_space(".").available_for_checkpoints()));
}

class Scan {
 public:
  Scan(Manifest& manifest, std::string root) : manifest_(manifest), root_(std::move(root)) {}

  void run() {
    Found top{&*manifest_.entries.try_emplace(root_).first};
    if (stat(root_.c_str(), &top.facts) == 0) {
      admit(top);
    }
    while (!folders_.empty()) {
      while (!folders_.empty()) {
        list_folders();
      }
      admit_unless_ignored();
    }
    store_files();
  }

 private:
  struct Found {
    std::pair<const std::string, Entry>* item;
    struct stat facts;

    [[nodiscard]] const std::string& path() const { return item->first; }
    [[nodiscard]] Entry& entry() const { return item->second; }
    [[nodiscard]] unsigned mode() const { return facts.st_mode & ALLPERMS; }
    void leave_out(sandbox::FileKind reason) const {
      entry().now = {reason, 0, std::to_string(signature_of(facts))};
    }
  };

  using Children = std::vector<std::pair<std::string, struct stat>>;

  /// Most of a scan's time goes here, so it uses every core.
  void list_folders() {
    const std::vector<Found> folders = std::exchange(folders_, {});
    std::vector<Children> listings(folders.size());
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
      for (std::size_t index = next++; index < folders.size(); index = next++) {
        listings[index] = list(folders[index]);
      }
    };
    const std::size_t threads = std::min<std::size_t>(
        {folders.size() / folders_per_thread, max_threads, std::thread::hardware_concurrency()});
    std::vector<std::future<void>> helpers;
    while (helpers.size() + 1 < threads) {
      helpers.push_back(std::async(work));
    }
    work();
    std::ranges::for_each(helpers, &std::future<void>::get);

    for (const auto& [path, facts] : std::views::join(listings)) {
      consider(path, facts);
    }
    if (manifest_.entries.size() > max_entries) {
      throw std::runtime_error("the roots have more than 500,000 files and folders that are not ignored");
    }
  }

  /// Settles the files that are as they were, and returns the other children. It adds no entry, so threads
  /// can list different folders at once.
  Children list(const Found& folder) {
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.path().c_str()), closedir);
    if (!listing || faccessat(dirfd(listing.get()), ".", X_OK, 0) != 0) {
      folder.leave_out(sandbox::FileKind::unreadable);
      return {};
    }
    folder.entry().now = {sandbox::FileKind::folder, folder.mode()};
    Children unsettled;
    std::string path;
    while (const dirent* child = readdir(listing.get())) {
      const std::string_view name = child->d_name;
      struct stat facts{};
      if (name == "." || name == ".." ||
          fstatat(dirfd(listing.get()), child->d_name, &facts, AT_SYMLINK_NOFOLLOW) != 0) {
        continue;
      }
      path.assign(folder.path()).append("/").append(name);
      const auto known = manifest_.entries.find(path);
      if (known != manifest_.entries.end() && is_unchanged(known->second, facts)) {
        known->second.now = known->second.before;
      } else {
        unsettled.emplace_back(path, facts);
      }
    }
    return unsettled;
  }

  void consider(const std::string& path, const struct stat& facts) {
    if (path.ends_with("/.git")) {
      note_repository(path);
      return;
    }
    const Found found{&*manifest_.entries.try_emplace(path).first, facts};
    // As in git, what is kept already stays so, whatever is ignored later.
    if (const sandbox::FileKind was = found.entry().before.kind;
        was == sandbox::FileKind::absent || was == sandbox::FileKind::ignored) {
      candidates_.push_back(found);
    } else {
      admit(found);
    }
  }

  void note_repository(const std::string& path) {
    manifest_.entries[path + "/refs"].now = {sandbox::FileKind::repository, 0,
                                             std::to_string(fingerprint_of_refs(path))};
    const std::string index_path = path + "/index";
    if (!fs::is_regular_file(index_path, ignored_error_)) {
      return;
    }
    Entry& index = manifest_.entries[index_path];
    index.now = index.before;
    if (const auto signature = signature_of(index_path); signature != index.signature) {
      index.now = {sandbox::FileKind::repository, 0, std::to_string(fingerprint_of_index(index_path))};
      index.signature = signature;
    }
  }

  void admit_unless_ignored() {
    if (candidates_.empty()) {
      return;
    }
    std::vector<std::string> paths;
    std::ranges::transform(candidates_, std::back_inserter(paths), &Found::path);
    const std::set<std::string> ignored = ignored_among(paths, root_);
    for (const Found& found : std::exchange(candidates_, {})) {
      if (ignored.contains(found.path())) {
        found.leave_out(sandbox::FileKind::ignored);
      } else {
        admit(found);
      }
    }
  }

  void admit(const Found& found) {
    Entry& entry = found.entry();
    if (S_ISDIR(found.facts.st_mode)) {
      entry.signature = 0;
      folders_.push_back(found);
      return;
    }
    entry.signature = is_fresh(found.facts, started_) ? 0 : signature_of(found.facts);
    if (S_ISLNK(found.facts.st_mode)) {
      entry.now = {sandbox::FileKind::link, 0, fs::read_symlink(found.path(), ignored_error_)};
    } else if (!S_ISREG(found.facts.st_mode)) {
      found.leave_out(sandbox::FileKind::special);
    } else if (found.facts.st_size > std::min(max_file, bytes_left_)) {
      found.leave_out(sandbox::FileKind::too_large);
    } else {
      bytes_left_ -= found.facts.st_size;
      unstored_.push_back(found);
    }
  }

  void store_files() {
    if (unstored_.empty()) {
      return;
    }
    Git import(
        "git -c core.compression=1 -c core.fsync=objects -c core.fsyncMethod=batch fast-import --quiet "
        "--depth=0");
    std::vector<const Found*> stored;
    for (const Found& found : unstored_) {
      if (const auto content = content_of(found.path(), found.facts.st_size)) {
        import.feed("blob\nmark :1\ndata " + std::to_string(content->size()) + "\n");
        import.feed(*content);
        import.feed("\nget-mark :1\n");
        stored.push_back(&found);
      } else {
        found.leave_out(sandbox::FileKind::unreadable);
      }
    }
    std::ifstream ids = import.finish();
    for (const Found* found : stored) {
      found->entry().now = {sandbox::FileKind::file, found->mode()};
      ids >> found->entry().now.content;
    }
  }

  Manifest& manifest_;
  std::string root_;
  std::chrono::system_clock::time_point started_ = std::chrono::system_clock::now();
  off_t bytes_left_ = space_for_copies();
  /// Files come and go during a scan.
  std::error_code ignored_error_;
  std::vector<Found> folders_;
  /// Those that git has yet to be asked about.
  std::vector<Found> candidates_;
  std::vector<Found> unstored_;
};

}  // namespace

void scan(Manifest& manifest, const std::string& root) {
  Scan(manifest, root).run();
}

}  // namespace engine::workspace::checkpoint_helper
