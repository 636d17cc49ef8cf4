#include "permissions/denied_paths.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "base/text.hpp"
#include "sandbox/helper/path_set.hpp"
#include "sandbox/view.hpp"

namespace engine::permissions {
namespace {

using sandbox::helper::PathSet;

/// Each takes a mount, and bubblewrap's time grows with the square of their number.
constexpr std::size_t max_closed_paths = 500;
/// Past this, a path that may only be read is left to the helper, which refuses each call that would write
/// it.
constexpr std::size_t max_read_only_paths = 100;
constexpr std::size_t max_remembered_rule_sets = 4;

/// The folders of a pattern before its first wildcard.
std::string plain_start_of(const std::string& pattern) {
  const std::size_t wildcard = pattern.find_first_of("*?[\\");
  return wildcard == std::string::npos ? pattern : pattern.substr(0, pattern.rfind('/', wildcard));
}

/// A pattern that goes through a link also names where that leads.
std::vector<std::string> with_links_followed(std::vector<std::string> patterns) {
  for (const std::string& pattern : std::vector(patterns)) {
    const std::string start = plain_start_of(pattern);
    std::error_code absent;
    const fs::path real = fs::canonical(start, absent);
    if (!absent && real != start) {
      patterns.push_back(sandbox::helper::literal_pattern(real.native()) + pattern.substr(start.size()));
    }
  }
  return patterns;
}

}  // namespace

class DeniedPaths::Search {
 public:
  Search(const std::vector<DeniedPattern>& denied, const std::vector<fs::path>& searched, Listings earlier)
      : searched_(searched), earlier_(std::move(earlier)) {
    for (const DeniedPattern& rule : denied) {
      std::vector<std::string> patterns = with_links_followed(rule.patterns);
      sets_.emplace_back(rule.access, PathSet(patterns));
      for (const std::string& pattern : patterns) {
        // These reach what lies outside the searched folders, such as a program in /usr/bin.
        starts_.emplace_back(plain_start_of(pattern));
      }
      if (rule.access == PathAccess::write) {
        limits_.unwritable.push_back(std::move(patterns));
      }
    }
  }

  Result<sandbox::PathLimits> run() {
    for (const fs::path& start : starts_) {
      if (start.is_absolute() && !sandbox::lies_within_any(start, searched_)) {
        restrict(start, /*is_read_only=*/false);
      }
    }
    for (const fs::path& folder : searched_) {
      waiting_.push_back({folder, false});
    }
    while (!waiting_.empty() && !is_full()) {
      const Folder folder = std::move(waiting_.back());
      waiting_.pop_back();
      visit(folder);
    }
    if (is_full()) {
      return fail(ErrorCode::unavailable,
                  fmt::format("rules deny reading over {} paths, such as {}, which is more than the sandbox "
                              "can close. Have them name fewer files, or a folder that holds them",
                              max_closed_paths, to_valid_utf8(closed_.rbegin()->native())));
    }
    std::ranges::copy_if(closed_, std::back_inserter(limits_.closed),
                         [this](const fs::path& path) { return !is_covered(path); });
    limits_.read_only.assign(read_only_.begin(), read_only_.end());
    limits_.pinned.assign(pinned_.begin(), pinned_.end());
    return std::move(limits_);
  }

  Listings take_listings() { return std::move(listings_); }

 private:
  struct Folder {
    std::string path;
    /// It lies in a folder that is read-only already.
    bool is_read_only = false;
  };

  [[nodiscard]] bool is_full() const {
    return !closed_.empty() && closed_.size() + pinned_.size() > max_closed_paths;
  }

  /// Whether a closed folder hides the path already. One above a task's root is not mounted, so it does not.
  [[nodiscard]] bool is_covered(const fs::path& path) const {
    return std::ranges::any_of(closed_, [&](const fs::path& folder) {
      return is_within(path.parent_path(), folder) &&
             sandbox::lies_within_any(folder, searched_) == sandbox::lies_within_any(path, searched_);
    });
  }

