#include "sandbox/scratch_guard.hpp"

#include <cstdio>
#include <deque>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/disk_space.hpp"
#include "base/text.hpp"
#include "sandbox/collect.hpp"

namespace engine::sandbox {
namespace {

/// Exists while commands run. It was last written when the baseline was taken.
constexpr const char* marker_name = "in-use";
/// The marker's name at other times. A rename costs far less than a new file.
constexpr const char* resting_marker_name = "not-in-use";
/// This is small because the listing is made on the event loop.
constexpr int max_listed_entries = 256;
/// A command that adds no more is left alone, so that one which cleans up can always run.
constexpr std::uint64_t negligible_bytes = 64U << 10U;
/// A task is blamed for a full disk if it added at least 1/N of the space that was lost.
constexpr std::uint64_t blame_ratio = 16;

std::uint64_t excess_of(std::uint64_t amount, std::uint64_t limit) {
  return amount - std::min(amount, limit);
}

/// The marker is written before it gets its name, so that a crash cannot leave it with an earlier time.
void renew_marker(const fs::path& folder) {
  const fs::path marker = folder / marker_name;
  if (utimensat(AT_FDCWD, marker.c_str(), nullptr, 0) != 0) {
    const fs::path resting = folder / resting_marker_name;
    if (FileDescriptor(open(resting.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)).is_open()) {
      std::ignore = rename(resting.c_str(), marker.c_str());
    }
  }
}

void put_marker_away(const fs::path& folder) {
  const fs::path marker = folder / marker_name;
  if (rename(marker.c_str(), (folder / resting_marker_name).c_str()) != 0) {
    // A full disk may have no room for the longer name.
    unlink(marker.c_str());
  }
}

/// The inode and the size of the files nearest to the top.
std::string list_sizes(const fs::path& folder) {
  std::string listing;
  int entries_left = max_listed_entries;
  for (std::deque<fs::path> queue{folder / "tmp", folder / "home"}; !queue.empty(); queue.pop_front()) {
    std::error_code gone;
    for (fs::directory_iterator entry(queue.front(), gone), end; entry != end; entry.increment(gone)) {
      struct stat facts{};
      if (--entries_left < 0) {
        return listing;
      }
      if (lstat(entry->path().c_str(), &facts) == 0 && S_ISREG(facts.st_mode)) {
        listing += fmt::format(" {} {}", facts.st_ino, facts.st_size);
      } else if (S_ISDIR(facts.st_mode)) {
        queue.push_back(entry->path());
      }
    }
  }
  return listing;
}

/// The work is done in a sandbox that reaches only the folder, since commands choose its names and links.
Async<std::string> run_folder_operation(std::shared_ptr<Launcher> launcher,
                                        std::vector<std::string> arguments, std::string baseline) {
  const fs::path folder = arguments.at(1);
  const Command command{.launch = {.arguments = std::move(arguments),
                                   .file_operation = true,
                                   .working_folder = "/",
                                   .grant_roots = false,
                                   .write_paths = {folder},
                                   .git = GitAccess::mounts_only},
                        .timeout = std::chrono::minutes(10)};
  co_return co_await output_of(*launcher, command, std::move(baseline));
}

struct Usage {
  std::uint64_t total = 0;
  std::uint64_t added = 0;
};

Async<Usage> measure(std::shared_ptr<Launcher> launcher, fs::path folder, std::string baseline) {
  std::vector<std::string> arguments{"measure", folder};
  const std::string output =
      co_await run_folder_operation(std::move(launcher), std::move(arguments), std::move(baseline));
  const auto numbers = split(output, ' ');
  co_return Usage{.total = static_cast<std::uint64_t>(parse_integer(numbers.front()).value_or(0)),
                  .added = static_cast<std::uint64_t>(parse_integer(numbers.back()).value_or(0))};
}

Async<std::string> trim_folder(std::shared_ptr<Launcher> launcher, fs::path folder, std::string baseline,
                               std::uint64_t excess) {
  std::vector<std::string> arguments{"trim", folder, std::to_string(excess)};
  co_return to_valid_utf8(
      co_await run_folder_operation(std::move(launcher), std::move(arguments), std::move(baseline)));
}

}  // namespace

Async<std::shared_ptr<void>> ScratchGuard::enter() {
  if (commands_ > 0 || is_trimming_) {
    // What the others have added is about to become part of the baseline.
    co_await check();
  }
  if (overfull_.stop_requested()) {
    co_return nullptr;
  }
  ++commands_;
  take_baseline();
  co_return std::shared_ptr<void>(this, [self = shared_from_this()](void* /*guard*/) {
    --self->commands_;
    self->changed_.notify_all();
  });
}

Async<> ScratchGuard::settle() {
  co_await check();
  if (commands_ > 0) {
    take_baseline();
  } else {
    put_marker_away(folder_);
  }
}

void ScratchGuard::take_baseline() {
  renew_marker(folder_);
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  baseline_ = std::to_string(now.count()) + list_sizes(folder_);
  available_at_baseline_ = available_at_check_ = disk_space(folder_.c_str()).available;
}

Async<> ScratchGuard::check(bool is_due) {
  const auto self = shared_from_this();
  const std::uint64_t limit = launcher_->settings().scratch_bytes;
  DiskSpace space = disk_space(folder_.c_str());
  const std::uint64_t notable_loss = space.is_low() ? negligible_bytes : limit / 128;
  if (!overfull_.stop_requested() &&
      (is_due || excess_of(available_at_check_, space.available) > notable_loss)) {
    std::string baseline = baseline_;
    const std::uint64_t available_before = available_at_baseline_;
    const Usage usage = co_await measure(launcher_, folder_, baseline);
    // A check that overlaps this one must not be skipped, so this moves only now.
    available_at_check_ = space.available;
    space = disk_space(folder_.c_str());
    const bool has_grown = usage.added > negligible_bytes && !overfull_.stop_requested();
    if (has_grown && usage.total > limit) {
      co_await stop_and_trim(std::move(baseline), usage.total - limit, "outgrew their limit");
    } else if (has_grown && space.is_low() &&
               usage.added * blame_ratio >= excess_of(available_before, space.available)) {
      co_await stop_and_trim(std::move(baseline), space.margin() - space.available, "nearly filled the disk");
    }
  }
  while (is_trimming_) {
    co_await changed_.wait();
  }
}

Async<> ScratchGuard::stop_and_trim(std::string baseline, std::uint64_t excess, std::string cause) {
  is_trimming_ = true;
  overfull_.request_stop();
  while (commands_ > 0) {
    co_await changed_.wait();
  }
  const std::string removed = co_await trim_folder(launcher_, folder_, std::move(baseline), excess);
  explanation_ = fmt::format("this task's /tmp and home {}. {} Earlier files are kept", cause, removed);
  is_trimming_ = false;
  changed_.notify_all();
}

Async<> ScratchGuard::recover(std::shared_ptr<Launcher> launcher, fs::path folder) {
  struct stat marker{};
  const DiskSpace space = disk_space(folder.c_str());
  if (!space.is_low() || stat((folder / marker_name).c_str(), &marker) != 0) {
    co_return;
  }
  std::string baseline = fmt::format("{}{:09}", marker.st_mtim.tv_sec, marker.st_mtim.tv_nsec);
  co_await trim_folder(std::move(launcher), folder, std::move(baseline), space.margin() - space.available);
  put_marker_away(folder);
}

}  // namespace engine::sandbox
