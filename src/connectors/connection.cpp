#include "connectors/connection.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/log.hpp"
#include "base/off_loop.hpp"
#include "brain/transaction.hpp"
#include "catalog/catalog.hpp"
#include "connectors/connector_tools.hpp"
#include "connectors/entry_credentials.hpp"
#include "connectors/entry_dialer.hpp"
#include "connectors/mcp/request_headers.hpp"
#include "connectors/oauth/token_requests.hpp"
#include "types/announcer.hpp"

namespace engine::connectors {

using mcp::FaultKind;
using mcp::Outcome;

namespace {

bool wants_wider_scope(const oauth::Account& account) {
  return account.grant && account.challenge &&
         oauth::parse_challenge(*account.challenge).error == "insufficient_scope";
}

bool was_token_refused(const oauth::Account& account) {
  return account.challenge && account.grant && !account.grant->access_token.empty() &&
         !wants_wider_scope(account);
}

bool is_signed_out(const oauth::Account& account) {
  const bool has_lost_token = account.grant && account.grant->access_token.empty();
  return !wants_wider_scope(account) && (account.challenge || has_lost_token);
}

std::string sign_in_advice(std::string_view server_name) {
  return fmt::format("the user must sign in again, with `engine mcp add {}` or POST /assets/connect",
                     server_name);
}

}  // namespace

ConnectionInfo describe_entry(std::string_view server_name, const ServerEntry& entry) {
  ConnectionInfo info{
      .server_name = std::string(server_name),
      .display_name = entry.display_name.empty() ? std::string(server_name) : entry.display_name,
      .transport = std::string(name_of(entry.approach.transport)),
      .status = entry.filter.disabled ? ConnectionStatus::disabled : ConnectionStatus::available};
  if (entry.oauth.is_expected && entry.may_use_oauth()) {
    info.auth_method = "oauth";
  } else if (!credentials_in(entry).empty()) {
    info.auth_method = "api_key";
  }
  return info;
}

Result<std::shared_ptr<Connection>> Connection::create(const ConnectorServices& services,
                                                       ConnectionStore& store, ConnectionRecord record,
                                                       bool stored) {
  auto entry = TRY(parse_server_entry(record.entry, "server_config", &services.variables));
  for (const std::string& credential : credentials_in(entry)) {
    services.secrets.add(credential);
  }
  auto connection = std::make_shared<Connection>(services, store, std::move(record), std::move(entry));
  connection->stored_ = stored;
  connection->was_signed_out_ = is_signed_out(connection->token_manager_->account());
  connection->mask_tokens();
  connection->token_manager_->on_change = [weak = std::weak_ptr(connection)] {
    if (const auto self = weak.lock()) {
      self->mask_tokens();
      self->save();
    }
  };
  connection->link_->on_tools_stale = [weak = std::weak_ptr(connection)](bool just_started) {
    if (const auto self = weak.lock()) {
      self->on_tools_stale(just_started);
    }
  };
  connection->token_manager_->schedule();
  if (auto offer = stored ? store.load_offer(connection->ref_id_) : std::nullopt) {
    connection->link_->remember(offer->transport, offer->protocol_version);
    connection->offer_ = std::make_shared<const Offer>(std::move(*offer));
    connection->tools_ = tools_of(connection, connection->offer_);
  }
  return connection;
}

Connection::Connection(const ConnectorServices& services, ConnectionStore& store, ConnectionRecord record,
                       ServerEntry entry)
    : services_(services),
      store_(store),
      ref_id_(std::move(record.ref_id)),
      name_(std::move(record.server_name)),
      given_entry_(std::move(record.entry)),
      entry_(std::move(entry)),
      token_manager_(std::make_shared<oauth::TokenManager>(
          services.executor, services.clock, oauth::Web(services.http, entry_.url, services.allowed_hosts),
          std::move(record.account))),
      link_(std::make_shared<ServerLink>(
          services.executor, services.clock,
          make_dialer(services, name_, entry_, entry_.may_use_oauth() ? token_manager_ : nullptr), entry_)) {}

void Connection::mask_tokens() {
  // A superseded token may still be valid for a while, so the last few stay masked.
  constexpr std::size_t kept = 16;
  for (const std::string& token : credentials_in(token_manager_->account())) {
    services_.secrets.add(token);
    std::erase(masked_tokens_, token);
    masked_tokens_.push_back(token);
  }
  for (; masked_tokens_.size() > kept; masked_tokens_.pop_front()) {
    services_.secrets.remove(masked_tokens_.front());
  }
}

void Connection::save() {
  if (!stored_) {
    return;
  }
  const oauth::Account& account = token_manager_->account();
  brain::Transaction transaction(store_.database(), brain::Durability::synced);
  store_.save({.ref_id = ref_id_, .server_name = name_, .entry = given_entry_, .account = account});
  if (services_.announcer != nullptr && !was_signed_out_ && is_signed_out(account) &&
      info().status == ConnectionStatus::expired) {
    services_.announcer->connection_expired(ref_id_, name_);
  }
  transaction.commit();
  was_signed_out_ = is_signed_out(account);
}

void Connection::persist() {
  stored_ = true;
  save();
  if (offer_) {
    store_.save_offer(ref_id_, std::exchange(unsaved_offer_, {}));
  }
}

std::unexpected<Error> Connection::failure(ErrorCode code, std::string_view cause) const {
  return fail(code, services_.secrets.mask(fmt::format("could not connect to {}: {}", name_, cause)),
              {{"server_name", name_}});
}

Async<Result<ConnectResult>> Connection::establish(std::string return_url) {
  if (is_disabled()) {
    co_return failure(ErrorCode::validation_failed, "its entry, or the catalog's of that name, is disabled");
  }
  if (!token_manager_->account().challenge) {
    const auto reached = co_await reach_and_list();
    if (reached) {
      co_return ConnectResult{.ref_id = ref_id_, .server_name = name_};
    }
    if (!token_manager_->account().challenge) {
      co_return failure(ErrorCode::mcp_connection_failed, reached.error().message);
    }
  }
  co_return co_await begin_sign_in(std::move(return_url));
}

Async<Result<ConnectResult>> Connection::begin_sign_in(std::string return_url) {
  const oauth::Account& account = token_manager_->account();
  const std::string challenge = account.challenge.value_or("");
  const oauth::Scopes wanted = oauth::parse_challenge(challenge).scopes;
  if (wants_wider_scope(account) && account.grant &&
      std::ranges::includes(account.grant->requested_scopes, wanted)) {
    // The next attempt starts afresh, in case an administrator has granted them meanwhile.
    token_manager_->update([](oauth::Account& changed) {
      changed.challenge.reset();
      changed.grant->requested_scopes = changed.grant->scopes;
    });
    co_return failure(ErrorCode::permission_denied,
                      fmt::format("it wants the scopes \"{}\", and the last sign-in already asked for them",
                                  oauth::to_text(wanted)));
  }
  oauth::SignInRequest request{.server_url = entry_.url,
                               .settings = entry_.oauth,
                               .challenge = challenge,
                               .redirect_uri = *services_.callback_base + services_.callback_path,
                               .return_url = std::move(return_url)};
  const auto url = co_await oauth::begin_sign_in(*token_manager_, std::move(request), services_.clock.now());
  if (!url) {
    // Otherwise an outdated challenge would be tried for ever.
    token_manager_->update([](oauth::Account& changed) { changed.challenge.reset(); });
    co_return failure(url.error().code, url.error().message);
  }
  co_return ConnectResult{.ref_id = ref_id_, .server_name = name_, .auth_url = *url};
}

bool Connection::awaits_callback(std::string_view state) const {
  return oauth::awaits_callback(token_manager_->account(), state);
}

Async<Result<ConnectResult>> Connection::finish_sign_in(oauth::Callback callback) {
  const std::string return_url = token_manager_->account().sign_in.value_or(oauth::SignIn{}).return_url;
  if (const auto done =
          co_await oauth::finish_sign_in(*token_manager_, std::move(callback), services_.clock.now());
      !done) {
    co_return failure(done.error().code, done.error().message);
  }
  const auto reached = co_await reach_and_list();
  if (reached) {
    co_return ConnectResult{.ref_id = ref_id_, .server_name = name_, .return_url = return_url};
  }
  if (const oauth::Account& account = token_manager_->account(); account.challenge) {
    // Another sign-in helps only with wider scopes, or at another authorization server.
    auto again = co_await begin_sign_in(return_url);
    const bool moved =
        account.sign_in && account.grant && account.sign_in->client.issuer != account.grant->client.issuer;
    if (!again || moved || wants_wider_scope(account)) {
      co_return again;
    }
  }
  co_return failure(ErrorCode::mcp_connection_failed, "the sign-in worked, but " + reached.error().message);
}

Async<Outcome<>> Connection::reach_and_list() {
  link_->reset();
  establishing_ = true;
  auto reached = co_await link_->reach();
  establishing_ = false;
  if (!reached) {
    handle_fault(reached.error());
    co_return reached;
  }
  co_return co_await list_tools(false);
}

Async<Outcome<>> Connection::list_tools(bool background) {
  ServerRequest listing{
      .method = "tools/list", .list_key = "tools", .repeatable = true, .background = background};
  auto listed = co_await request(std::move(listing));
  const ServerFacts& facts = link_->facts();
  // Some servers have tools and do not declare them, so all are asked; one that has none may refuse.
  if (!listed && (listed.error().kind != FaultKind::rejected || facts.capabilities.contains("tools"))) {
    co_return std::unexpected(listed.error());
  }
  const bool uses_headers =
      facts.transport == mcp::TransportKind::http && facts.protocol_version == mcp::modern_version;
  Offer fresh{.transport = facts.transport,
              .protocol_version = facts.protocol_version,
              .has_resources = facts.capabilities.contains("resources"),
              .has_prompts = facts.capabilities.contains("prompts"),
              .instructions = usable_instructions(services_.secrets.mask(facts.instructions))};
  co_await adopt(std::move(fresh), std::move(listed).value_or(json::object()), uses_headers);
  co_return Outcome<>{};
}

/// Thousands of tools take long to check, to copy and even to free, so a worker does all of that.
Async<> Connection::adopt(Offer fresh, json::object listed, bool uses_headers) {
  const auto self = shared_from_this();
  const auto lock = co_await adopting_.lock();
  std::shared_ptr<const Offer> offer;
  tools::ToolList tools;
  std::string text;
  const std::size_t size = bounded_size(listed);
  co_await off_loop(size, [&] {
    fresh.tools = usable_tools(name_, array_at(std::exchange(listed, {}), "tools"), uses_headers);
    offer = std::make_shared<const Offer>(std::move(fresh));
    if (offer_ && *offer_ == *offer) {
      offer.reset();
      return;
    }
    tools = tools_of(self, offer);
    text = dump(to_json(*offer));
  });
  if (!offer) {
    co_return;
  }
  offer_.swap(offer);
  tools_.swap(tools);
  if (stored_) {
    store_.save_offer(ref_id_, text);
  } else {
    unsaved_offer_ = std::move(text);
  }
  co_await off_loop(size, [&] {
    tools.clear();
    offer.reset();
  });
}

void Connection::on_tools_stale(bool just_started) {
  if (just_started && establishing_) {
    return;
  }
  offer_stale_ = true;
  if (!std::exchange(following_changes_, true)) {
    background_.spawn(follow_changes(shared_from_this()));
  }
}

Async<> Connection::follow_changes(std::shared_ptr<Connection> self) {
  while (std::exchange(self->offer_stale_, false)) {
    if (const auto listed = co_await self->list_tools(true); !listed) {
      log::debug("connectors", "the stored tool list was not renewed",
                 {.extra = {{"server", self->name_}, {"cause", listed.error().message}}});
    }
    // The pause limits the rate of requests to a server that keeps announcing changes.
    co_await sleep_for(std::chrono::milliseconds(250));
  }
  self->following_changes_ = false;
}

void Connection::handle_fault(mcp::Fault& fault) {
  if (fault.kind == FaultKind::unauthorized && entry_.may_use_oauth()) {
    token_manager_->update([&fault](oauth::Account& account) { account.challenge = fault.challenge; });
    fault.message += "; " + sign_in_advice(name_);
  } else if (fault.kind == FaultKind::unauthorized) {
    fault.message += "; it does not accept the Authorization header of its entry";
  }
  fault.message = services_.secrets.mask(fault.message);
}

Async<Outcome<json::object>> Connection::request(ServerRequest request) {
  const auto keep_alive = shared_from_this();
  const bool was_degraded = link_->is_degraded();
  auto result = co_await link_->request(std::move(request));
  if (!result) {
    handle_fault(result.error());
    if (link_->is_degraded() && !was_degraded) {
      log::warning("connectors", "a server is degraded",
                   {.extra = {{"server", name_}, {"cause", result.error().message}}});
    }
    co_return result;
  }
  json::value masked = std::move(*result);
  co_await off_loop(bounded_size(masked), [&] { services_.secrets.mask(masked); });
  co_return std::move(masked.get_object());
}

Async<Outcome<json::object>> Connection::call_tool(RemoteTool tool, json::object arguments,
                                                   std::stop_token stop, mcp::Caller& caller) {
  for (bool first = true;; first = false) {
    const auto declared = mcp::header_arguments_of(tool.input_schema);
    ServerRequest call{
        .method = "tools/call",
        .params = {{"name", tool.name}, {"arguments", arguments}},
        .repeatable = is_read_only(tool),
        .stop = stop,
        .caller = &caller,
        .headers = declared ? mcp::argument_headers(*declared, arguments) : net::HttpHeaders{}};
    auto result = co_await request(std::move(call));
    // The server accepts the token that it refused earlier, so no new sign-in is needed.
    if (result && was_token_refused(token_manager_->account())) {
      token_manager_->update([](oauth::Account& account) { account.challenge.reset(); });
    }
    if (result || !first || result.error().code != mcp::rpc_code::header_mismatch ||
        !co_await list_tools(false)) {
      co_return result;
    }
    // The server now wants other arguments repeated in headers.
    if (const auto current = std::ranges::find(offer_->tools, tool.name, &RemoteTool::name);
        current != offer_->tools.end()) {
      tool = *current;
    }
  }
}

ToolFilter Connection::catalog_filter() const {
  const json::value* entry = services_.catalog.mcp_servers.if_contains(name_);
  if (entry == nullptr || !entry->is_object()) {
    return {.disabled = services_.catalog.is_mcp_file_unreadable};
  }
  Fields fields(*entry);
  ToolFilter filter = read_tool_filter(fields, *entry);
  // A list that cannot be read may have been meant to exclude any tool.
  filter.disabled |= fields.error().has_value();
  return filter;
}

tools::ToolList Connection::tools() const {
  tools::ToolList tools = tools_;
  const ToolFilter current = catalog_filter();
  std::erase_if(tools, [&](const auto& tool) {
    const std::string_view action = std::string_view(tool->definition().name).substr(name_.size() + 1);
    return !entry_.filter.allows(action) || !current.allows(action);
  });
  return tools;
}

ConnectionInfo Connection::info() {
  const oauth::Account& account = token_manager_->account();
  ConnectionInfo info = describe_entry(name_, entry_);
  info.ref_id = ref_id_;
  info.status = ConnectionStatus::connected;
  if (offer_) {
    const ToolFilter current = catalog_filter();
    info.transport = name_of(offer_->transport);
    info.protocol_version = offer_->protocol_version;
    info.tool_count =
        static_cast<std::size_t>(std::ranges::count_if(offer_->tools, [&](const RemoteTool& tool) {
          return entry_.filter.allows(tool.name) && current.allows(tool.name);
        }));
  }
  if (account.registration) {
    info.auth_method = "oauth";
  }
  if (account.grant) {
    info.scopes.assign(account.grant->scopes.begin(), account.grant->scopes.end());
    info.expires_at = account.grant->expires_at;
  }
  if (is_disabled()) {
    info.status = ConnectionStatus::disabled;
  } else if (!offer_ && !account.grant) {
    info.status = ConnectionStatus::pending_oauth;
  } else if (wants_wider_scope(account)) {
    info.problem = "it wants wider access: " + sign_in_advice(name_);
  } else if (is_signed_out(account)) {
    info.status = ConnectionStatus::expired;
    info.problem = sign_in_advice(name_);
  } else if (link_->is_degraded() || !offer_) {
    info.status = ConnectionStatus::degraded;
    info.problem =
        offer_ ? services_.secrets.mask(link_->last_outage()) : "its tools are not listed yet: connect again";
  }
  return info;
}

Async<> Connection::shut_down(std::stop_token stop) {
  co_await link_->shut_down();
  co_await token_manager_->close(std::move(stop));
}

Async<> Connection::discard() {
  stored_ = false;
  co_await link_->close();
  co_await token_manager_->close();
  const auto grant = token_manager_->account().grant;
  if (const auto revoked = grant ? co_await oauth::revoke(token_manager_->web(), *grant) : Result<>{};
      !revoked) {
    log::warning("connectors", "a token was not revoked",
                 {.extra = {{"server", name_}, {"cause", revoked.error().message}}});
  }
}

}  // namespace engine::connectors
