#include "builtins/web/search_wire.hpp"

#include <array>

#include <boost/algorithm/string/replace.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <fmt/format.h>

#include "base/text.hpp"
#include "security/unicode.hpp"

namespace engine::builtins {
namespace {

constexpr std::size_t max_snippet_bytes = 1000;

struct Dialect {
  std::string_view name;
  std::string_view snippet_field;
  std::string_view date_field;
  /// What to do about a 401 or 403.
  std::string_view remedy;
};

const Dialect& dialect_of(SearchService service) {
  static constexpr std::array dialects{
      Dialect{"Brave", "description", "page_age", "check BRAVE_API_KEY"},
      Dialect{"Tavily", "content", "published_date", "check TAVILY_API_KEY"},
      Dialect{"SearXNG", "content", "publishedDate", "add `json` to `search.formats` in its settings.yml"}};
  return dialects.at(static_cast<std::size_t>(service));
}

std::string text_field(SearchService service, const json::object& result, std::string_view field) {
  constexpr auto entities = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"&#x27;", "'"}, {"&quot;", "\""}, {"&lt;", "<"}, {"&gt;", ">"}, {"&amp;", "&"}});
  std::string text = security::strip_invisible(trim(head_of(string_at(result, field), max_snippet_bytes)));
  // Brave escapes its texts for HTML.
  if (service == SearchService::brave) {
    for (const auto& [entity, character] : entities) {
      boost::algorithm::replace_all(text, entity, character);
    }
  }
  return text;
}

/// Brave leaves `web` out when it finds nothing.
bool is_answer(SearchService service, const json::object& body) {
  return service == SearchService::brave ? string_at(body, "type") == "search" : body.contains("results");
}

Error refusal_by(SearchService service, int status, const json::object& body) {
  std::string message = fmt::format("it answered HTTP {}", status);
  // Brave's and Tavily's places for the cause.
  for (const std::string& cause : {text_field(service, object_at(body, "error"), "detail"),
                                   text_field(service, object_at(body, "detail"), "error")}) {
    message += cause.empty() ? "" : fmt::format(" ({})", cause);
  }
  if (status == 401 || status == 403) {
    message += fmt::format("; {}", dialect_of(service).remedy);
  }
  return {ErrorCode::unavailable, std::move(message)};
}

}  // namespace

std::string_view brand_of(SearchService service) {
  return dialect_of(service).name;
}

net::HttpRequest search_request(const SearchEndpoint& endpoint, std::string_view query, std::size_t count) {
  const std::string encoded = boost::urls::encode(query, boost::urls::unreserved_chars);
  net::HttpRequest request{.headers = {{"Accept", "application/json"}, {"Accept-Encoding", "gzip"}}};
  switch (endpoint.service) {
    case SearchService::brave:
      request.url = fmt::format("{}/res/v1/web/search?q={}&count={}&text_decorations=false",
                                endpoint.base_url, encoded, count);
      request.headers.push_back({"X-Subscription-Token", endpoint.api_key});
      break;
    case SearchService::tavily:
      request.method = "POST";
      request.url = endpoint.base_url + "/search";
      request.headers.push_back({"Authorization", "Bearer " + endpoint.api_key});
      request.headers.push_back({"Content-Type", "application/json"});
      request.body = dump(json::object{{"query", query}, {"max_results", count}});
      break;
    case SearchService::searxng:
      request.url = fmt::format("{}/search?q={}&format=json", endpoint.base_url, encoded);
      break;
  }
  return request;
}

Result<std::vector<SearchResult>> search_results(SearchService service, const net::HttpResponse& response,
                                                 std::size_t count) {
  const json::value parsed = parse_json(response.body).value_or(nullptr);
  const json::object& body = object_or_empty(parsed);
  if (response.status != 200) {
    return std::unexpected(refusal_by(service, response.status, body));
  }
  if (!is_answer(service, body)) {
    return fail(ErrorCode::unavailable, "its answer is not a list of results; check its address");
  }
  const Dialect& dialect = dialect_of(service);
  std::vector<SearchResult> results;
  for (const json::value& item :
       array_at(service == SearchService::brave ? object_at(body, "web") : body, "results")) {
    const json::object& result = object_or_empty(item);
    if (auto url = net::Url::parse_web(string_at(result, "url")); url && results.size() < count) {
      results.push_back({.title = text_field(service, result, "title"),
                         .url = std::move(*url),
                         .snippet = text_field(service, result, dialect.snippet_field),
                         .published_at = text_field(service, result, dialect.date_field)});
    }
  }
  if (results.empty() && !array_at(body, "unresponsive_engines").empty()) {
    return fail(ErrorCode::unavailable, "it found nothing, and some of its engines did not respond");
  }
  return results;
}

}  // namespace engine::builtins
