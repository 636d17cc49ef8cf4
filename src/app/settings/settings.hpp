#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/agent_settings.hpp"
#include "app/settings/memory_settings.hpp"
#include "app/settings/places.hpp"
#include "base/log.hpp"
#include "builtins/web/web_settings.hpp"
#include "hooks/hook_settings.hpp"
#include "llm/llm_settings.hpp"
#include "net/address_policy.hpp"
#include "observability/telemetry_settings.hpp"
#include "sandbox/sandbox_settings.hpp"

namespace engine::app {

struct ServerSettings {
  std::string host = "127.0.0.1";
  std::uint16_t port = 8000;
  /// It follows from the limit on open files.
  std::size_t max_connections = SIZE_MAX;
  /// ENGINE_API_KEY, and ENGINE_KEY_HASH as raw bytes. With neither, the key is in the data folder.
  std::optional<std::string> api_key;
  std::optional<std::string> key_digest;
  /// Bounds on how long a key still works after a rotation.
  std::int64_t min_overlap_seconds = 0;
  std::int64_t max_overlap_seconds = 300;
  std::vector<std::string> cors_origins;
  /// ENGINE_IDLE_EXIT_SECONDS.
  std::optional<Duration> idle_exit;
};

struct ConnectorSettings {
  /// AD_ENCRYPTION_KEY. Without it, the key is in the data folder.
  std::optional<std::string> encryption_keys;
  std::optional<std::string> redirect_base_url;
  /// What an entry's `${NAME}` can name: the environment and `.env`, without the Engine's own credentials.
  Variables variables;
};

struct Settings {
  Places places;
  ServerSettings server;
  log::Level log_level = log::Level::info;
  llm::LlmSettings llm;
  /// Nothing named a provider, and `llm` has the scripted one.
  bool lacks_provider = false;
  agent::AgentSettings agent;
  MemorySettings memory;
  observability::TelemetrySettings telemetry;
  sandbox::SandboxSettings sandbox;
  builtins::WebSettings web;
  net::HostList network_allowlist;
  ConnectorSettings connectors;
  hooks::HookSettings hooks;
  /// Set in a replay, which reaches no host. The roots are below it, at the paths that they had when
  /// recorded.
  fs::path replay_folder;

  /// The value of every secret setting.
  std::vector<std::string> credentials;
  /// For the log, which starts only once the settings are known.
  std::vector<std::string> warnings;
};

Variables process_environment();

/// Reads `environment`, and `.env` in the working directory for what that leaves unset. Creates nothing. The
/// error lists every bad value.
Result<Settings> load_settings(const Variables& environment, bool needs_provider = false);

/// The part of the settings that a client needs to find the Engine.
struct ClientSettings {
  Places places;
  ServerSettings server;
};

/// Reads from the same sources as `load_settings`, and reports only the bad values among its own settings.
Result<ClientSettings> load_client_settings(const Variables& environment);

/// Likewise for `engine memory setup`, which must work before the other settings do.
Result<EncoderSettings> load_encoder_settings(const Variables& environment);

}  // namespace engine::app
