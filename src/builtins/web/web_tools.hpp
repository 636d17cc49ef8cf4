#pragma once

#include "base/worker_pool.hpp"
#include "builtins/web/page_reader.hpp"
#include "builtins/web/vouched_urls.hpp"
#include "builtins/web/web_settings.hpp"
#include "net/address_policy.hpp"
#include "net/http_client.hpp"
#include "tools/tool.hpp"

namespace engine::builtins {

/// What the two web tools work with. It outlives them.
struct WebServices {
  WebSettings settings;
  net::HttpClient& http;
  WorkerPool& workers;
  std::shared_ptr<const net::AddressPolicy> addresses;
  VouchedUrls vouched_urls;
  PageReader page_reader;
};

std::shared_ptr<tools::Tool> make_web_search_tool(WebServices& services);
std::shared_ptr<tools::Tool> make_web_fetch_tool(WebServices& services);

/// `web_search` and `web_fetch`.
class WebTools : public tools::ToolSource {
 public:
  explicit WebTools(WebServices& services)
      : tools_{make_web_search_tool(services), make_web_fetch_tool(services)} {}

  tools::ToolList tools() override { return tools_; }

 private:
  tools::ToolList tools_;
};

}  // namespace engine::builtins
