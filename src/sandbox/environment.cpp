#include "sandbox/environment.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include <fmt/ranges.h>

#include "base/text.hpp"
#include "security/redactor.hpp"

namespace engine::sandbox {
namespace {

// Patterns for names, which are compared in lower case.

constexpr std::array own_keys{"engine_api_key", "engine_key_hash",   "ad_encryption_key",
                              "llm_api_key",    "anthropic_api_key", "openai_api_key",
                              "gemini_api_key", "brave_api_key",     "tavily_api_key"};

constexpr std::array secret_names{"*secret*",  "*token",
                                  "*token_*",  "*password*",
                                  "*passwd*",  "*passphrase*",
                                  "*_pass",    "*_pwd",
                                  "*key",      "*_keys",
                                  "*_key_*",   "*credential*",
                                  "*_auth",    "*_auth_*",
                                  "*_pat",     "*authorization*",
                                  "*cookie*",  "*_dsn",
                                  "*webhook*", "*_jwt",
                                  "*_session", "*connection_string*",
                                  "*_headers"};

constexpr std::array strict_names{"path", "home",     "user", "logname", "shell",
                                  "lang", "language", "lc_*", "tz",      "term"};

/// These point to host paths that the sandbox does not have.
constexpr std::array host_places{"xdg_*",        "pwd", "oldpwd", "tmp", "temp", "git_config_global",
                                 "ssh_auth_sock"};

constexpr std::array proxy_settings{"*_proxy", "*_noproxy"};

bool matches_any(std::span<const char* const> patterns, std::string_view name) {
  const std::string lower = ascii_lower(name);
  return std::ranges::any_of(patterns, [&](const char* pattern) { return matches_pattern(pattern, lower); });
}

bool holds_credential(const SandboxSettings& settings, std::string_view value) {
  return std::ranges::any_of(settings.credentials, [&](const std::string& credential) {
    // A short one, such as the "ollama" that a local server takes for a key, may be part of anything.
    return credential.size() >= security::Secrets::min_length ? value.contains(credential)
                                                              : !value.empty() && value == credential;
  });
}

bool looks_secret(const std::string& name, const std::string& value) {
  const security::Secrets none;
  const std::string assignment = name + "=" + value;
  return matches_any(secret_names, name) || security::Redactor(none).redact(assignment) != assignment;
}

bool is_dropped(const SandboxSettings& settings, const std::string& name, const std::string& value) {
  if (matches_any(own_keys, name) || holds_credential(settings, value)) {
    return true;
  }
  switch (settings.scrub) {
    case ScrubMode::off:
      return false;
    case ScrubMode::standard:
      return looks_secret(name, value);
    case ScrubMode::strict:
      return !matches_any(strict_names, name);
  }
  std::unreachable();
}

std::string visible_path(std::string_view path, const std::function<bool(const fs::path&)>& is_visible) {
  const std::string candidates = fmt::format("{}:{}", path, system_path);
  std::vector<std::string_view> folders;
  for (const std::string_view folder : split(candidates, ':')) {
    if (folder.starts_with('/') && std::ranges::find(folders, folder) == folders.end() &&
        is_visible(folder)) {
      folders.push_back(folder);
    }
  }
  return fmt::format("{}", fmt::join(folders, ":"));
}

}  // namespace

Environment scrubbed_environment(const SandboxSettings& settings) {
  Environment environment = settings.environment;
  std::erase_if(environment,
                [&](const auto& variable) { return is_dropped(settings, variable.first, variable.second); });
  return environment;
}

Environment fitted_to_sandbox(Environment environment, const PrivateFolders& folders,
                              const std::function<bool(const fs::path&)>& is_visible) {
  std::erase_if(environment, [](const auto& variable) { return matches_any(host_places, variable.first); });
  environment["PATH"] = visible_path(environment["PATH"], is_visible);
  environment["HOME"] = folders.home;
  environment["TMPDIR"] = folders.temporary;
  environment["TERM"] = "dumb";
  environment["PAGER"] = "cat";
  environment["GIT_EDITOR"] = "true";
  environment["GIT_TERMINAL_PROMPT"] = "0";
  environment["GIT_CONFIG_NOSYSTEM"] = "1";
  // With Landlock alone, Java finds the host's home in /etc/passwd. Maven splits its options at spaces.
  if (folders.temporary != "/tmp" && !folders.home.empty() && !folders.home.native().contains(' ')) {
    environment.try_emplace("MAVEN_OPTS", fmt::format("-Duser.home={} -Djava.io.tmpdir={}",
                                                      folders.home.native(), folders.temporary.native()));
  }
  environment.try_emplace("LANG", "C.UTF-8");
  // Bash would look up the user's shell each time, and a service's is `nologin`.
  environment.try_emplace("SHELL", "/bin/bash");
  return environment;
}

void add_git_setting(Environment& environment, std::string name, std::string value) {
  const std::int64_t count = parse_integer(environment["GIT_CONFIG_COUNT"]).value_or(0);
  environment[fmt::format("GIT_CONFIG_KEY_{}", count)] = std::move(name);
  environment[fmt::format("GIT_CONFIG_VALUE_{}", count)] = std::move(value);
  environment["GIT_CONFIG_COUNT"] = std::to_string(count + 1);
}

void replace_proxy_settings(Environment& environment, const std::string& exceptions) {
  std::erase_if(environment,
                [](const auto& variable) { return matches_any(proxy_settings, variable.first); });
  environment["no_proxy"] = exceptions;
  environment["NO_PROXY"] = exceptions;
}

}  // namespace engine::sandbox
