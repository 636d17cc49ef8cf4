#pragma once

#include <expected>
#include <stop_token>
#include <string>

#include "base/json.hpp"
#include "cli/terminal/endpoint.hpp"
#include "net/http_client.hpp"

namespace engine::cli::terminal {

struct ClientError {
  /// For the user: the cause and, where there is one, what to do.
  std::string message;
  /// The API's error code. Empty if the Engine did not answer.
  std::string code;
  /// Nothing listens at the address, so the request was not received.
  bool unreachable = false;

  [[nodiscard]] bool is_transient() const { return code.empty() || code == "UNAVAILABLE"; }
};

template <class T>
using ClientResult = std::expected<T, ClientError>;

/// The HTTP API of a running Engine.
class EngineClient {
 public:
  EngineClient(const Executor& executor, Endpoint endpoint);

  Async<ClientResult<json::object>> get(std::string path, std::stop_token stop);
  Async<ClientResult<json::object>> post(std::string path, json::object body, std::stop_token stop);

  /// Starts a turn, or follows it from its start if `idempotency_key` was sent before.
  Async<ClientResult<net::HttpStream>> execute(json::object body, std::string idempotency_key,
                                               std::stop_token stop);
  Async<ClientResult<net::HttpStream>> replay(std::string task_id, std::string last_event_id,
                                              std::stop_token stop);

 private:
  [[nodiscard]] net::HttpRequest request_for(std::string_view path, const json::object* body = nullptr) const;
  Async<ClientResult<net::HttpStream>> open(net::HttpRequest request, std::string_view media_type,
                                            std::stop_token stop);
  Async<ClientResult<json::object>> call(net::HttpRequest request, std::stop_token stop);
  [[nodiscard]] ClientError client_error(const net::HttpError& error) const;
  [[nodiscard]] ClientError client_error(int status, std::string_view body) const;

  net::HttpClient http_;
  std::string url_;
  std::string key_;
};

}  // namespace engine::cli::terminal
