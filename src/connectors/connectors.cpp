#include "connectors/connectors.hpp"

#include <fmt/format.h>

#include "base/ids.hpp"
#include "base/log.hpp"
#include "catalog/catalog.hpp"
#include "catalog/mcp_file.hpp"
#include "connectors/connection.hpp"
#include "connectors/forms.hpp"

namespace engine::connectors {

struct Connectors::Held {
  std::string ref_id;
  /// Null if the stored record cannot be used, for the reason in `problem`.
  std::shared_ptr<Connection> connection;
  std::string problem;
  bool locked = false;
};

namespace {

/// Marks a name as busy for as long as it lives.
class Claim {
 public:
  Claim(std::set<std::string>& busy, std::string name)
      : busy_(busy), name_(std::move(name)), granted_(busy_.insert(name_).second) {}
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim() {
    if (granted_) {
      busy_.erase(name_);
    }
  }

  [[nodiscard]] bool granted() const { return granted_; }
  [[nodiscard]] std::unexpected<Error> refusal() const {
    return fail(ErrorCode::conflict,
                fmt::format("{} is being connected or disconnected by another request", name_));
  }

 private:
  std::set<std::string>& busy_;
  std::string name_;
  bool granted_;
};

Result<json::value> entry_in(const json::value& config, std::string_view name) {
  const json::object& members = object_or_empty(config);
  std::vector<std::string> ignored;
  const json::object servers = members.contains("mcpServers") || members.contains("servers")
                                   ? catalog::servers_in(config, ignored)
                                   : json::object();
  if (servers.empty()) {
    return config;
  }
  if (!servers.contains(name) && servers.size() > 1) {
    return fail(ErrorCode::validation_failed, fmt::format("`server_config` has no server named {}", name));
  }
  return servers.contains(name) ? servers.at(name) : servers.begin()->value();
}

}  // namespace

Connectors::Connectors(ConnectorServices services, brain::Database& database, security::Fernet fernet)
    : services_(std::move(services)),
      store_(std::make_unique<ConnectionStore>(database, services_.clock, std::move(fernet))) {
  for (const ConnectionRecord& record : store_->load_all()) {
    auto held = std::make_unique<Held>(Held{.ref_id = record.ref_id, .locked = record.locked});
    if (record.locked) {
      held->problem =
          "AD_ENCRYPTION_KEY does not open its stored credentials; restore the key that it was connected "
          "under, or remove the connection";
    } else if (const auto connection = Connection::create(services_, *store_, record, true)) {
      held->connection = *connection;
    } else {
      held->problem = connection.error().message;
    }
    if (!held->connection) {
      log::error("connectors", "a connection cannot be used",
                 {.extra = {{"server", record.server_name}, {"cause", held->problem}}});
    }
    held_[record.server_name] = std::move(held);
  }
}

Connectors::~Connectors() = default;

Result<std::shared_ptr<Connection>> Connectors::connection_for(const ConnectRequest& request) {
  const std::string& name = request.server_name;
  const auto found = held_.find(name);
  const Held* held = found != held_.end() ? found->second.get() : nullptr;
  json::value entry;
  if (held != nullptr && !held->connection && (held->locked || !request.server_config)) {
    return fail(ErrorCode::mcp_connection_failed,
                fmt::format("could not connect to {}: {}", name, held->problem));
  }
  if (request.server_config) {
    entry = TRY(entry_in(*request.server_config, name));
  } else if (held != nullptr) {
    entry = held->connection->given_entry();
  } else if (services_.catalog.mcp_servers.contains(name)) {
    entry = services_.catalog.mcp_servers.at(name);
    TRY(check_catalog_entry(name, entry));
  } else {
    return fail(ErrorCode::not_found,
                fmt::format("no server is named {}: give its entry as `server_config`", name));
  }
  if (held != nullptr && held->connection && held->connection->given_entry() == entry) {
    return held->connection;
  }
  return Connection::create(services_, *store_,
                            {.ref_id = new_id("conn"), .server_name = name, .entry = entry}, false);
}

Async<Result<ConnectResult>> Connectors::connect(ConnectRequest request) {
  CO_TRY(check_server_name(request.server_name));
  if (!request.return_url.empty() && !parse_strict_url(request.return_url)) {
    co_return fail(ErrorCode::validation_failed, "`return_url` must be an absolute URL",
                   {{"field", "return_url"}});
  }
  const Claim claim(busy_, request.server_name);
  if (!claim.granted()) {
    co_return claim.refusal();
  }
  const auto connection = CO_TRY(connection_for(request));
  co_return co_await establish(connection, request.return_url);
}

Async<Result<ConnectResult>> Connectors::establish(std::shared_ptr<Connection> connection,
                                                   std::string return_url) {
  auto result = co_await connection->establish(std::move(return_url));
  const auto found = held_.find(connection->name());
  const auto earlier = found != held_.end() ? found->second->connection : nullptr;
  if (connection == earlier) {
    co_return result;
  }
  if (!result) {
    co_await connection->discard();
    co_return result;
  }
  connection->persist();
  held_[connection->name()] =
      std::make_unique<Held>(Held{.ref_id = connection->ref_id(), .connection = connection});
  if (earlier) {
    co_await earlier->discard();
  }
  co_return result;
}

Async<Result<ConnectResult>> Connectors::finish_sign_in(oauth::Callback callback) {
  const auto found = std::ranges::find_if(held_, [&callback](const auto& named) {
    return named.second->connection && named.second->connection->awaits_callback(callback.state);
  });
  if (found == held_.end()) {
    co_return fail(ErrorCode::invalid_request,
                   "`state` belongs to no sign-in that is waiting: connect again");
  }
  const auto connection = found->second->connection;
  const Claim claim(busy_, connection->name());
  if (!claim.granted()) {
    co_return claim.refusal();
  }
  co_return co_await connection->finish_sign_in(std::move(callback));
}

Async<Result<>> Connectors::disconnect(std::string ref_id) {
  const auto found =
      std::ranges::find_if(held_, [&ref_id](const auto& named) { return named.second->ref_id == ref_id; });
  if (found == held_.end()) {
    co_return fail(ErrorCode::not_found, fmt::format("there is no connection {}", mcp::excerpt_of(ref_id)));
  }
  const Claim claim(busy_, found->first);
  if (!claim.granted()) {
    co_return claim.refusal();
  }
  const fs::path own_folder = services_.folder / found->first;
  const auto connection = found->second->connection;
  store_->remove(ref_id);
  held_.erase(found);
  if (connection) {
    co_await connection->discard();
  }
  co_await services_.workers.run([&own_folder] {
    std::error_code ignored;
    fs::remove_all(own_folder, ignored);
  });
  co_return Result<>{};
}

Async<> Connectors::shut_down(std::stop_token stop) {
  std::vector<std::shared_ptr<Connection>> resting;
  std::vector<Async<>> jobs;
  for (const auto& [name, held] : held_) {
    if (held->connection) {
      jobs.push_back(resting.emplace_back(held->connection)->shut_down(stop));
    }
  }
  co_await run_together(std::move(jobs));
}

std::vector<ConnectionInfo> Connectors::connections() {
  std::vector<ConnectionInfo> infos;
  for (const auto& [name, held] : held_) {
    if (held->connection) {
      infos.push_back(held->connection->info());
    } else {
      infos.push_back({.ref_id = held->ref_id,
                       .server_name = name,
                       .display_name = name,
                       .transport = "unknown",
                       .status = ConnectionStatus::degraded,
                       .problem = held->problem});
    }
  }
  return infos;
}

std::vector<ConnectionInfo> Connectors::servers() {
  std::vector<ConnectionInfo> infos = connections();
  for (const auto& [name, entry] : services_.catalog.mcp_servers) {
    if (const auto parsed = check_catalog_entry(name, entry); parsed && !held_.contains(name)) {
      infos.push_back(describe_entry(name, *parsed));
    }
  }
  std::ranges::sort(infos, {}, &ConnectionInfo::server_name);
  return infos;
}

bool Connectors::is_healthy() {
  return std::ranges::none_of(connections(), [](const ConnectionInfo& info) {
    return info.status == ConnectionStatus::expired || info.status == ConnectionStatus::degraded;
  });
}

tools::ToolList Connectors::tools() {
  tools::ToolList all;
  for (const auto& [name, held] : held_) {
    if (held->connection) {
      std::ranges::move(held->connection->tools(), std::back_inserter(all));
    }
  }
  return all;
}

std::map<std::string, std::string> Connectors::instructions() {
  std::map<std::string, std::string> by_server;
  for (const auto& [name, held] : held_) {
    if (const auto offer = held->connection ? held->connection->offer() : nullptr;
        offer && !offer->instructions.empty()) {
      by_server[name] = offer->instructions;
    }
  }
  return by_server;
}

}  // namespace engine::connectors
