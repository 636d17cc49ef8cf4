#pragma once

#include <expected>
#include <string>

#include "builtins/web/web_tools.hpp"

namespace engine::builtins {

inline constexpr std::size_t max_download_mib = 5;

enum class ContentKind { html, text, image, pdf };

struct WebContent {
  /// Where the redirects ended.
  net::Url url;
  net::HttpHeaders headers;
  ContentKind kind = ContentKind::text;
  std::string body;
  /// HTML or text went on past the limit.
  bool is_cut = false;
};

/// Gets a URL, with permission for it and for each redirect. A failure is what the model is to be told.
Async<std::expected<WebContent, ToolOutput>> download(WebServices& services, net::Url url,
                                                      tools::CallContext context);

}  // namespace engine::builtins
