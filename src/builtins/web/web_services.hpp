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

}  // namespace engine::builtins
