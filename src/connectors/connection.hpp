#pragma once

#include <deque>

#include "base/async_mutex.hpp"
#include "base/task_group.hpp"
#include "connectors/connection_info.hpp"
#include "connectors/connection_store.hpp"
#include "connectors/connector_services.hpp"
#include "connectors/oauth/sign_in.hpp"
#include "connectors/server_entry.hpp"
#include "connectors/server_link.hpp"
#include "tools/tool.hpp"

namespace engine::connectors {

/// One connected server: its entry, its sign-in, what it offers, and the link to it. Whatever it gives out
/// has the Engine's credentials masked.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  /// Starts nothing. Fails if the entry is not valid. Unless `stored`, nothing reaches the brain before
  /// `persist`.
  static Result<std::shared_ptr<Connection>> create(const ConnectorServices& services, ConnectionStore& store,
                                                    ConnectionRecord record, bool stored);
  Connection(const ConnectorServices& services, ConnectionStore& store, ConnectionRecord record,
             ServerEntry entry);

  /// Reaches the server and lists its tools, or begins the sign-in that it wants.
  Async<Result<ConnectResult>> establish(std::string return_url);
  [[nodiscard]] bool awaits_callback(std::string_view state) const;
  Async<Result<ConnectResult>> finish_sign_in(oauth::Callback callback);

  /// Saves the connection now, and after every later change.
  void persist();
  /// See Connectors::rest.
  Async<> shut_down(std::stop_token stop);
  /// Stops saving changes, shuts the server down permanently, and revokes the tokens.
  Async<> discard();

  Async<mcp::Outcome<json::object>> request(ServerRequest request);
  Async<mcp::Outcome<json::object>> call_tool(RemoteTool tool, json::object arguments, std::stop_token stop,
                                              mcp::Caller& caller);
  [[nodiscard]] bool is_read_only(const RemoteTool& tool) const { return entry_.trusted && tool.read_only; }

  /// Null until the server has been reached. A changed offer is a new object.
  [[nodiscard]] const std::shared_ptr<const Offer>& offer() const { return offer_; }
  /// Those of its tools that both its own entry and the catalog's present one of that name allow.
  [[nodiscard]] tools::ToolList tools() const;
  ConnectionInfo info();
  [[nodiscard]] const std::string& ref_id() const { return ref_id_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const json::value& given_entry() const { return given_entry_; }

 private:
  [[nodiscard]] ToolFilter catalog_filter() const;
  [[nodiscard]] bool is_disabled() const { return entry_.filter.disabled || catalog_filter().disabled; }
  void save();
  void mask_tokens();
  Async<mcp::Outcome<>> reach_and_list();
  Async<mcp::Outcome<>> list_tools(bool background);
  Async<> adopt(Offer fresh, json::object listed, bool uses_headers);
  void on_tools_stale(bool just_started);
  static Async<> follow_changes(std::shared_ptr<Connection> self);
  /// Records that the server wants a sign-in, if it does, and masks secrets in the message.
  void handle_fault(mcp::Fault& fault);
  Async<Result<ConnectResult>> begin_sign_in(std::string return_url);
  [[nodiscard]] std::unexpected<Error> failure(ErrorCode code, std::string_view cause) const;

  const ConnectorServices& services_;
  ConnectionStore& store_;
  std::string ref_id_;
  std::string name_;
  json::value given_entry_;
  ServerEntry entry_;
  std::shared_ptr<oauth::TokenManager> token_manager_;
  std::shared_ptr<ServerLink> link_;
  std::shared_ptr<const Offer> offer_;
  tools::ToolList tools_;
  /// The offer as it will be stored, until `persist`.
  std::string unsaved_offer_;
  AsyncMutex adopting_;
  /// Oldest first.
  std::deque<std::string> masked_tokens_;
  bool stored_ = false;
  /// Whether the account needed a new sign-in when it was last saved.
  bool was_signed_out_ = false;
  bool establishing_ = false;
  bool following_changes_ = false;
  TaskGroup background_{services_.executor};
  bool offer_stale_ = false;
};

/// What can be said of a server from its entry alone.
ConnectionInfo describe_entry(std::string_view server_name, const ServerEntry& entry);

}  // namespace engine::connectors
