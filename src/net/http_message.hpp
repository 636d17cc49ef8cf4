#pragma once

// The values that HttpClient takes and gives, for code that does no I/O itself.

#include <expected>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.hpp"
#include "base/files.hpp"

namespace engine::net {

struct AddressPolicy;

struct HttpHeader {
  std::string name;
  std::string value;

  bool operator==(const HttpHeader&) const = default;
};
using HttpHeaders = std::vector<HttpHeader>;

/// The value of the first header of that name, in any letter case. Empty if there is none.
std::string_view header_value(const HttpHeaders& headers, std::string_view name);
/// The Content-Type in lower case, without its parameters.
std::string media_type_of(const HttpHeaders& headers);

/// Whether `text` can be a method or a header's name.
bool is_http_token(std::string_view text);
/// Why the header cannot be sent, if it cannot. Never quotes the value.
std::optional<std::string> problem_with(const HttpHeader& header);

/// What AWS Signature Version 4 signs a request with.
struct AwsSigning {
  std::string region;
  std::string service;
  std::string access_key_id;
  std::string secret_access_key;
};

/// A body that is too large to keep in memory.
struct BodyFile {
  FileDescriptor file;
  std::size_t size = 0;
};

struct HttpRequest {
  std::string method = "GET";
  /// http or https.
  std::string url;
  HttpHeaders headers;
  /// Move it in. It is freed once it has been sent and the response has begun.
  std::string body;
  /// If set, it replaces `body`.
  std::shared_ptr<const BodyFile> body_file;

  Duration connect_timeout = std::chrono::seconds(15);
  /// The longest silence, before the response and within it.
  std::optional<Duration> idle_timeout = std::chrono::seconds(60);
  /// From the start to the last byte of the response.
  std::optional<Duration> total_timeout;

  /// A request is normally sent again when a reused connection closes without a byte of response. Set this if
  /// the server must never see it twice.
  bool at_most_once = false;
  /// Applied to each resolved address before connecting. Through a proxy, which resolves names itself, only a
  /// host given as an address can be judged.
  std::shared_ptr<const AddressPolicy> policy;
  std::optional<AwsSigning> aws_signing;
};

struct HttpResponse {
  int status = 0;
  HttpHeaders headers;
  std::string body;
};

enum class HttpFailure {
  /// A bad URL, method or header.
  invalid_request,
  /// Refused by the request's policy.
  blocked,
  /// The name did not resolve, or no connection was made in time.
  unreachable,
  /// The handshake failed or the certificate was not accepted.
  tls,
  /// The connection broke, or what came was not HTTP.
  broken,
  /// The idle or the total limit passed.
  timed_out,
  too_large,
  stopped,
};

/// A response of any status is a success; this is for exchanges that did not finish.
struct HttpError {
  HttpFailure kind = HttpFailure::broken;
  /// For people. It names the host, and never the path, the query or a header's value.
  std::string message;
  /// False means that the server cannot have seen the request.
  bool may_have_arrived = false;
};

template <class T>
using HttpResult = std::expected<T, HttpError>;

}  // namespace engine::net
