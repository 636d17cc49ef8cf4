#include "connectors/entry_credentials.hpp"

#include <boost/url/parse.hpp>
#include <re2/re2.h>

#include "base/text.hpp"
#include "connectors/forms.hpp"
#include "security/secret_names.hpp"

namespace engine::connectors {

namespace {

bool is_credential(const std::string& name, const std::string& value) {
  std::error_code ignored;
  return (security::is_token_shaped(value) &&
          security::meaning_of(name) != security::NameMeaning::ordinary) ||
         (security::is_secret_setting(name, value) && !security::is_stock_value(value) &&
          !fs::exists(value, ignored));
}

/// These URLs are for other programs. curl's parser would refuse some of them, such as a database's list of
/// hosts, and their passwords would then go unmasked.
std::optional<boost::urls::url_view> url_in(std::string_view text) {
  const auto url = boost::urls::parse_uri(text);
  return url && !url->encoded_host().empty() ? std::optional(*url) : std::nullopt;
}

void collect(const std::string& name, std::string_view text, std::vector<std::string>& found) {
  std::string value(trim(text));
  if (value.empty()) {
    return;
  }
  if (const auto url = url_in(value)) {
    found.push_back(url->password());
    for (const auto& [parameter, given] : decode_form(std::string(url->encoded_query()))) {
      collect(parameter, given, found);
    }
    const std::string path(url->encoded_path());
    for (const std::string_view segment : split(path, '/')) {
      collect("", segment, found);
    }
    return;
  }
  static const RE2 with_scheme(R"((?i)(?:.*\s|.*:)?(?:bearer|basic|token)\s+([\w.~+/=-]+).*)");
  // In a sentence such as "a basic introduction", the next word is no token.
  static const RE2 sentence(R"((?i:basic|token|bearer)\s+[a-z-]+(?:[\s.,]|$))");
  const bool is_sentence = security::meaning_of(name) < security::NameMeaning::perhaps_secret &&
                           !ascii_lower(value).contains("auth") && RE2::PartialMatch(value, sentence);
  if (std::string token; !is_sentence && RE2::FullMatch(value, with_scheme, &token)) {
    found.push_back(token);
  } else if (is_credential(name, value)) {
    found.push_back(value);
  }
}

}  // namespace

std::vector<std::string> credentials_in(const ServerEntry& entry) {
  std::vector<std::string> found{entry.oauth.client_secret};
  collect("", entry.url, found);
  for (const auto& [name, value] : entry.headers) {
    collect(name, value, found);
  }
  for (const auto& [name, value] : entry.environment) {
    collect(name, value, found);
  }
  std::string option;
  for (const std::string& argument : entry.arguments) {
    const std::size_t separator = argument.find_first_of("=:");
    if (separator != std::string::npos && !url_in(argument)) {
      collect(argument.substr(0, separator), argument.substr(separator + 1), found);
    }
    const bool is_option = argument.starts_with('-');
    if (!is_option) {
      collect(option, argument, found);
    }
    option = is_option && separator == std::string::npos ? argument : "";
  }
  std::erase(found, "");
  return found;
}

std::vector<std::string> credentials_in(const oauth::Account& account) {
  std::vector<std::string> secrets;
  if (account.registration) {
    secrets.push_back(account.registration->client_secret);
  }
  if (const auto& grant = account.grant) {
    secrets.insert(secrets.end(), {grant->client.client_secret, grant->access_token, grant->refresh_token});
  }
  return secrets;
}

}  // namespace engine::connectors
