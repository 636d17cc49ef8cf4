#include "app/settings/settings.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "app/settings/model_settings.hpp"
#include "app/settings/trace_settings.hpp"
#include "base/bytes.hpp"
#include "base/text.hpp"
#include "base/time_zone.hpp"
#include "security/fernet.hpp"
#include "server/key_set.hpp"

namespace engine::app {
namespace {

std::optional<std::string> read_key_digest(SettingsReader& reader) {
  const auto hex = reader.secret("ENGINE_KEY_HASH");
  auto digest = hex.and_then(server::digest_from_hex);
  if (hex && !digest) {
    reader.reject("ENGINE_KEY_HASH", "must be the key's SHA-256, as 64 hex digits");
  }
  return digest;
}

void read_overlap_bounds(SettingsReader& reader, ServerSettings& server) {
  constexpr std::int64_t year = 365 * 24 * 3600;
  server.min_overlap_seconds =
      reader.integer("BAP_KEY_ROTATION_MIN_OVERLAP_SECONDS", 0, year).value_or(server.min_overlap_seconds);
  server.max_overlap_seconds =
      reader.integer("BAP_KEY_ROTATION_MAX_OVERLAP_SECONDS", 0, year).value_or(server.max_overlap_seconds);
  if (server.min_overlap_seconds > server.max_overlap_seconds) {
    reader.reject("BAP_KEY_ROTATION_MIN_OVERLAP_SECONDS", "is above BAP_KEY_ROTATION_MAX_OVERLAP_SECONDS");
  }
}

ServerSettings read_server_settings(SettingsReader& reader) {
  ServerSettings server;
  server.host = reader.text("ENGINE_HOST").value_or(server.host);
  server.port = static_cast<std::uint16_t>(reader.integer("ENGINE_PORT", 0, 65535).value_or(server.port));
  server.api_key = reader.secret("ENGINE_API_KEY");
  server.key_digest = read_key_digest(reader);
  if (server.api_key && server.key_digest && sha256(*server.api_key) != server.key_digest) {
    reader.reject("ENGINE_KEY_HASH", "is not the hash of ENGINE_API_KEY: set only one of them");
  }
  read_overlap_bounds(reader, server);
  for (const std::string& origin : reader.list("CORS_ORIGINS")) {
    server.cors_origins.push_back(origin.substr(0, origin.find_last_not_of('/') + 1));
  }
  server.idle_exit = reader.seconds("ENGINE_IDLE_EXIT_SECONDS");
  return server;
}

agent::AgentSettings read_agent_settings(SettingsReader& reader, const Places& places) {
  constexpr std::int64_t max_count = 1'000'000;
  agent::AgentSettings agent{.allowed_roots = places.roots};
  agent.max_concurrent_turns =
      reader.integer("MAX_CONCURRENT_TURNS", 1, max_count).value_or(agent.max_concurrent_turns);
  agent.max_steps = reader.integer("MAX_STEPS", 1, max_count).value_or(agent.max_steps);
  agent.max_parallel_calls =
      reader.integer("CLAUDE_CODE_MAX_TOOL_USE_CONCURRENCY", 1, max_count).value_or(agent.max_parallel_calls);
  agent.event_lifetime = reader.seconds("CHANNEL_STATE_TTL_ACTIVE").value_or(agent.event_lifetime);
  agent.request_lifetime = reader.seconds("CHANNEL_STATE_TTL_HITL").value_or(agent.request_lifetime);
  agent.heartbeat_interval = reader.seconds("ENGINE_HEARTBEAT_SECONDS").value_or(agent.heartbeat_interval);
  if (const auto days = reader.number("CHECKPOINT_DAYS", 0, 36500)) {
    agent.checkpoint_lifetime = std::chrono::round<Duration>(*days * std::chrono::days(1));
  }
  agent.continue_past_max_tokens =
      reader.flag("TOKEN_BUDGET_ENABLED").value_or(agent.continue_past_max_tokens);
  agent.reactive_compaction = reader.flag("REACTIVE_COMPACT_ENABLED").value_or(agent.reactive_compaction);
  agent.monitor_cache = reader.flag("CACHE_HIT_MONITOR_ENABLED").value_or(agent.monitor_cache);
  // TZ may also hold a POSIX rule or a path, which the C library reads.
  if (const auto zone = reader.text("TZ"); zone && is_time_zone(*zone)) {
    agent.timezone = *zone;
  }
  return agent;
}

observability::TelemetrySettings read_telemetry_settings(SettingsReader& reader) {
  observability::TelemetrySettings telemetry;
  if (const auto days = reader.number("ENGINE_EVENT_RETENTION_DAYS", 0, 36500)) {
    telemetry.retention = std::chrono::round<Duration>(*days * std::chrono::days(1));
  }
  telemetry.slow_tool = reader.seconds("ENGINE_SLOW_TOOL_SECONDS").value_or(telemetry.slow_tool);
  return telemetry;
}

sandbox::SandboxSettings read_sandbox_settings(SettingsReader& reader, const Places& places) {
  sandbox::SandboxSettings sandbox{.roots = places.roots,
                                   .read_paths = reader.paths("SANDBOX_READ_PATHS"),
                                   .hidden = {places.data_folder, places.brain},
                                   .scratch_folder = places.data_folder / "scratch"};
  sandbox.mode = reader
                     .choice<sandbox::SandboxMode>(
                         "SANDBOX_MODE",
                         {{"full", sandbox::SandboxMode::full}, {"landlock", sandbox::SandboxMode::landlock}})
                     .value_or(sandbox.mode);
  sandbox.scrub =
      reader
          .choice<sandbox::ScrubMode>("SUBPROCESS_SCRUB_MODE", {{"off", sandbox::ScrubMode::off},
                                                                {"default", sandbox::ScrubMode::standard},
                                                                {"strict", sandbox::ScrubMode::strict}})
          .value_or(sandbox.scrub);
  return sandbox;
}

builtins::WebSettings read_web_settings(SettingsReader& reader) {
  builtins::WebSettings web;
  const std::string brave_url = reader.url("BRAVE_BASE_URL").value_or("https://api.search.brave.com");
  if (auto key = reader.secret("BRAVE_API_KEY")) {
    web.search.push_back({builtins::SearchService::brave, brave_url, std::move(*key)});
  }
  const std::string tavily_url = reader.url("TAVILY_BASE_URL").value_or("https://api.tavily.com");
  if (auto key = reader.secret("TAVILY_API_KEY")) {
    web.search.push_back({builtins::SearchService::tavily, tavily_url, std::move(*key)});
  }
  if (auto url = reader.url("SEARXNG_URL")) {
    web.search.push_back({builtins::SearchService::searxng, std::move(*url)});
  }
  web.timeout = reader.seconds("WEB_TIMEOUT_SECONDS").value_or(web.timeout);
  return web;
}

net::HostList read_allowlist(SettingsReader& reader) {
  auto hosts = net::HostList::parse(reader.text("NETWORK_ALLOWLIST").value_or(""));
  if (!hosts) {
    reader.reject("NETWORK_ALLOWLIST", "is unusable: " + hosts.error().message);
  }
  return std::move(hosts).value_or(net::HostList());
}

ConnectorSettings read_connector_settings(SettingsReader& reader) {
  ConnectorSettings connectors{.encryption_keys = reader.secret("AD_ENCRYPTION_KEY"),
                               .redirect_base_url = reader.url("OAUTH_REDIRECT_BASE_URL")};
  if (connectors.encryption_keys) {
    if (const auto fernet = security::Fernet::from_keys(*connectors.encryption_keys); !fernet) {
      reader.reject("AD_ENCRYPTION_KEY", "is unusable: " + fernet.error().message);
    }
  }
  return connectors;
}

hooks::HookSettings read_hook_settings(SettingsReader& reader) {
  return {.loads_file = reader.flag("HOOKS_SETTINGS_LOAD_ENABLED").value_or(true),
          .runs_before_tools = reader.flag("PRE_TOOL_HOOKS_ENABLED").value_or(true),
          .runs_after_tools = reader.flag("POST_TOOL_HOOKS_ENABLED").value_or(true),
          .runs_at_stop = reader.flag("STOP_HOOKS_ENABLED").value_or(true)};
}

Variables without_credentials(Variables variables, const std::vector<std::string>& credentials) {
  std::erase_if(variables, [&](const auto& variable) {
    return std::ranges::find(credentials, trim(variable.second)) != credentials.end();
  });
  return variables;
}

Settings read_settings(SettingsReader& reader) {
  using log::Level;
  const auto provider = read_provider(reader);
  Settings settings{.places = read_places(reader),
                    .server = read_server_settings(reader),
                    .llm = read_llm_settings(reader, provider.value_or(llm::Provider::scripted)),
                    .lacks_provider = !provider};
  settings.log_level = reader
                           .choice<Level>("ENGINE_LOG_LEVEL", {{"DEBUG", Level::debug},
                                                               {"INFO", Level::info},
                                                               {"WARNING", Level::warning},
                                                               {"ERROR", Level::error}})
                           .value_or(settings.log_level);
  settings.agent = read_agent_settings(reader, settings.places);
  settings.memory = read_memory_settings(reader, settings.llm, settings.places);
  settings.telemetry = read_telemetry_settings(reader);
  settings.telemetry.traces = read_trace_settings(reader, settings.warnings);
  settings.sandbox = read_sandbox_settings(reader, settings.places);
  settings.agent.sandbox_has_namespaces = settings.sandbox.mode == sandbox::SandboxMode::full;
  settings.web = read_web_settings(reader);
  settings.network_allowlist = read_allowlist(reader);
  settings.connectors = read_connector_settings(reader);
  settings.hooks = read_hook_settings(reader);
  settings.credentials = reader.credentials();
  settings.sandbox.credentials = settings.credentials;
  return settings;
}

/// The environment laid over the file.
Result<Variables> with_dot_env(const Variables& environment, const fs::path& file) {
  const auto text = TRY(read_text_file(file));
  auto variables = parse_dot_env(text);
  if (!variables) {
    return fail(ErrorCode::validation_failed,
                fmt::format("{}: {}", file.string(), variables.error().message));
  }
  for (const auto& [name, value] : environment) {
    if (!trim(value).empty()) {
      (*variables)[name] = value;
    }
  }
  return variables;
}

/// Whether the file is there, and out of the tools' reach.
bool is_trusted(const fs::path& dot_env, const Variables& environment) {
  SettingsReader reader(environment);
  std::error_code unreadable;
  return fs::is_regular_file(dot_env, unreadable) && !containing_folder(dot_env, read_places(reader).roots);
}

std::unexpected<Error> needs_fixing(const std::vector<std::string>& lines) {
  return fail(ErrorCode::validation_failed,
              fmt::format("the settings need fixing:\n  {}", fmt::join(lines, "\n  ")));
}

}  // namespace

Variables process_environment() {
  Variables variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view assignment = *entry;
    if (const auto equals = assignment.find('='); equals != std::string_view::npos) {
      variables.emplace(assignment.substr(0, equals), assignment.substr(equals + 1));
    }
  }
  return variables;
}

