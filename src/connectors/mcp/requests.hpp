#pragma once

// Requests that can take several messages.

#include "connectors/mcp/session.hpp"

namespace engine::connectors::mcp {

inline constexpr int max_input_rounds = 10;
inline constexpr int max_pages = 256;

/// The final result of a request. When the server wants input first, `options.caller` is asked and the
/// request is sent again.
Async<Outcome<json::object>> complete_request(Session& session, std::string method, json::object params,
                                              CallOptions options);

/// The `key` arrays of every page of a list, joined. A repeated cursor or too many pages is an error.
Async<Outcome<json::array>> list_all(Session& session, std::string method, std::string key,
                                     CallOptions options);

/// Keeps a modern server's notices of a changed tool list coming until the session closes. After a gap it
/// gives such a notice itself, since one may have been missed.
Async<> listen_for_changes(std::shared_ptr<Session> session);

}  // namespace engine::connectors::mcp
