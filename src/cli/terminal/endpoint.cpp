#include "cli/terminal/endpoint.hpp"

#include <stdexcept>

#include <boost/url/parse.hpp>
#include <fmt/format.h>

#include "app/boot_failure.hpp"
#include "app/settings/settings.hpp"
#include "base/text.hpp"

namespace engine::cli::terminal {
namespace {

std::string url_of(const app::ServerSettings& server) {
  std::string host = server.host;
  if (host == "0.0.0.0") {
    host = "127.0.0.1";
  } else if (host == "::") {
    host = "::1";
  }
  return host.contains(':') && !host.starts_with('[') ? fmt::format("http://[{}]:{}", host, server.port)
                                                      : fmt::format("http://{}:{}", host, server.port);
}

}  // namespace

Endpoint find_engine(std::string url) {
  const app::Variables environment = app::process_environment();
  const auto settings = app::value_or_throw(app::load_client_settings(environment));
  const bool is_own_host = url.empty() && app::SettingsReader(environment).text("ENGINE_HOST");
  if (url.empty()) {
    url = url_of(settings.server);
  } else if (!url.contains("://")) {
    url.insert(0, "http://");
  }
  const auto parsed = boost::urls::parse_uri(url);
  if (!parsed || parsed->encoded_host().empty()) {
    throw std::runtime_error(fmt::format("{} is not an address such as http://127.0.0.1:8000", url));
  }
  Endpoint endpoint{.url = url.substr(0, url.find_last_not_of('/') + 1)};
  if (settings.server.api_key) {
    endpoint.key = *settings.server.api_key;
  } else if (is_own_host || net::is_loopback_host(parsed->host())) {
    // A mistyped address or a stray .env must not send this machine's key to another host.
    endpoint.key = trim(read_text_file(settings.places.api_key_file()).value_or(""));
  }
  return endpoint;
}

}  // namespace engine::cli::terminal
