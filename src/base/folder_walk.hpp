#pragma once

// For searches that cover a whole workspace before each call, and so must be quicker than `git status`.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <system_error>
#include <tuple>

namespace engine {

/// Differs whenever a file, or a folder's list of names, has changed. Empty if that cannot be promised.
using DiskVersion = std::optional<std::tuple<std::uint64_t, std::int64_t, std::int64_t>>;

DiskVersion disk_version_of(const std::string& path);

/// Calls `visit` with each name in a folder, and whether that is a folder itself, which a link never is.
/// Unlike std::filesystem, it parses no path for each entry.
std::error_code for_each_entry(const std::string& folder,
                               const std::function<void(const char* name, bool is_folder)>& visit);

}  // namespace engine
