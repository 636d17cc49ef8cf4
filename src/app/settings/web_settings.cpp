#include "app/settings/web_settings.hpp"

namespace engine::app {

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

}  // namespace engine::app
