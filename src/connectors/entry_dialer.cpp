#include "connectors/entry_dialer.hpp"

#include <fmt/format.h>

#include "connectors/transports/transports.hpp"

namespace engine::connectors {

namespace {

class EntryDialer final : public mcp::Dialer {
 public:
  EntryDialer(const ConnectorServices& services, fs::path own_folder, ServerEntry entry,
              std::shared_ptr<mcp::TokenSource> tokens)
      : services_(services),
        own_folder_(std::move(own_folder)),
        entry_(std::move(entry)),
        tokens_(std::move(tokens)) {}

  Async<mcp::Opened> dial(mcp::TransportKind kind, std::shared_ptr<mcp::Inbox> inbox,
                          std::stop_token stop) override {
    const mcp::HttpEndpoint endpoint{
        .http = services_.http, .url = entry_.url, .headers = entry_.headers, .tokens = tokens_};
    switch (kind) {
      case mcp::TransportKind::http:
        co_return mcp::open_streamable_http(services_.executor, endpoint, inbox);
      case mcp::TransportKind::sse:
        co_return co_await mcp::open_sse(endpoint, inbox, stop);
      case mcp::TransportKind::websocket:
        co_return co_await mcp::open_websocket(entry_.url, entry_.headers, inbox, stop);
      case mcp::TransportKind::stdio:
        break;
    }
    const auto launch = prepare_launch();
    if (!launch) {
      co_return mcp::fault(mcp::FaultKind::connection, launch.error().message);
    }
    co_return co_await mcp::open_stdio(services_.sandbox, *launch, inbox, stop);
  }

 private:
  [[nodiscard]] Result<sandbox::Launch> prepare_launch() const {
    std::error_code error;
    if (fs::create_directories(own_folder_, error)) {
      fs::permissions(own_folder_, fs::perms::owner_all, error);
    }
    if (error) {
      return fail(ErrorCode::unavailable,
                  fmt::format("its folder {} could not be made: {}", own_folder_.string(), error.message()));
    }
    return plan_launch(entry_, own_folder_, services_.variables);
  }

  const ConnectorServices& services_;
  fs::path own_folder_;
  ServerEntry entry_;
  std::shared_ptr<mcp::TokenSource> tokens_;
};

}  // namespace

std::unique_ptr<mcp::Dialer> make_dialer(const ConnectorServices& services, std::string_view server_name,
                                         ServerEntry entry, std::shared_ptr<mcp::TokenSource> tokens) {
  return std::make_unique<EntryDialer>(services, services.folder / server_name, std::move(entry),
                                       std::move(tokens));
}

}  // namespace engine::connectors
