#include <map>

#include <fmt/format.h>

#include "builtins/web/search_pace.hpp"
#include "builtins/web/search_wire.hpp"
#include "builtins/web/web_tools.hpp"

namespace engine::builtins {
namespace {

constexpr const char* web_search_description =
    "Search the web. Gives titles, URLs and snippets; read a page with web_fetch.";

constexpr std::string_view web_search_schema = R"({
  "type": "object",
  "properties": {
    "query": {"type": "string", "pattern": "\\S", "maxLength": 400},
    "count": {"type": "integer", "minimum": 1, "maximum": 20}
  },
  "required": ["query"]
})";

constexpr const char* no_provider =
    "web search is not set up. Whoever runs the Engine must set BRAVE_API_KEY, TAVILY_API_KEY or SEARXNG_URL";

constexpr std::int64_t default_count = 8;
constexpr int max_retries = 3;
constexpr std::size_t max_answer = std::size_t{2} << 20;

class WebSearchTool : public tools::ReplayableTool {
 public:
  explicit WebSearchTool(WebServices& services)
      : ReplayableTool(
            {"web_search", web_search_description, parse_stored_json(web_search_schema).as_object()},
            {.missing_setup = services.settings.search.empty() ? no_provider : ""}),
        services_(services) {}

  Async<ToolOutput> run(json::object input, tools::CallContext context) override {
    const auto count = static_cast<std::size_t>(integer_at(input, "count").value_or(default_count));
    std::vector<std::string> failures;
    for (const SearchEndpoint& endpoint : services_.settings.search) {
      net::HttpRequest request = search_request(endpoint, string_at(input, "query"), count);
      request.total_timeout = services_.settings.timeout;
      const auto response = co_await fetch(paces_[endpoint.service], std::move(request), context.stop);
      if (context.stop.stop_requested()) {
        co_return tool_failure(Reason::cancelled, "the search was stopped");
      }
      const auto results = response ? search_results(endpoint.service, *response, count)
                                    : fail(ErrorCode::unavailable, response.error().message);
      if (results) {
        co_return deliver(*results, context.task_id);
      }
      failures.push_back(fmt::format("{}: {}", brand_of(endpoint.service), results.error().message));
    }
    co_return tool_failure(Reason::unavailable,
                           fmt::format("the search failed. {}", fmt::join(failures, ". ")));
  }

 private:
  Async<net::HttpResult<net::HttpResponse>> fetch(SearchPace& pace, net::HttpRequest request,
                                                  std::stop_token stop) {
    for (int retries = 0;; ++retries) {
      co_await pace.wait_for_turn(stop);
      auto response = co_await services_.http.fetch(request, stop, max_answer);
      if (!response || response->status != 429 || !pace.slow_down(response->headers) ||
          retries == max_retries) {
        co_return response;
      }
    }
  }

  ToolOutput deliver(const std::vector<SearchResult>& results, const std::string& task_id) {
    json::array listed;
    std::vector<net::Url> urls;
    for (const SearchResult& result : results) {
      urls.push_back(result.url);
      listed.push_back(
          {{"title", result.title},
           {"url", result.url.text},
           {"snippet", result.snippet},
           {"published_at", result.published_at.empty() ? json::value() : json::value(result.published_at)}});
    }
    services_.vouched_urls.add_search_results(task_id, urls);
    return {.text = dump(listed)};
  }

  WebServices& services_;
  std::map<SearchService, SearchPace> paces_;
};

}  // namespace

std::shared_ptr<tools::Tool> make_web_search_tool(WebServices& services) {
  return std::make_shared<WebSearchTool>(services);
}

}  // namespace engine::builtins
