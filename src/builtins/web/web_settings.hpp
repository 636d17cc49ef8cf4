#pragma once

#include <string>
#include <vector>

#include "base/clock.hpp"

namespace engine::builtins {

enum class SearchService { brave, tavily, searxng };

struct SearchEndpoint {
  SearchService service = SearchService::brave;
  /// Without a final slash.
  std::string base_url;
  std::string api_key;
};

struct WebSettings {
  /// In the order in which they are tried.
  std::vector<SearchEndpoint> search;
  /// For one request, from its start to its last byte.
  Duration timeout = std::chrono::seconds(30);
};

}  // namespace engine::builtins
