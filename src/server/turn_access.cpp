#include "server/turn_access.hpp"

namespace engine::server {

Result<> check_may_steer(const Caller& caller, service::Service& service, const std::string& task_id) {
  if (caller.grant() == nullptr) {
    return {};
  }
  TRY(caller.check_scope(TokenScope::send));
  const auto turn = service.latest_turn(task_id);
  if (turn && !turn->last_event_id && !turn->options.by_token) {
    return fail(ErrorCode::permission_denied, "A token can steer only a turn that a token started");
  }
  return {};
}

Result<> check_may_watch(const Caller& caller, const journal::StoredTurn& turn) {
  if (turn.options.by_token && caller.check_scope(TokenScope::send)) {
    return {};
  }
  return caller.check_scope(TokenScope::read);
}

}  // namespace engine::server
