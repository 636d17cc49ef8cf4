#pragma once

// What a token may do with a turn that it did not start. Every protocol asks here.

#include "server/caller.hpp"
#include "service/service.hpp"

namespace engine::server {

/// Refuses a token's message for a running turn of the key's holder, who may have allowed that turn more.
Result<> check_may_steer(const Caller& caller, service::Service& service, const std::string& task_id);

/// For a message that is sent again: `send` is enough to watch a token's turn, and any other needs `read`.
Result<> check_may_watch(const Caller& caller, const journal::StoredTurn& turn);

}  // namespace engine::server
