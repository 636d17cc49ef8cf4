#pragma once

// The requests and responses of the search services.

#include <string>
#include <vector>

#include "base/json.hpp"
#include "builtins/web/web_settings.hpp"
#include "net/http_message.hpp"
#include "net/url.hpp"

namespace engine::builtins {

/// Its texts are short, and free of invisible characters.
struct SearchResult {
  std::string title;
  net::Url url;
  std::string snippet;
  /// As the service gives it, if it does.
  std::string published_at;
};

std::string_view brand_of(SearchService service);

net::HttpRequest search_request(const SearchEndpoint& endpoint, std::string_view query, std::size_t count);

/// At most `count` results. The error says what to check.
Result<std::vector<SearchResult>> search_results(SearchService service, const net::HttpResponse& response,
                                                 std::size_t count);

}  // namespace engine::builtins
