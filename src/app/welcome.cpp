#include "app/welcome.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

namespace engine::app {
namespace {

struct KeyHint {
  std::string place;
  /// Gives the key inside double quotes in a shell.
  std::string expansion;
};

KeyHint key_hint(const Settings& settings) {
  if (settings.server.api_key) {
    return {"the value of ENGINE_API_KEY (export it for the line below)", "$ENGINE_API_KEY"};
  }
  if (settings.server.key_digest) {
    return {"the one whose hash is ENGINE_KEY_HASH (export it as ENGINE_API_KEY for the line below)",
            "$ENGINE_API_KEY"};
  }
  const std::string file = settings.places.api_key_file();
  return {"in " + file, fmt::format("$(cat '{}')", boost::replace_all_copy(file, "'", R"('\'')"))};
}

std::string provider_note(const Settings& settings) {
  if (!settings.lacks_provider) {
    return std::string(name_of(settings.llm.provider));
  }
  return "scripted. No provider is configured, so no model answers: a message that starts with ! runs as a "
         "command.\n"
         "             For a real model, set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY "
         "(docs/reference/providers.md).";
}

}  // namespace

std::string welcome_text(const Settings& settings, const std::string& address) {
  const KeyHint key = key_hint(settings);
  const bool is_scripted = settings.llm.provider == llm::Provider::scripted;
  return fmt::format(
      R"(
The Engine is listening on {address}
  Provider:  {provider}
  API key:   {key_place}
  Workspace: {workspace}

Try it from another terminal:

  curl -N {address}/execute -H "X-Engine-Key: {key}" -d '{{"task_id": "first", "message": "{message}"}}'

)",
      fmt::arg("address", address), fmt::arg("provider", provider_note(settings)),
      fmt::arg("key_place", key.place), fmt::arg("key", key.expansion),
      fmt::arg("workspace", settings.places.roots.front().string()),
      fmt::arg("message", is_scripted ? "!echo hello from the sandbox" : "What is in your workspace?"));
}

}  // namespace engine::app
