#pragma once

#include <functional>

#include "sandbox/sandbox_settings.hpp"

namespace engine::sandbox {

/// Where programs are looked for when PATH names nothing better.
inline constexpr std::string_view system_path =
    "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// What the scrub mode leaves of the Engine's environment.
Environment scrubbed_environment(const SandboxSettings& settings);

/// The places that a confined program has for itself.
struct PrivateFolders {
  fs::path temporary;
  fs::path home;
};

/// Points the environment away from what a confined program cannot reach, and tells programs that nobody is
/// at a terminal. PATH keeps the folders that pass `is_visible`, and gains the system's.
Environment fitted_to_sandbox(Environment environment, const PrivateFolders& folders,
                              const std::function<bool(const fs::path&)>& is_visible);

/// Drops the host's proxies, which a private network cannot reach, and sets `no_proxy`.
void replace_proxy_settings(Environment& environment, const std::string& exceptions);

/// The setting beats those of every file, and is stored in none.
void add_git_setting(Environment& environment, std::string name, std::string value);

}  // namespace engine::sandbox
