#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"

namespace engine::permissions {

enum class PathAccess { read, write };

/// Why a person must agree to this access, as a phrase that completes "PATH is ...", such as "a secrets
/// file". Goes by name alone and ignores letter case: pass an absolute path, with symbolic links resolved.
std::optional<std::string> why_restricted(const fs::path& path, PathAccess access);

/// The same for a shell pattern that singles out a restricted name, such as `.en*` or `/etc/*`. One that
/// takes whatever a folder holds, such as `*` or `*.json`, does not.
std::optional<std::string> why_pattern_restricted(const fs::path& pattern, PathAccess access);

/// Whether what is written to a restricted path may be run outside the sandbox, as a git hook is.
bool is_run_by_host(const fs::path& path);

/// Whether `path`, as it was given, is not restricted itself but is a Windows spelling of one that is: a
/// stream (`.env::$DATA`), a short name (`GIT~1/config`), trailing dots or spaces, backslashes or a UNC
/// prefix.
bool is_disguised_restricted_path(std::string_view path, PathAccess access);

/// Gitignore-style patterns for the files and folders, at any depth, whose reading is restricted. Hand each
/// to ripgrep as `--iglob '!PATTERN'`. They also cover harmless look-alikes such as `.env.example`.
std::vector<std::string> restricted_read_globs();

}  // namespace engine::permissions
