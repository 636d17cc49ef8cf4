#pragma once

#include <initializer_list>
#include <memory>
#include <string_view>
#include <vector>

#include "base/json.hpp"

// clang-format off
namespace engine { struct Answer; struct PendingRequest; }
namespace engine::agent { struct TurnRequest; }
namespace engine::service { class Service; }
// clang-format on

namespace engine::server {

struct Grant;

BOOST_DEFINE_ENUM_CLASS(TokenScope, read, send, answer)

/// What a route offers to tokens. By default that is nothing, so the route takes only the key.
struct TokenAccess {
  /// A token needs one of these.
  std::vector<TokenScope> scopes;
  /// The parameter of the path or the query that names the task. The router checks it, and fills it in if it
  /// is missing. Without one, the handler must call `Caller::check_body`.
  std::string_view task_parameter;
};

/// Who sent a request: the key's holder, who passes every check here, or a token for one task. A refusal is
/// `permission_denied`, or `invalid_key` once the token has ended.
class Caller {
 public:
  using Names = std::initializer_list<std::string_view>;

  Caller() = default;
  explicit Caller(std::shared_ptr<const Grant> grant) : grant_(std::move(grant)) {}

  /// Null for the key's holder.
  [[nodiscard]] const Grant* grant() const { return grant_.get(); }

  /// A token may end while its request is under way.
  [[nodiscard]] Result<> check_in_force() const;
  [[nodiscard]] Result<> check_scope(TokenScope scope) const;
  [[nodiscard]] Result<> check_task(std::string_view task_id) const;
  /// Refuses a member of `object` that is neither listed nor null. `path` prefixes its name in the message.
  [[nodiscard]] Result<> check_fields(const json::value& object, Names allowed,
                                      std::string_view path = "") const;
  /// The member `task_field` must name the token's task, and the others must be listed. It is safe on a
  /// worker, since `Request::read_body` is what checks that the token is still in force.
  [[nodiscard]] Result<> check_body(const json::value& body, std::string_view task_field,
                                    Names allowed) const;
  /// `pending` is the request that would get the answer, if one waits.
  [[nodiscard]] Result<> check_answer(const Answer& answer, const PendingRequest* pending) const;
  /// Refuses a turn that is more than a message with inline media, and replaces its settings with those that
  /// the key's holder chose. Call it just before `Service::start`.
  [[nodiscard]] Result<> confine(agent::TurnRequest& turn, service::Service& service) const;

 private:
  std::shared_ptr<const Grant> grant_;
};

}  // namespace engine::server
