#include "sandbox/helper/written_paths.hpp"

#include <algorithm>
#include <filesystem>

#include <sys/stat.h>

#include "sandbox/writes/write_log.hpp"

namespace engine::sandbox::helper {
namespace {

namespace fs = std::filesystem;
using Action = Notice::Action;

/// How many calls and open files are looked at for each notice. The rest wait for the timer.
constexpr std::size_t settled_per_notice = 4;
constexpr std::size_t max_results = 256;
constexpr std::uint64_t max_result_bytes = 16U << 20U;

/// Writing such a file changes it under its other names too, and those are not known.
bool has_other_names(const std::string& path) {
  struct stat facts{};
  return lstat(path.c_str(), &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_nlink > 1;
}

/// Applies `is_done` to the last `count` items, and removes those for which it is true.
template <class Item, class Test>
void remove_among_last(std::vector<Item>& items, std::size_t count, Test is_done) {
  const auto first = items.end() - static_cast<std::ptrdiff_t>(std::min(count, items.size()));
  items.erase(std::remove_if(first, items.end(), is_done), items.end());
}

}  // namespace

bool WrittenPaths::note(const Notice& notice) {
  // A thread makes one call at a time, so its last one has returned.
  std::erase_if(calls_, [&](const Call& call) {
    if (call.running.thread() == notice.thread) {
      finish(call);
    }
    return call.running.thread() == notice.thread;
  });
  settle(settled_per_notice);
  if (notice.action == Action::unknown) {
    return false;
  }

  Call call{RunningCall(notice)};
  Written* written = nullptr;
  if (notice.action == Action::rename || notice.action == Action::exchange) {
    touch_moved(notice.source, notice.path, call);
    if (notice.action == Action::exchange) {
      touch_moved(notice.path, notice.source, call);
    }
  } else if (notice.action != Action::set_times || paths_.contains(notice.path)) {
    written = touch(notice.path, call);
  }
  if (call.paths.empty()) {
    return true;
  }
  calls_.push_back(std::move(call));
  if (notice.action == Action::open && written != nullptr) {
    written->may_be_open = true;
    return !has_other_names(notice.path);
  }
  return true;
}

void WrittenPaths::settle(std::size_t count) {
  remove_among_last(open_, count, [this](Written* written) {
    if (is_changed_by_another(*written)) {
      written->may_be_open = false;
    } else {
      observe(*written);
    }
    return !written->may_be_open;
  });
  remove_among_last(calls_, count, [this](Call& call) {
    const bool has_returned = call.running.has_returned();
    if (has_returned) {
      finish(call);
    }
    return has_returned;
  });
}

void WrittenPaths::end_segment(bool has_program_ended) {
  settle();
  for (auto& [path, written] : paths_) {
    written.may_be_open = written.may_be_open && !has_program_ended;
    log_after(written);
  }
  write_log::put_segment_end(log_);
  if (has_program_ended) {
    return;
  }
  std::erase_if(
      paths_, [](const auto& entry) { return entry.second.running_calls == 0 && !entry.second.may_be_open; });
  for (auto& [path, written] : paths_) {
    write_log::put_before(log_, path, written.before);
  }
}

bool WrittenPaths::is_recorded(const std::string& path) const {
  const auto holds_it = [&](const std::string& folder) {
    return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
  };
  return std::ranges::any_of(recorded_, holds_it) && (!is_in_repository(path) || is_repository_state(path));
}

/// Null if the path is not recorded.
WrittenPaths::Written* WrittenPaths::touch(const std::string& path, Call& call) {
  if (!is_recorded(path)) {
    return nullptr;
  }
  const auto [entry, is_new] = paths_.try_emplace(path, Written{.path = path});
  Written& written = entry->second;
  if (written.may_be_open) {
    std::erase(open_, &written);
  }
  if (is_new) {
    begin(written);
  } else if (is_changed_by_another(written) || was_emptied(written)) {
    written.may_be_open = false;
    log_after(written);
    begin(written);
  }
  ++written.running_calls;
  call.paths.push_back(&written);
  return &written;
}

/// Renaming a folder changes every path in it, under both names.
void WrittenPaths::touch_moved(const std::string& from, const std::string& to, Call& call) {
  if (from.empty() || to.empty()) {
    return;
  }
  const auto touch_both = [&](const std::string& old_name, const std::string& new_name) {
    const Written* source = touch(old_name, call);
    Written* target = touch(new_name, call);
    if (target != nullptr) {
      target->may_be_open = target->may_be_open || source == nullptr || source->may_be_open;
    }
    // No copy is kept of a `.git`, so a rewind must know where it went, and what was taken out of it.
    const bool leaves_repository = is_in_repository(old_name) && !is_in_repository(new_name);
    const bool moves_work_tree = old_name.ends_with("/.git") && new_name.ends_with("/.git");
    if ((target != nullptr && (source != nullptr || leaves_repository)) || moves_work_tree) {
      write_log::put_move(log_, old_name, new_name);
    }
  };
  touch_both(from, to);
  if (!S_ISDIR(read_stamp(from).mode) || (!is_recorded(from) && !is_recorded(to))) {
    return;
  }
  std::error_code changing;
  for (fs::recursive_directory_iterator inner(from, fs::directory_options::skip_permission_denied, changing),
       end;
       inner != end; inner.increment(changing)) {
    touch_both(inner->path(), to + inner->path().native().substr(from.size()));
  }
}

void WrittenPaths::begin(Written& written) {
  written.found = read_stamp(written.path);
  written.before = read_state(written.path, &copies_);
  write_log::put_before(log_, written.path, written.before);
}

void WrittenPaths::log_after(Written& written) {
  if (written.running_calls > 0 || written.may_be_open) {
    // It is still being written, so this is also what it holds before the next segment.
    if (const Stamp now = read_stamp(written.path); now != std::exchange(written.found, now)) {
      written.before = read_state(written.path, &copies_);
    }
    written.after = written.before;
  } else if (S_ISREG(written.left.mode)) {
    FileState now = read_state(written.path, keeps_result(written) ? &copies_ : nullptr);
    if (!is_changed_by_another(written)) {
      written.after = std::move(now);
    } else if (written.left == written.found) {
      written.after = written.before;
    }
  }
  write_log::put_after(log_, written.path, written.after);
}

/// A diff needs what the program left, also after someone else has changed the file again. An installation or
/// a build writes more than anyone would read as a diff, and is not slowed by copies of it all.
bool WrittenPaths::keeps_result(const Written& written) {
  const auto size = static_cast<std::uint64_t>(written.left.size);
  if (results_kept_ == max_results || size > max_result_bytes - result_bytes_kept_) {
    return false;
  }
  ++results_kept_;
  result_bytes_kept_ += size;
  return true;
}

void WrittenPaths::finish(const Call& call) {
  for (Written* written : call.paths) {
    if (--written->running_calls == 0) {
      observe(*written);
      if (written->may_be_open) {
        open_.push_back(written);
      }
    }
  }
}

/// Takes what is at the path now to be the program's work.
void WrittenPaths::observe(Written& written) {
  written.may_be_open = written.may_be_open && S_ISREG(read_stamp(written.path).mode) &&
                        is_open_for_writing(written.path).value_or(true);
  written.left = read_stamp(written.path);
  const FileKind kind = is_in_repository(written.path) ? FileKind::repository : FileKind::file;
  // Content is read later, when the file may have been replaced. That it was left empty must be known even
  // then.
  const bool has_content = S_ISREG(written.left.mode) && written.left.size > 0;
  written.after = has_content ? FileState{kind, written.left.mode & ALLPERMS} : read_state(written.path);
}

bool WrittenPaths::is_changed_by_another(const Written& written) {
  if (written.running_calls > 0) {
    return false;
  }
  // While the program has a file open, all that shows is that another file has taken its place.
  const Stamp now = read_stamp(written.path);
  return written.may_be_open ? now.inode != written.left.inode : now != written.left;
}

/// A program may pack a file, remove it and put a new one in its place. The removal is logged by itself, so
/// that a rewind knows that the old content may be elsewhere. That also tells a new repository's HEAD from
/// the old one.
bool WrittenPaths::was_emptied(const Written& written) {
  const bool is_repository = written.before.kind == FileKind::repository;
  if (is_repository ? !written.path.ends_with("/HEAD")
                    : !S_ISREG(written.found.mode) || written.found.size == 0) {
    return false;
  }
  const Stamp now = read_stamp(written.path);
  return now.mode == 0 || (!is_repository && now.size == 0 && !written.may_be_open);
}

}  // namespace engine::sandbox::helper
