#include "cli/mcp/asset_api.hpp"

#include <csignal>

#include <fmt/format.h>

#include "app/boot_failure.hpp"
#include "app/open_connectors.hpp"
#include "base/bytes.hpp"
#include "base/text.hpp"
#include "brain/brain.hpp"
#include "catalog/catalog.hpp"
#include "observability/logging_sink.hpp"
#include "sandbox/sandbox.hpp"
#include "server/http_server.hpp"
#include "server/routes/routes.hpp"
#include "webhooks/webhooks.hpp"

namespace engine::cli {

class AssetApi::LocalServer {
 public:
  LocalServer(AssetApi& api, std::unique_ptr<brain::Brain> brain)
      : brain_(std::move(brain)),
        catalog_(app::value_or_throw(catalog::load_catalog(
            api.settings_.places.catalog, api.settings_.places.roots, /*reads_hooks=*/false))),
        webhooks_({api.loop_.executor(), clock_, api.http_, sink_,
                   webhooks::receiver_addresses(api.settings_.network_allowlist)},
                  brain_->database(), app::load_fernet(api.settings_, secrets_), secrets_),
        sandbox_(api.loop_.executor(), api.settings_.sandbox),
        connectors_(app::open_connectors(
            api.settings_,
            {api.loop_.executor(), clock_, api.workers_, api.http_, sandbox_, secrets_, catalog_, &webhooks_},
            brain_->database(), api.address_)),
        key_({.current = sha256(api.key_)}, clock_, secrets_),
        router_(routes(), key_, tokens_, {}, redactor_),
        server_(api.loop_.executor(), router_) {
    // The Engine's own port if it is free, since a registered client has a fixed redirect address.
    auto address = server_.listen("127.0.0.1", api.settings_.server.port);
    api.address_ = app::value_or_throw(address ? address : server_.listen("127.0.0.1", 0));
  }

  Async<Result<server::Response>> next_callback() {
    while (!callback_) {
      co_await called_back_.wait();
    }
    co_return *std::exchange(callback_, std::nullopt);
  }

  Async<> close() {
    co_await server_.close(std::chrono::seconds(1));
    co_await connectors_->shut_down({});
  }

 private:
  server::Routes routes() {
    server::Routes routes;
    server::add_asset_routes(routes, *connectors_);
    server::Handler& callback =
        std::ranges::find(routes, server::oauth_callback_path, &server::Route::path)->handler;
    callback = std::bind_front(&LocalServer::watch, this, callback);
    return routes;
  }

  Async<Result<server::Response>> watch(server::Handler handler, server::Request& request) {
    auto response = co_await handler(request);
    callback_ = response;
    called_back_.notify_all();
    co_return response;
  }

  Clock clock_;
  security::Secrets secrets_;
  security::Redactor redactor_{secrets_};
  std::unique_ptr<brain::Brain> brain_;
  catalog::Catalog catalog_;
  observability::LoggingSink sink_;
  /// A sign-in can expire while this holds the brain. The Engine delivers what is left in the outbox.
  webhooks::Webhooks webhooks_;
  sandbox::Sandbox sandbox_;
  std::unique_ptr<connectors::Connectors> connectors_;
  server::ApiKey key_;
  server::Tokens tokens_{brain_->database(), key_, clock_};
  server::Router router_;
  server::HttpServer server_;
  std::optional<Result<server::Response>> callback_;
  Signal called_back_;
};

namespace {

std::string key_of(const app::Settings& settings) {
  if (settings.server.api_key) {
    return *settings.server.api_key;
  }
  if (settings.server.key_digest) {
    throw app::BootFailure(
        "the running Engine is known only by ENGINE_KEY_HASH: set ENGINE_API_KEY for this command");
  }
  return std::string(trim(app::value_or_throw(read_text_file(settings.places.api_key_file()))));
}

}  // namespace

AssetApi::AssetApi(app::Settings settings) : settings_(std::move(settings)), http_(loop_.executor()) {
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  app::value_or_throw(app::create_folders(settings_.places));
  observability::LoggingSink sink;
  auto brain = brain::Brain::open(settings_.places.brain, workers_, sink);
  if (!brain && brain.error().code == ErrorCode::conflict) {
    address_ = read_whole_file(settings_.places.address_file()).value_or("");
    key_ = key_of(settings_);
    return;
  }
  key_ = to_hex(random_bytes(32));
  local_server_ = std::make_unique<LocalServer>(*this, app::value_or_throw(std::move(brain)));
}

AssetApi::~AssetApi() {
  if (local_server_) {
    loop_.run(local_server_->close());
  }
  workers_.stop();
  loop_.abandon_work();
}

json::value AssetApi::call(std::string method, const std::string& path, const json::value& body) {
  const auto response = loop_.run(http_.fetch({.method = std::move(method),
                                               .url = address_ + path,
                                               .headers = {{"X-Engine-Key", key_}},
                                               .body = body.is_null() ? "" : dump(body),
                                               .idle_timeout = std::nullopt}));
  if (!response) {
    throw app::BootFailure(
        fmt::format("cannot reach the Engine that has the brain: {}", response.error().message));
  }
  json::value result = app::value_or_throw(parse_json(response->body));
  if (response->status >= 400) {
    throw app::BootFailure(std::string(string_at(object_or_empty(result), "message")));
  }
  return result;
}

json::value AssetApi::await_callback() {
  return parse_stored_json(app::value_or_throw(loop_.run(local_server_->next_callback())).body);
}

}  // namespace engine::cli
