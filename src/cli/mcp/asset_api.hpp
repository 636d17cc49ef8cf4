#pragma once

#include <memory>

#include "app/settings/settings.hpp"
#include "base/event_loop.hpp"
#include "base/worker_pool.hpp"
#include "net/http_client.hpp"

namespace engine::cli {

/// The /assets routes, for the command line: those of the Engine that holds the brain or, if none runs, of a
/// local server that serves only them for as long as this exists. Every failure is a BootFailure.
class AssetApi {
 public:
  explicit AssetApi(app::Settings settings);
  ~AssetApi();

  json::value call(std::string method, const std::string& path, const json::value& body = nullptr);

  /// Whether a sign-in needs this process to stay until its callback has come.
  [[nodiscard]] bool is_serving_locally() const { return local_server_ != nullptr; }
  /// Waits for the local server's OAuth callback, and returns the body of its response.
  json::value await_callback();

 private:
  class LocalServer;

  app::Settings settings_;
  EventLoop loop_;
  net::HttpClient http_;
  WorkerPool workers_;
  std::unique_ptr<LocalServer> local_server_;
  std::string address_;
  std::string key_;
};

}  // namespace engine::cli