Result<Settings> load_settings(const Variables& environment, bool needs_provider) {
  const fs::path dot_env = fs::current_path() / ".env";
  std::error_code unreadable;
  const bool has_dot_env = fs::is_regular_file(dot_env, unreadable);
  const bool trusts_dot_env = is_trusted(dot_env, environment);

  const auto variables = TRY(trusts_dot_env ? with_dot_env(environment, dot_env) : environment);
  SettingsReader reader(variables);
  Settings settings = read_settings(reader);
  settings.sandbox.environment = environment;
  settings.connectors.variables = without_credentials(variables, settings.credentials);
  settings.hooks.variables = settings.connectors.variables;
  if (trusts_dot_env) {
    settings.sandbox.hidden.push_back(dot_env);
  } else if (has_dot_env) {
    settings.warnings.push_back(dot_env.string() + " is not read, since it is inside an allowed root");
  }
  check_roots(reader, settings.places, trusts_dot_env ? std::optional(dot_env) : std::nullopt);
  if (needs_provider && settings.lacks_provider) {
    reader.reject(
        "LLM_PROVIDER",
        "is not set, and neither is OPENAI_API_KEY, ANTHROPIC_API_KEY or GEMINI_API_KEY. Set one of those "
        "keys; or LLM_PROVIDER=openai_compatible with LLM_BASE_URL and LLM_MODEL; or bedrock, vertex or "
        "azure; or, to try the Engine "
        "without a model, LLM_PROVIDER=scripted");
  }
  if (!reader.problems().empty()) {
    std::vector<std::string> lines = reader.problems();
    lines.insert(lines.end(), settings.warnings.begin(), settings.warnings.end());
    return needs_fixing(lines);
  }
  return settings;
}

Result<ClientSettings> load_client_settings(const Variables& environment) {
  const fs::path dot_env = fs::current_path() / ".env";
  const auto variables =
      TRY(is_trusted(dot_env, environment) ? with_dot_env(environment, dot_env) : environment);
  SettingsReader reader(variables);
  ClientSettings settings{.places = read_places(reader), .server = read_server_settings(reader)};
  if (!reader.problems().empty()) {
    return needs_fixing(reader.problems());
  }
  return settings;
}

Result<EncoderSettings> load_encoder_settings(const Variables& environment) {
  const fs::path dot_env = fs::current_path() / ".env";
  const auto variables =
      TRY(is_trusted(dot_env, environment) ? with_dot_env(environment, dot_env) : environment);
  SettingsReader reader(variables);
  EncoderSettings settings = read_encoder_settings(reader, read_places(reader));
  if (!reader.problems().empty()) {
    return needs_fixing(reader.problems());
  }
  return settings;
}

}  // namespace engine::app
