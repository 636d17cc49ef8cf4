#include "cli/terminal/engine_client.hpp"

#include <fmt/format.h>

#include "connectors/forms.hpp"

namespace engine::cli::terminal {

EngineClient::EngineClient(const Executor& executor, Endpoint endpoint)
    : http_(executor), url_(std::move(endpoint.url)), key_(std::move(endpoint.key)) {}

Async<ClientResult<json::object>> EngineClient::get(std::string path, std::stop_token stop) {
  co_return co_await call(request_for(path), stop);
}

Async<ClientResult<json::object>> EngineClient::post(std::string path, json::object body,
                                                     std::stop_token stop) {
  co_return co_await call(request_for(path, &body), stop);
}

Async<ClientResult<net::HttpStream>> EngineClient::execute(json::object body, std::string idempotency_key,
                                                           std::stop_token stop) {
  net::HttpRequest request = request_for("/execute", &body);
  request.headers.push_back({"Idempotency-Key", std::move(idempotency_key)});
  co_return co_await open(std::move(request), "text/event-stream", stop);
}

Async<ClientResult<net::HttpStream>> EngineClient::replay(std::string task_id, std::string last_event_id,
                                                          std::stop_token stop) {
  net::HttpRequest request = request_for("/execute/replay?task_id=" + connectors::percent_encode(task_id));
  request.headers.push_back({"Last-Event-ID", std::move(last_event_id)});
  co_return co_await open(std::move(request), "text/event-stream", stop);
}

net::HttpRequest EngineClient::request_for(std::string_view path, const json::object* body) const {
  net::HttpRequest request{.url = fmt::format("{}{}", url_, path)};
  if (!key_.empty()) {
    request.headers.push_back({"X-Engine-Key", key_});
  }
  if (body != nullptr) {
    request.method = "POST";
    request.headers.push_back({"Content-Type", "application/json"});
    request.body = dump(*body);
  }
  return request;
}

Async<ClientResult<net::HttpStream>> EngineClient::open(net::HttpRequest request, std::string_view media_type,
                                                        std::stop_token stop) {
  constexpr std::size_t max_error_bytes = 64 * 1024;
  auto stream = co_await http_.open(std::move(request), stop);
  if (!stream) {
    co_return std::unexpected(client_error(stream.error()));
  }
  if (stream->status() == 200 && net::media_type_of(stream->headers()) == media_type) {
    co_return std::move(*stream);
  }
  const auto body = co_await stream->read_all(max_error_bytes);
  co_return std::unexpected(client_error(stream->status(), body.value_or("")));
}

Async<ClientResult<json::object>> EngineClient::call(net::HttpRequest request, std::stop_token stop) {
  constexpr std::size_t max_body_bytes = std::size_t{256} << 20;
  auto stream = CO_TRY(co_await open(std::move(request), "application/json", stop));
  const auto body = co_await stream.read_all(max_body_bytes);
  if (!body) {
    co_return std::unexpected(client_error(body.error()));
  }
  auto parsed = parse_json(*body, 2 * max_json_depth);
  if (!parsed || !parsed->is_object()) {
    co_return std::unexpected(client_error(stream.status(), ""));
  }
  co_return std::move(parsed->get_object());
}

ClientError EngineClient::client_error(const net::HttpError& error) const {
  if (error.kind == net::HttpFailure::unreachable) {
    return {.message = fmt::format(
                "no Engine is listening at {}\nStart one with `engine serve` or ./run, or give its "
                "address with --url, or with ENGINE_HOST and ENGINE_PORT.",
                url_),
            .unreachable = true};
  }
  const bool is_permanent =
      error.kind == net::HttpFailure::invalid_request || error.kind == net::HttpFailure::tls;
  return {.message = fmt::format("cannot talk to {}: {}", url_, error.message),
          .code = is_permanent ? "INVALID_REQUEST" : ""};
}

ClientError EngineClient::client_error(int status, std::string_view body) const {
  const json::value parsed = parse_json(body).value_or(nullptr);
  const std::string code(string_at(object_or_empty(parsed), "error"));
  if (code.empty()) {
    // A proxy in front of an Engine that is restarting answers this way.
    const bool is_gateway_error = status >= 502 && status <= 504;
    return {.message = fmt::format("{} does not answer like an Engine (HTTP status {})", url_, status),
            .code = is_gateway_error ? "" : "NOT_AN_ENGINE"};
  }
  if (code == "INVALID_KEY") {
    return {.message =
                fmt::format("the Engine at {} {}\nSet ENGINE_API_KEY to its key, or ENGINE_DATA_DIR to its "
                            "data folder.",
                            url_, key_.empty() ? "needs a key, and none was found" : "refused the key"),
            .code = code};
  }
  return {.message = fmt::format("{} ({})", string_at(parsed.get_object(), "message"), code), .code = code};
}

}  // namespace engine::cli::terminal
