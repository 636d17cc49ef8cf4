// The part of CurlTransfer that turns a request into libcurl's options.

#include <cstdlib>

#include <fmt/format.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "net/curl_transfer.hpp"
#include "net/url.hpp"

namespace engine::net {

namespace {

std::unexpected<HttpError> invalid(std::string message) {
  return std::unexpected(HttpError{.kind = HttpFailure::invalid_request, .message = std::move(message)});
}

const char* setting(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets the environment
  return value != nullptr && *value != '\0' ? value : nullptr;
}

}  // namespace

HttpResult<void> CurlTransfer::set_tunnel() {
  // The URL says http, or libcurl would begin TLS. Left to itself, it would then choose `http_proxy`.
  const char* proxy = nullptr;
  for (const char* name : {"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"}) {
    proxy = proxy != nullptr ? proxy : setting(name);
  }
  if (proxy != nullptr && ascii_lower(proxy).starts_with("https:")) {
    return invalid(
        "the Engine's own proxy has an https address, and only http and SOCKS ones can carry a tunnel");
  }
  curl_easy_setopt(easy_, CURLOPT_PROXY, proxy != nullptr ? proxy : "");
  curl_easy_setopt(easy_, CURLOPT_HTTPPROXYTUNNEL, 1L);
  curl_easy_setopt(easy_, CURLOPT_CONNECT_ONLY, 1L);
  connects_only_ = true;
  return {};
}

HttpResult<void> CurlTransfer::set_url() {
  const auto url = Url::parse(request_.url);
  if (!url) {
    return invalid("the URL is not a valid http or https one");
  }
  if (url->scheme != "http" && url->scheme != "https") {
    return invalid(fmt::format("only http and https URLs are supported, not {}", url->scheme));
  }
  host_ = url->host;
  port_ = url->port;
  if (const auto address = IpAddress::parse(host_); address && !may_connect(address, port_)) {
    return std::unexpected(HttpError{.kind = HttpFailure::blocked, .message = refusal_.value_or("")});
  }
  curl_easy_setopt(easy_, CURLOPT_URL, request_.url.c_str());
  // Without TLS nothing tells early whether a connection multiplexes, so others would wait for a response.
  curl_easy_setopt(easy_, CURLOPT_PIPEWAIT, static_cast<long>(url->scheme == "https"));
  if (is_loopback_host(host_)) {
    curl_easy_setopt(easy_, CURLOPT_PROXY, "");
  }
  return {};
}

HttpResult<void> CurlTransfer::set_headers() {
  if (!is_http_token(request_.method)) {
    return invalid("the HTTP method is not valid");
  }
  for (const auto& header : request_.headers) {
    if (const auto problem = problem_with(header)) {
      return invalid(*problem);
    }
    if (equals_ignoring_case(header.name, "Accept-Encoding")) {
      curl_easy_setopt(easy_, CURLOPT_ACCEPT_ENCODING, header.value.c_str());
      continue;
    }
    // To libcurl "Name:" removes one of its own headers, and "Name;" sends an empty one.
    const std::string line = header.name + (trim(header.value).empty() ? ";" : ": " + header.value);
    header_list_ = curl_slist_append(header_list_, line.c_str());
  }
  if (const auto& signing = request_.aws_signing) {
    // libcurl cannot hash a body that it reads as it sends. It would also sign the two empty lines below.
    const std::string digest = "x-amz-content-sha256: " + to_hex(sha256(request_.body));
    header_list_ = curl_slist_append(header_list_, digest.c_str());
    curl_easy_setopt(easy_, CURLOPT_EXPECT_100_TIMEOUT_MS, 0L);
    curl_easy_setopt(easy_, CURLOPT_AWS_SIGV4,
                     fmt::format("aws:amz:{}:{}", signing->region, signing->service).c_str());
    curl_easy_setopt(easy_, CURLOPT_USERNAME, signing->access_key_id.c_str());
    curl_easy_setopt(easy_, CURLOPT_PASSWORD, signing->secret_access_key.c_str());
  } else {
    header_list_ = curl_slist_append(header_list_, "Expect:");
    header_list_ = curl_slist_append(header_list_, "Content-Type:");
  }
  curl_easy_setopt(easy_, CURLOPT_HTTPHEADER, header_list_);
  curl_easy_setopt(easy_, CURLOPT_USERAGENT, fmt::format("engine/{}", engine_version()).c_str());
  return {};
}

void CurlTransfer::set_method() {
  const std::size_t size = request_.body_file ? request_.body_file->size : request_.body.size();
  if (request_.method == "HEAD") {
    curl_easy_setopt(easy_, CURLOPT_NOBODY, 1L);
  } else if (size > 0 || request_.method == "POST" || request_.method == "PUT") {
    curl_easy_setopt(easy_, CURLOPT_POST, 1L);
    curl_easy_setopt(easy_, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(size));
  }
  curl_easy_setopt(easy_, CURLOPT_CUSTOMREQUEST, request_.method.c_str());
}

// Reading the system's bundle holds the loop for some 30 ms. The system's folder normally has the same
// authorities, and only the one that is needed is read from there. So one is tried, and then the other.
void CurlTransfer::set_authorities(Authorities wanted) {
  const char* bundle = setting("SSL_CERT_FILE");
  const char* folder = setting("SSL_CERT_DIR");
  const char* system_folder = nullptr;
  if (bundle == nullptr) {
    curl_easy_getinfo(easy_, CURLINFO_CAINFO, &bundle);
    curl_easy_getinfo(easy_, CURLINFO_CAPATH, &system_folder);
  }
  if (system_folder != nullptr) {
    authorities_ = wanted;
  }
  if (authorities_ == Authorities::folder) {
    bundle = nullptr;
    folder = folder != nullptr ? folder : system_folder;
  }
  curl_easy_setopt(easy_, CURLOPT_CAINFO, bundle);
  // libcurl keeps the parsed bundle between connections only when no folder is set as well.
  curl_easy_setopt(easy_, CURLOPT_CAPATH, folder);
}

void CurlTransfer::set_options() {
  constexpr long min_upload_buffer = 16384;
  curl_easy_setopt(easy_, CURLOPT_PRIVATE, this);
  curl_easy_setopt(easy_, CURLOPT_ERRORBUFFER, curl_message_.data());
  curl_easy_setopt(easy_, CURLOPT_NOSIGNAL, 1L);
  // Other protocols, Kerberos and cookies need libraries that are not linked: see cmake/Curl.cmake.
  curl_easy_setopt(easy_, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(easy_, CURLOPT_SOCKS5_AUTH, static_cast<long>(CURLAUTH_BASIC));
  // Otherwise abandoning a request would block the loop until its DNS lookup ends.
  curl_easy_setopt(easy_, CURLOPT_QUICK_EXIT, 1L);
  curl_easy_setopt(easy_, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(easy_, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  curl_easy_setopt(easy_, CURLOPT_UPLOAD_BUFFERSIZE, min_upload_buffer);
  curl_easy_setopt(easy_, CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(request_.connect_timeout.count()));
  if (request_.total_timeout) {
    curl_easy_setopt(easy_, CURLOPT_TIMEOUT_MS, std::max<long>(request_.total_timeout->count(), 1));
  }

  set_authorities(pool_->usual_authorities);

  const auto set_callback = [this](CURLoption function_option, CURLoption data_option, auto* function) {
    curl_easy_setopt(easy_, function_option, function);
    curl_easy_setopt(easy_, data_option, this);
  };
  set_callback(CURLOPT_HEADERFUNCTION, CURLOPT_HEADERDATA, on_header);
  set_callback(CURLOPT_WRITEFUNCTION, CURLOPT_WRITEDATA, on_body);
  set_callback(CURLOPT_READFUNCTION, CURLOPT_READDATA, on_upload);
  set_callback(CURLOPT_SEEKFUNCTION, CURLOPT_SEEKDATA, on_rewind);
  set_callback(CURLOPT_OPENSOCKETFUNCTION, CURLOPT_OPENSOCKETDATA, on_open_socket);
  set_callback(CURLOPT_PREREQFUNCTION, CURLOPT_PREREQDATA, on_ready_to_send);
}

}  // namespace engine::net
