#pragma once

// server/ exists to put the Engine's services on HTTP. It checks the key, routes each request, and encodes a
// turn's events as SSE or AG-UI. Handlers see only this header; Beast stays in connection.cpp.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/async.hpp"
#include "base/json.hpp"
#include "base/off_loop.hpp"
#include "server/caller.hpp"

namespace engine {
struct TraceHeaders;
}

namespace engine::server {

inline constexpr std::uint64_t default_body_limit = std::uint64_t{32} << 20U;

/// The other end of a request.
class Client {
 public:
  virtual ~Client() = default;

  /// The next part of the body, or "" at its end. Past `limit` bytes in all, `too_large`.
  virtual Async<Result<std::string>> read_some(std::uint64_t limit) = 0;
  /// The token stops if the client hangs up. Call it once the body has been read.
  virtual std::stop_token watch() = 0;
};

struct Request {
  std::string id;
  std::string method;
  /// The path's segments, percent-decoded.
  std::vector<std::string> segments;
  /// From the query, and from the `{name}` segments of the route.
  std::map<std::string, std::string> parameters;
  /// By lower-case name.
  std::map<std::string, std::string> headers;
  /// Nothing of the body is read until the handler asks.
  Client* client = nullptr;
  Caller caller;

  [[nodiscard]] std::optional<std::string> header(const std::string& lower_case_name) const;
  [[nodiscard]] std::optional<std::string> parameter(const std::string& name) const;
  [[nodiscard]] Result<std::optional<std::int64_t>> integer_parameter(const std::string& name,
                                                                      std::int64_t min,
                                                                      std::int64_t max) const;

  /// Gives what `read` makes of the body, which is JSON whatever its Content-Type. A large body is parsed,
  /// read and freed on a worker, so `read` may use only what no other request changes.
  template <class Read>
  [[nodiscard]] Async<std::invoke_result_t<Read&, json::value&>> read_body(Read read) const {
    Body body = CO_TRY(co_await receive_body());
    auto result = co_await off_loop(body.size, [&]() -> std::invoke_result_t<Read&, json::value&> {
      json::value parsed = TRY(body.take_json());
      return read(parsed);
    });
    CO_TRY(caller.check_in_force());
    co_return result;
  }

 private:
  struct Body {
    /// Joining these as they arrive would copy the body on the event loop each time it outgrew its buffer.
    std::vector<std::string> parts;
    std::size_t size = 0;

    Result<json::value> take_json();
  };

  [[nodiscard]] Async<Result<Body>> receive_body() const;
};

/// Gives the next part of a streamed response, or "" at its end. The token stops when the client has gone. An
/// exception cuts the connection, so that the client can tell that the response is incomplete.
using ChunkSource = std::function<Async<std::string>(std::stop_token)>;

struct Response {
  unsigned status = 200;
  std::vector<std::pair<std::string, std::string>> headers;
  std::string body;
  /// If set, it replaces `body`.
  ChunkSource stream;
  /// How many bytes `stream` gives, if that is known.
  std::optional<std::uint64_t> stream_length;
  /// Gives the stream's last chunk if the router has to end it, as when its token expires.
  std::function<std::string(const Error&)> encode_error;
  /// If set, the router calls it on a worker to make `body`.
  std::function<std::string()> make_body;
  /// The file that `stream` reads. It is closed on a worker, since closing a deleted file frees all of it.
  std::shared_ptr<void> file;
};

/// For the work that a request starts, which then continues the caller's trace.
TraceHeaders trace_headers_of(const Request& request);

/// A large body is serialised and freed on a worker. `mask` is applied to it first, in the same place.
Response json_response(json::value body, unsigned status = 200, std::function<void(json::value&)> mask = {});
Response error_response(const Error& error);

using Handler = std::function<Async<Result<Response>>(Request&)>;

struct Route {
  std::string_view method;
  /// Such as "/tasks/{id}".
  std::string_view path;
  Handler handler;
  bool needs_key = true;
  TokenAccess token;
};

using Routes = std::vector<Route>;

/// A handler from a coroutine whose first parameters are services, which outlive the server.
template <class Function, class... Services>
Handler with(Function function, Services&... services) {
  return std::bind_front(std::move(function), std::ref(services)...);
}

}  // namespace engine::server