  void visit(const Folder& folder) {
    const std::optional<PathAccess> taken = restrict(folder.path, folder.is_read_only);
    const bool is_read_only = folder.is_read_only || taken == PathAccess::write;
    const auto matters = [&](const std::pair<PathAccess, PathSet>& set) {
      return (set.first == PathAccess::read || !is_read_only) && set.second.may_hold_members(folder.path);
    };
    if (taken == PathAccess::read || std::ranges::none_of(sets_, matters)) {
      return;
    }
    const Listing& listing = list(folder.path);
    for (const std::string& name : listing.candidates) {
      restrict(folder.path + "/" + name, is_read_only);
    }
    for (const std::string& name : listing.subfolders) {
      waiting_.push_back({folder.path + "/" + name, is_read_only});
    }
  }

  /// Returns the access that a rule takes away from the path, if one does.
  std::optional<PathAccess> restrict(const std::string& path, bool is_read_only) {
    std::optional<PathAccess> taken;
    const std::string name = path.substr(path.rfind('/') + 1);
    const bool is_top = std::ranges::count(searched_, path, &fs::path::native) > 0;
    for (const auto& [access, set] : sets_) {
      const bool is_news = access == PathAccess::read || !is_read_only;
      if (is_news && (is_top || set.may_end_with(name.c_str())) && set.contains(path)) {
        add(path, access, set);
        taken = std::min(access, taken.value_or(access));
      }
    }
    return taken;
  }

  void add(const fs::path& path, PathAccess access, const PathSet& set) {
    if (access == PathAccess::write && read_only_.size() + pinned_.size() >= max_read_only_paths) {
      return;
    }
    std::error_code absent;
    const fs::path real = fs::canonical(path, absent);
    const auto holds_it = [&](const fs::path& folder) { return is_within(real.parent_path(), folder); };
    const auto top = std::ranges::find_if(searched_, holds_it);
    // A command can make a link, which must not let it close a whole root or a part of the system.
    if (absent || (real != path && top == searched_.end())) {
      return;
    }
    (access == PathAccess::read ? closed_ : read_only_).insert(real);
    const bool is_named_wherever_it_goes =
        top == searched_.end() || set.contains((*top / "any folder" / real.filename()).native());
    for (fs::path folder = real.parent_path(); !is_named_wherever_it_goes && folder != *top;
         folder = folder.parent_path()) {
      pinned_.insert(folder);
    }
  }

  const Listing& list(const std::string& folder) {
    listings_.insert(earlier_.extract(folder));
    Listing& listing = listings_[folder];
    Listing fresh{.version = disk_version_of(folder)};
    if (fresh.version && fresh.version == listing.version) {
      return listing;
    }
    const std::error_code problem = for_each_entry(folder, [&](const char* name, bool is_folder) {
      const auto may_be_named = [&](const auto& set) { return set.second.may_end_with(name); };
      if (is_folder) {
        fresh.subfolders.emplace_back(name);
      } else if (std::ranges::any_of(sets_, may_be_named)) {
        fresh.candidates.emplace_back(name);
      }
    });
    if (problem == std::errc::permission_denied) {
      // What it holds cannot be known, and a command could make it readable again.
      closed_.insert(folder);
      fresh.version.reset();
    }
    return listing = std::move(fresh);
  }

  const std::vector<fs::path>& searched_;
  std::vector<std::pair<PathAccess, PathSet>> sets_;
  std::vector<fs::path> starts_;
  Listings earlier_;
  Listings listings_;
  std::vector<Folder> waiting_;
  std::set<fs::path> closed_;
  std::set<fs::path> read_only_;
  std::set<fs::path> pinned_;
  sandbox::PathLimits limits_;
};

Result<sandbox::PathLimits> DeniedPaths::find(const std::vector<DeniedPattern>& denied,
                                              const std::vector<fs::path>& searched) {
  const std::scoped_lock lock(mutex_);
  if (listings_by_rules_.size() >= max_remembered_rule_sets && !listings_by_rules_.contains(denied)) {
    listings_by_rules_.clear();
  }
  Listings& listings = listings_by_rules_[denied];
  Search search(denied, searched, std::move(listings));
  auto limits = search.run();
  listings = search.take_listings();
  return limits;
}

}  // namespace engine::permissions
