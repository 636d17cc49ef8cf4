#include "builtins/web/download.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "security/unicode.hpp"

namespace engine::builtins {
namespace {

constexpr int max_redirects = 10;
constexpr std::size_t max_download_bytes = max_download_mib << 20;
/// In base64 this is 5 MB, the lowest of the providers' limits for one image.
constexpr std::size_t max_media = 3'750'000;

std::unexpected<ToolOutput> failure(Reason reason, std::string_view explanation) {
  return std::unexpected(tool_failure(reason, explanation));
}

std::unexpected<ToolOutput> failure(const net::HttpError& error) {
  const std::string message = to_valid_utf8(error.message);
  switch (error.kind) {
    case net::HttpFailure::blocked:
      return failure(Reason::permission_denied, message);
    case net::HttpFailure::timed_out:
      return failure(Reason::timeout, message);
    case net::HttpFailure::stopped:
      return failure(Reason::cancelled, "the fetch was stopped");
    default:
      return failure(Reason::fetch_failed, message);
  }
}

std::string quoted_header(std::string_view value) {
  return security::escape_invisible(value.substr(0, 200));
}

std::optional<ContentKind> kind_of(std::string_view type) {
  if (type == "text/html" || type == "application/xhtml+xml") {
    return ContentKind::html;
  }
  if (type == "application/pdf") {
    return ContentKind::pdf;
  }
  if (type == "image/png" || type == "image/jpeg" || type == "image/gif" || type == "image/webp") {
    return ContentKind::image;
  }
  for (const char* pattern :
       {"", "text/*", "*json", "*/xml", "*+xml", "*yaml", "*/toml", "*javascript", "*/x-sh"}) {
    if (matches_pattern(pattern, type)) {
      return ContentKind::text;
    }
  }
  return std::nullopt;
}

bool is_redirect(const net::HttpStream& response) {
  return response.status() / 100 == 3 && !net::header_value(response.headers(), "Location").empty();
}

net::HttpRequest request_for(const net::Url& url, const WebServices& services) {
  return {.url = url.text,
          .headers = {{"Accept", "text/markdown, text/html;q=0.9, */*;q=0.8"}, {"Accept-Encoding", "gzip"}},
          .idle_timeout = std::nullopt,
          .total_timeout = services.settings.timeout,
          .policy = services.addresses};
}

Async<std::expected<WebContent, ToolOutput>> receive(net::HttpStream response, net::Url url) {
  if (response.status() / 100 != 2) {
    co_return failure(Reason::http_error, fmt::format("{} answered HTTP {}", url.text, response.status()));
  }
  const std::string type = net::media_type_of(response.headers());
  const auto kind = kind_of(type);
  if (!kind) {
    co_return failure(Reason::unsupported_type,
                      fmt::format("{} is {}; only HTML, text, JSON, XML, PDF and images can be read",
                                  url.text, quoted_header(type)));
  }
  const bool is_media = kind == ContentKind::image || kind == ContentKind::pdf;
  const std::size_t limit = is_media ? max_media : max_download_bytes;
  WebContent download{.url = std::move(url), .headers = response.headers(), .kind = *kind};
  while (download.body.size() <= limit) {
    const auto chunk = co_await response.read();
    if (!chunk) {
      co_return failure(chunk.error());
    }
    if (chunk->empty()) {
      co_return download;
    }
    download.body += *chunk;
  }
  if (is_media) {
    co_return failure(Reason::too_large, fmt::format("an image or PDF may have {} bytes at most", limit));
  }
  download.body.resize(limit);
  download.is_cut = true;
  co_return download;
}

}  // namespace

Async<std::expected<WebContent, ToolOutput>> download(WebServices& services, net::Url url,
                                                      tools::CallContext context) {
  std::optional<net::Url> redirector;
  for (int redirects = 0; redirects <= max_redirects; ++redirects) {
    // The check reads the whole conversation, so it is skipped for a host on the allowlist.
    const bool is_vouched_for = !services.addresses->allowed_hosts.contains(url.host, url.port) &&
                                co_await services.vouched_urls.contains(url, context.task_id);
    const permissions::action::FetchPage fetch{url, redirector, is_vouched_for};
    if (auto refusal = co_await context.authoriser->authorise(fetch, context.stop)) {
      co_return std::unexpected(std::move(*refusal));
    }
    auto response = co_await services.http.open(request_for(url, services), context.stop);
    if (!response) {
      co_return failure(response.error());
    }
    if (!is_redirect(*response)) {
      co_return co_await receive(std::move(*response), std::move(url));
    }
    const std::string_view location = net::header_value(response->headers(), "Location");
    auto target = net::Url::parse_web(location, &url);
    if (!target) {
      co_return failure(Reason::fetch_failed,
                        fmt::format("{} redirects to {}, which is not a plain http or https URL", url.text,
                                    quoted_header(location)));
    }
    redirector = std::exchange(url, std::move(*target));
  }
  co_return failure(Reason::fetch_failed, fmt::format("there were more than {} redirects", max_redirects));
}

}  // namespace engine::builtins
