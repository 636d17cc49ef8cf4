#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "base/enum_names.hpp"
#include "net/http_message.hpp"

namespace engine::llm {

BOOST_DEFINE_ENUM_CLASS(Provider, anthropic, openai, gemini, openai_compatible, bedrock, vertex, azure,
                        scripted)

/// The names of a provider's own settings.
struct ProviderSettingNames {
  const char* api_key;
  const char* base_url;
};

/// `provider` must not be the scripted one.
ProviderSettingNames setting_names_of(Provider provider);

/// For the main provider, LLM_API_KEY and LLM_BASE_URL come before its own settings.
struct ProviderAccess {
  std::string api_key;
  /// Empty: the maker's or the cloud's.
  std::string base_url;
};

struct CloudSettings {
  std::string aws_region;
  std::string aws_access_key_id;
  std::string aws_secret_access_key;
  std::string aws_session_token;
  std::string google_project;
  std::string google_location;
  std::string azure_resource;
};

/// ModelClient::create checks how these fit together: a missing key, address or model, or an unreadable
/// script.
struct LlmSettings {
  /// LLM_PROVIDER.
  Provider provider = Provider::openai;
  std::map<Provider, ProviderAccess> access;
  CloudSettings clouds;
  /// LLM_EXTRA_HEADERS, for the main provider alone.
  net::HttpHeaders extra_headers;
  /// LLM_TOKEN_COMMAND, which prints a bearer token for the main provider, and the NAME=value that it gets.
  std::string token_command;
  std::vector<std::string> token_environment;

  /// LLM_MODEL. Empty: the model table's default for the provider.
  std::string model;
  /// PLANNER_MODEL. Empty: the main model.
  std::string planner_model;
  /// LIGHT_MODEL. Empty: the main model.
  std::string light_model;
  /// FALLBACK_MODEL. Empty: none.
  std::string fallback_model;

  /// MAX_TOKENS. Empty: from the model table.
  std::optional<std::int64_t> max_tokens;
  /// LLM_CONTEXT_WINDOW, for every model. Empty: from the model table, else 128000.
  std::optional<std::int64_t> context_window;
  /// MAX_USD_PER_DAY. Empty: no cap.
  std::optional<double> max_usd_per_day;
  /// LLM_SCRIPT: the path of the scripted provider's replies. Empty: none.
  std::string script_path;
  /// For a replay: the script itself. Every model is then the scripted one, whatever its name.
  std::string replayed_script;

  /// LLM_IDLE_TIMEOUT_SECONDS (fractions allowed): how long a provider may send nothing.
  Duration idle_timeout = std::chrono::seconds(300);
  /// LLM_MAX_RETRIES: further attempts on one model after the first.
  int max_retries = 4;
  /// LLM_RETRY_BASE_MS: the first delay, which doubles with each retry.
  Duration retry_base_delay = std::chrono::milliseconds(500);

  /// ANTHROPIC_API_VERSION. Empty: the default, which differs between Anthropic and the clouds.
  std::string anthropic_version;
  /// ANTHROPIC_WORKSPACE_ID.
  std::string anthropic_workspace;
  /// GEMINI_API_VERSION.
  std::string gemini_version = "v1beta";
};

}  // namespace engine::llm
