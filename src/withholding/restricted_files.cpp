#include "withholding/restricted_files.hpp"

#include <algorithm>
#include <future>
#include <thread>

#include <fcntl.h>
#include <fmt/ranges.h>
#include <re2/re2.h>
#include <unistd.h>

#include "base/log.hpp"
#include "base/regex.hpp"
#include "permissions/shell/name_list.hpp"
#include "permissions/shell/restricted_paths.hpp"
#include "security/file_secrets.hpp"

namespace engine::withholding {
namespace {

constexpr std::size_t max_folders = 20'000;
constexpr std::size_t max_file_bytes = 1U << 20U;
constexpr std::size_t max_earlier_values = 1000;
constexpr std::size_t max_files_with_deleted = 1000;

/// They are large, and the keys in them are other people's test data.
constexpr permissions::shell::NameList skipped_folders = ".git node_modules site-packages __pycache__";

/// Whether a path ends in a name that is restricted, or all below which is. This is much quicker than
/// `why_restricted`, and nearly every path fails it within a few bytes of its end.
bool may_end_restricted(std::string_view path) {
  static const RE2 candidates = [] {
    std::vector<std::string> patterns;
    for (const std::string& glob : permissions::restricted_read_globs()) {
      patterns.push_back(RE2::QuoteMeta(glob.substr(glob.find('/'))));
      RE2::GlobalReplace(&patterns.back(), R"(\\\*)", "[^/]*");
    }
    return RE2(fmt::format("(?i)(?:{})$", fmt::join(patterns, "|")), RE2::Latin1);
  }();
  return RE2::PartialMatch(for_re2(path), candidates);
}

bool may_lie_in_restricted(std::string_view folder) {
  while (folder.contains('/') && !may_end_restricted(folder)) {
    folder = folder.substr(0, folder.rfind('/'));
  }
  return folder.contains('/');
}

/// Shares many folders among a few threads, as `git status` does with its files.
void for_each_in_parallel(std::size_t count, const std::function<void(std::size_t)>& job) {
  constexpr std::size_t min_folders_per_thread = 100;
  constexpr std::size_t max_threads = 4;
  std::size_t threads = std::min(count / min_folders_per_thread, max_threads);
  if (threads > 1) {
    threads = std::min<std::size_t>(threads, std::thread::hardware_concurrency());
  }
  std::atomic<std::size_t> next = 0;
  const auto take_jobs = [&] {
    for (std::size_t index = next++; index < count; index = next++) {
      job(index);
    }
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < threads) {
    helpers.push_back(std::async(take_jobs));
  }
  take_jobs();
  for (std::future<void>& helper : helpers) {
    helper.get();
  }
}

/// Adds what `known` lacks, and says whether there was any.
bool merge(RestrictedFile& known, RestrictedFile current) {
  std::ranges::sort(current.secrets);
  if (known.resolved == current.resolved && std::ranges::includes(known.secrets, current.secrets)) {
    return false;
  }
  if (known.secrets.size() > max_earlier_values) {
    known.secrets.clear();
  }
  known.resolved = std::move(current.resolved);
  const std::vector<security::scan::KnownValue> earlier = std::exchange(known.secrets, {});
  std::ranges::set_union(earlier, current.secrets, std::back_inserter(known.secrets));
  return true;
}

}  // namespace

void RestrictedFiles::refresh() {
  const std::uint64_t begun_before = refreshes_begun_;
  const std::scoped_lock lock(refreshing_);
  // A refresh that began while this call waited for the lock has already seen every change.
  if (refreshes_begun_ != begun_before) {
    return;
  }
  ++refreshes_begun_;

  auto earlier_versions = std::exchange(file_versions_, {});
  ByName changed;
  for (const std::string& name : find_files()) {
    const DiskVersion version = file_versions_[name] = disk_version_of(name);
    if (!version || version != earlier_versions[name]) {
      if (RestrictedFile file = read(name); !file.secrets.empty()) {
        changed.emplace(name, std::move(file));
      }
    }
  }
  if (changed.empty()) {
    return;
  }
  ByName all = *files();
  bool has_changed = false;
  for (auto& [name, file] : changed) {
    has_changed = merge(all[name], std::move(file)) || has_changed;
  }
  if (all.size() > max_files_with_deleted) {
    std::erase_if(all, [this](const auto& file) { return !file_versions_.contains(file.first); });
  }
  if (has_changed) {
    publish(std::move(all));
  }
}

std::shared_ptr<const RestrictedFiles::ByName> RestrictedFiles::files() const {
  const std::scoped_lock lock(publishing_);
  return files_;
}

RestrictedFiles::Folder RestrictedFiles::list(const std::string& path, DiskVersion version) {
  Folder folder{.version = version};
  const bool are_all_candidates = may_lie_in_restricted(path);
  std::string entry = path.ends_with('/') ? path : path + "/";
  const std::size_t name_start = entry.size();
  // What cannot be listed is passed over.
  std::ignore = for_each_entry(path, [&](const char* name, bool is_folder) {
    entry.replace(name_start, std::string::npos, name);
    if (is_folder) {
      if (!permissions::shell::listed(skipped_folders, name)) {
        folder.subfolders.push_back(entry);
      }
    } else if ((are_all_candidates || may_end_restricted(entry)) &&
               permissions::why_restricted(entry, permissions::PathAccess::read)) {
      folder.restricted.push_back(entry);
    }
  });
  return folder;
}

/// Breadth first, so that the limit leaves out only the deepest folders.
std::vector<std::string> RestrictedFiles::find_files() {
  auto earlier = std::exchange(folders_, {});
  folders_.reserve(earlier.size());
  std::vector<std::string> found;
  std::vector<std::string> waiting(roots_.begin(), roots_.end());
  while (!waiting.empty() && folders_.size() < max_folders) {
    std::vector<std::pair<const std::string, Folder>*> level;
    for (; !waiting.empty() && folders_.size() < max_folders; waiting.pop_back()) {
      auto known = earlier.extract(waiting.back());
      const auto [entry, is_new] =
          folders_.try_emplace(std::move(waiting.back()), known ? std::move(known.mapped()) : Folder());
      if (is_new) {
        level.push_back(&*entry);
      }
    }
    for_each_in_parallel(level.size(), [&](std::size_t index) {
      auto& [path, folder] = *level[index];
      if (const DiskVersion version = disk_version_of(path); !version || version != folder.version) {
        folder = list(path, version);
      }
    });
    for (const auto* entry : level) {
      const Folder& folder = entry->second;
      waiting.insert(waiting.end(), folder.subfolders.begin(), folder.subfolders.end());
      found.insert(found.end(), folder.restricted.begin(), folder.restricted.end());
    }
  }
  if (!waiting.empty() && !std::exchange(has_warned_, true)) {
    log::warning("sandbox",
                 fmt::format("the roots have over {} folders, and the deepest are not searched for "
                             "restricted files",
                             max_folders));
  }
  return found;
}

/// Tools can replace the file at any moment, so the checks apply to the open descriptor, not the path.
RestrictedFile RestrictedFiles::read(const fs::path& name) const {
  const FileDescriptor handle(open(name.c_str(), O_PATH | O_CLOEXEC));
  const fs::path opened = fmt::format("/proc/self/fd/{}", handle.get());
  std::error_code ignored;
  RestrictedFile file{.resolved = fs::read_symlink(opened, ignored)};
  const auto holds_it = [&](const fs::path& root) { return is_within(file.resolved, root); };
  if (!fs::is_regular_file(opened, ignored) || std::ranges::none_of(roots_, holds_it)) {
    return file;
  }
  const FileDescriptor readable(open(opened.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  std::string content(std::min<std::uintmax_t>(fs::file_size(opened, ignored), max_file_bytes), '\0');
  const ssize_t count = ::read(readable.get(), content.data(), content.size());
  content.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  if (!content.contains('\0')) {
    file.secrets = security::secrets_in_file(name, content);
  }
  return file;
}

void RestrictedFiles::publish(ByName files) {
  std::vector<security::scan::KnownValue> values;
  for (const auto& [name, file] : files) {
    values.insert(values.end(), file.secrets.begin(), file.secrets.end());
  }
  secrets_.set_file_secrets(std::make_shared<security::scan::KnownValues>(std::move(values)));
  const std::scoped_lock lock(publishing_);
  files_ = std::make_shared<ByName>(std::move(files));
}

}  // namespace engine::withholding
