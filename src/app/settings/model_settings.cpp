#include "app/settings/model_settings.hpp"

#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/json.hpp"
#include "base/regex.hpp"
#include "base/text.hpp"
#include "llm/model_names.hpp"

namespace engine::app {
namespace {

constexpr std::array makers{llm::Provider::anthropic, llm::Provider::openai, llm::Provider::gemini};
constexpr std::array remote_providers{
    llm::Provider::anthropic, llm::Provider::openai, llm::Provider::gemini, llm::Provider::openai_compatible,
    llm::Provider::bedrock,   llm::Provider::vertex, llm::Provider::azure};
constexpr std::array cloud_keys{"AWS_BEARER_TOKEN_BEDROCK", "VERTEX_ACCESS_TOKEN", "AZURE_API_KEY",
                                "AZURE_OPENAI_API_KEY", "ANTHROPIC_FOUNDRY_API_KEY"};
constexpr std::int64_t max_tokens = 100'000'000;

/// The one maker whose key is set. LLM_API_KEY counts as OpenAI's.
std::optional<llm::Provider> provider_of_keys(SettingsReader& reader) {
  std::optional<llm::Provider> provider;
  std::vector<std::string_view> keys;
  for (const llm::Provider maker : makers) {
    const char* key = llm::setting_names_of(maker).api_key;
    key = maker == llm::Provider::openai && !reader.text(key) ? "LLM_API_KEY" : key;
    if (reader.text(key)) {
      provider = maker;
      keys.emplace_back(key);
    }
  }
  for (const char* key : cloud_keys) {
    if (provider && reader.text(key)) {
      keys.emplace_back(key);
    }
  }
  if (keys.size() > 1) {
    reader.reject("LLM_PROVIDER",
                  fmt::format("must say who gets the conversation, since {} are set: set it to "
                              "anthropic, openai, gemini, bedrock, vertex or azure",
                              fmt::join(keys, " and ")));
  }
  return provider;
}

/// A provider that was only inferred must not get a model's name, or a key, that is plainly another's.
void check_inferred_provider(SettingsReader& reader, llm::Provider provider) {
  if (reader.text("LLM_BASE_URL") || reader.text(llm::setting_names_of(provider).base_url)) {
    return;
  }
  const std::string model = reader.text("LLM_MODEL").value_or("");
  const llm::QualifiedName name = llm::split_model_name(model, provider);
  const auto family = llm::canonical_model(name.model);
  const std::string key = reader.text("LLM_API_KEY").value_or("");
  if (name.provider == provider && family && family->maker != provider) {
    reader.reject("LLM_PROVIDER",
                  fmt::format("must be set, since LLM_MODEL is a model of {} and the only key is for {}",
                              name_of(family->maker), name_of(provider)));
  } else if (name.provider == provider && !family && !model.empty() &&
             reader.text("OPENAI_COMPATIBLE_BASE_URL")) {
    reader.reject("LLM_PROVIDER", "must be set, since LLM_MODEL may be meant for OPENAI_COMPATIBLE_BASE_URL");
  } else if (key.starts_with("sk-ant-") || key.starts_with("sk-or-") || key.starts_with("AIza")) {
    reader.reject("LLM_PROVIDER", "must be set, since LLM_API_KEY is not a key of OpenAI");
  }
}

/// The first of `names` that is set. It becomes part of a host's name or a path.
std::string read_cloud_name(SettingsReader& reader, std::initializer_list<const char*> names,
                            const char* pattern) {
  for (const char* name : names) {
    if (const auto value = reader.text(name)) {
      if (!RE2::FullMatch(*value, pattern)) {
        reader.reject(name, "must be a plain name, not an address");
      }
      return *value;
    }
  }
  return "";
}

bool is_in_use(llm::Provider cloud, const llm::LlmSettings& llm) {
  const auto is_its_model = [&](const std::string& model) {
    return llm::split_model_name(model, llm.provider).provider == cloud;
  };
  const llm::ProviderAccess& access = llm.access.at(cloud);
  return llm.provider == cloud || !access.api_key.empty() || !access.base_url.empty() ||
         std::ranges::any_of(std::array{llm.model, llm.planner_model, llm.light_model, llm.fallback_model},
                             is_its_model);
}

/// The clouds' usual variables are in many shells for other reasons, so they are read only for a cloud in
/// use.
void read_clouds(SettingsReader& reader, llm::LlmSettings& llm) {
  constexpr const char* label = "[A-Za-z0-9-]+";
  llm::CloudSettings& clouds = llm.clouds;
  if (is_in_use(llm::Provider::bedrock, llm)) {
    clouds.aws_region = read_cloud_name(reader, {"AWS_REGION", "AWS_DEFAULT_REGION"}, label);
    clouds.aws_access_key_id = reader.text("AWS_ACCESS_KEY_ID").value_or("");
    clouds.aws_secret_access_key = reader.secret("AWS_SECRET_ACCESS_KEY").value_or("");
    clouds.aws_session_token = reader.secret("AWS_SESSION_TOKEN").value_or("");
  }
  if (is_in_use(llm::Provider::vertex, llm)) {
    clouds.google_project =
        read_cloud_name(reader, {"GOOGLE_CLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID"}, "[A-Za-z0-9.:_-]+");
    clouds.google_location = read_cloud_name(reader, {"GOOGLE_CLOUD_LOCATION", "CLOUD_ML_REGION"}, label);
  }
  if (is_in_use(llm::Provider::azure, llm) || reader.text("AZURE_OPENAI_API_KEY") ||
      reader.text("ANTHROPIC_FOUNDRY_API_KEY")) {
    clouds.azure_resource = read_cloud_name(reader, {"AZURE_RESOURCE", "ANTHROPIC_FOUNDRY_RESOURCE"}, label);
    llm::ProviderAccess& access = llm.access[llm::Provider::azure];
    for (const char* name : {"AZURE_OPENAI_API_KEY", "ANTHROPIC_FOUNDRY_API_KEY"}) {
      const std::string key = reader.secret(name).value_or("");
      access.api_key = access.api_key.empty() ? key : access.api_key;
    }
    if (access.base_url.empty() && clouds.azure_resource.empty()) {
      access.base_url = reader.url("AZURE_OPENAI_ENDPOINT").value_or("");
    }
  }
}

net::HttpHeaders read_extra_headers(SettingsReader& reader) {
  constexpr const char* setting = "LLM_EXTRA_HEADERS";
  const json::value given = parse_json(reader.text(setting).value_or("{}")).value_or(nullptr);
  const auto holds_text = [](const auto& member) { return member.value().is_string(); };
  if (!given.is_object() || !std::ranges::all_of(given.get_object(), holds_text)) {
    reader.reject(setting, R"(must be a JSON object of strings, such as {"X-Team": "search"})");
    return {};
  }
  net::HttpHeaders headers;
  for (const auto& member : given.get_object()) {
    headers.push_back({std::string(member.key()), std::string(member.value().get_string())});
    if (const auto problem = net::problem_with(headers.back())) {
      reader.reject(setting, "is unusable: " + *problem);
    }
    if (RE2::PartialMatch(headers.back().name, "(?i)auth|key|token|secret|cookie")) {
      // The credential is the last word, after any scheme such as "Bearer".
      reader.add_credential(std::string(split(trim(headers.back().value), ' ').back()));
    }
  }
  return headers;
}

}  // namespace

std::optional<llm::Provider> read_provider(SettingsReader& reader) {
  if (reader.text("LLM_PROVIDER")) {
    std::vector<std::pair<std::string_view, llm::Provider>> choices{
        {name_of(llm::Provider::scripted), llm::Provider::scripted}};
    for (const llm::Provider provider : remote_providers) {
      choices.emplace_back(name_of(provider), provider);
    }
    // A bad name has been noted, and stops the boot.
    return reader.choice("LLM_PROVIDER", choices).value_or(llm::Provider::scripted);
  }
  const std::size_t earlier_problems = reader.problems().size();
  const auto provider = provider_of_keys(reader);
  if (provider && reader.problems().size() == earlier_problems) {
    check_inferred_provider(reader, *provider);
  }
  return provider;
}

llm::LlmSettings read_llm_settings(SettingsReader& reader, llm::Provider provider) {
  llm::LlmSettings llm{.provider = provider};
  for (const llm::Provider remote : remote_providers) {
    const llm::ProviderSettingNames names = llm::setting_names_of(remote);
    llm.access[remote] = {.api_key = reader.secret(names.api_key).value_or(""),
                          .base_url = reader.url(names.base_url).value_or("")};
  }
  llm::ProviderAccess& main = llm.access[provider];
  main.api_key = reader.secret("LLM_API_KEY").value_or(main.api_key);
  main.base_url = reader.url("LLM_BASE_URL").value_or(main.base_url);

  llm.model = reader.text("LLM_MODEL").value_or("");
  llm.planner_model = reader.text("PLANNER_MODEL").value_or("");
  llm.light_model = reader.text("LIGHT_MODEL").value_or("");
  llm.fallback_model = reader.text("FALLBACK_MODEL").value_or("");
  llm.script_path = reader.path("LLM_SCRIPT").value_or("");

  read_clouds(reader, llm);
  llm.extra_headers = read_extra_headers(reader);
  llm.token_command = reader.text("LLM_TOKEN_COMMAND").value_or("");
  if (!llm.token_command.empty()) {
    for (const auto& [name, value] : reader.variables()) {
      llm.token_environment.push_back(fmt::format("{}={}", name, value));
    }
  }

  llm.max_tokens = reader.integer("MAX_TOKENS", 1, max_tokens);
  llm.context_window = reader.integer("LLM_CONTEXT_WINDOW", 256, max_tokens);
  llm.max_usd_per_day = reader.number("MAX_USD_PER_DAY", 0, 1e9);

  llm.idle_timeout = reader.seconds("LLM_IDLE_TIMEOUT_SECONDS").value_or(llm.idle_timeout);
  llm.max_retries = static_cast<int>(reader.integer("LLM_MAX_RETRIES", 0, 20).value_or(llm.max_retries));
  llm.retry_base_delay =
      Duration(reader.integer("LLM_RETRY_BASE_MS", 0, 60'000).value_or(llm.retry_base_delay.count()));
  llm.anthropic_version = reader.text("ANTHROPIC_API_VERSION").value_or("");
  llm.anthropic_workspace = reader.text("ANTHROPIC_WORKSPACE_ID").value_or("");
  llm.gemini_version = reader.text("GEMINI_API_VERSION").value_or(llm.gemini_version);
  return llm;
}

}  // namespace engine::app
