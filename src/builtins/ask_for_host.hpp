#pragma once

#include "permissions/authoriser.hpp"
#include "sandbox/network/host_gate.hpp"

namespace engine::builtins {

/// Asks for permission to reach a host, through the tool call that is waiting on the command.
inline Async<Result<>> ask_for_host(permissions::Authoriser* authoriser, net::Url url, std::stop_token stop) {
  if (const auto refusal =
          co_await authoriser->authorise(permissions::action::ReachHost{std::move(url)}, stop)) {
    co_return fail(ErrorCode::permission_denied, refusal->error_text());
  }
  co_return Result<>();
}

}  // namespace engine::builtins
