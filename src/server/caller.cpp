#include "server/caller.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "server/tokens.hpp"
#include "server/turn_settings.hpp"
#include "service/service.hpp"

namespace engine::server {
namespace {

constexpr std::size_t max_quoted_name_bytes = 100;

std::unexpected<Error> refuse(std::string_view field,
                              std::string_view problem = "cannot be sent with a token") {
  return invalid_field(head_of(field, max_quoted_name_bytes), problem, ErrorCode::permission_denied);
}

Result<> check_is_for(const Grant& grant, std::string_view task_id) {
  if (task_id != grant.task_id) {
    return fail(ErrorCode::permission_denied, "The token is for another task");
  }
  return {};
}

/// The provider would fetch a URL, perhaps from inside the operator's network.
Result<> check_inline(const MediaBlock& media, std::string_view field) {
  if (!media.base64) {
    return refuse(field, "must hold the bytes themselves when it is sent with a token");
  }
  return {};
}

Result<> check_is_only_a_message(const agent::TurnRequest& turn) {
  const std::initializer_list<std::pair<std::string_view, bool>> extras{
      {"edit_message_id", turn.edit_message_id.has_value()},
      {"retry_message_id", turn.retry_message_id.has_value()},
      {"agent", turn.agent.has_value()},
      {"context", !turn.context.empty()},
      {"tools", !turn.options.client_tools.empty()}};
  for (const auto& [field, is_given] : extras) {
    if (is_given) {
      return refuse(field);
    }
  }
  if (turn.after_message_id) {
    return refuse("messages", "must go on from the end of the task's conversation when sent with a token");
  }
  for (const MediaBlock& media : turn.media) {
    TRY(check_inline(media, "media"));
  }
  return {};
}

template <class T>
void fill_in(std::optional<T>& own, const std::optional<T>& earlier) {
  if (!own) {
    own = earlier;
  }
}

/// Keeps what an earlier turn was restricted by. What it was allowed, such as `preapproved`, was for that
/// turn alone.
void keep_restrictions(journal::TurnOptions& options, const journal::TurnOptions& earlier) {
  if (options.model.empty()) {
    options.model = earlier.model;
    fill_in(options.effort, earlier.effort);
    fill_in(options.temperature, earlier.temperature);
    fill_in(options.max_output_tokens, earlier.max_output_tokens);
  }
  fill_in(options.budget.max_steps, earlier.budget.max_steps);
  fill_in(options.budget.max_tokens, earlier.budget.max_tokens);
  fill_in(options.budget.max_seconds, earlier.budget.max_seconds);
  fill_in(options.budget.max_usd, earlier.budget.max_usd);
  options.direct |= earlier.direct;
  options.unattended |= earlier.unattended;

  PermissionSettings& rules = options.permissions;
  const PermissionSettings& earlier_rules = earlier.permissions;
  rules.ask.insert(rules.ask.end(), earlier_rules.ask.begin(), earlier_rules.ask.end());
  rules.deny.insert(rules.deny.end(), earlier_rules.deny.begin(), earlier_rules.deny.end());
  if (earlier_rules.mode != PermissionMode::accept_edits) {
    fill_in(rules.mode, earlier_rules.mode);
  }
}

/// Replaces the turn's settings, but for those that only say how its client is connected.
Result<> apply_settings(const json::value& settings, agent::TurnRequest& turn) {
  const journal::TurnOptions of_route = std::move(turn.options);
  Fields fields(settings);
  read_turn_settings(fields, turn);
  turn.options.needs_client = of_route.needs_client;
  turn.options.caller = of_route.caller;
  turn.options.by_token = true;
  return fields.check();
}

}  // namespace

Result<> Caller::check_scope(TokenScope scope) const {
  if (grant_ && std::ranges::count(grant_->scopes, scope) == 0) {
    return fail(ErrorCode::permission_denied, fmt::format("The token lacks the scope `{}`", name_of(scope)));
  }
  return {};
}

Result<> Caller::check_in_force() const {
  return grant_ ? grant_->issuer->check(*grant_) : Result<>();
}

Result<> Caller::check_task(std::string_view task_id) const {
  if (!grant_) {
    return {};
  }
  TRY(check_is_for(*grant_, task_id));
  return check_in_force();
}

Result<> Caller::check_fields(const json::value& object, Names allowed, std::string_view path) const {
  if (!grant_) {
    return {};
  }
  for (const auto& member : object_or_empty(object)) {
    const std::string_view name = member.key();
    if (!member.value().is_null() && std::ranges::count(allowed, name) == 0) {
      return refuse(path.empty() ? std::string(name) : fmt::format("{}.{}", path, name));
    }
  }
  return {};
}

Result<> Caller::check_body(const json::value& body, std::string_view task_field, Names allowed) const {
  if (!grant_) {
    return {};
  }
  Fields fields(body);
  const std::string task_id = fields.required_string(task_field);
  TRY(fields.check());
  TRY(check_is_for(*grant_, task_id));
  for (const auto& member : body.as_object()) {
    const std::string_view name = member.key();
    if (name != task_field && !member.value().is_null() && std::ranges::count(allowed, name) == 0) {
      return refuse(name);
    }
  }
  return {};
}

Result<> Caller::check_answer(const Answer& answer, const PendingRequest* pending) const {
  if (!grant_) {
    return {};
  }
  TRY(check_scope(TokenScope::answer));
  if (answer.remember || answer.input) {
    return refuse(answer.remember ? "remember" : "input");
  }
  for (const Block& block : answer.content) {
    if (const auto* media = std::get_if<MediaBlock>(&block)) {
      TRY(check_inline(*media, "content_blocks"));
    }
  }
  if (pending != nullptr && pending->question.kind == QuestionKind::secret &&
      !service::declines_secret(answer)) {
    return refuse("answer", "to a request for a secret can only be `no` when it is sent with a token");
  }
  return check_task(pending != nullptr ? pending->task_id : grant_->task_id);
}

Result<> Caller::confine(agent::TurnRequest& turn, service::Service& service) const {
  if (!grant_) {
    return {};
  }
  TRY(check_scope(TokenScope::send));
  TRY(check_task(turn.task_id));
  TRY(check_is_only_a_message(turn));
  TRY(apply_settings(grant_->settings, turn));
  if (const auto task = service.find_task(turn.task_id)) {
    // A title and metadata are for a new task. Later they would undo a change.
    turn.labels = {};
    if (const auto earlier = service.latest_turn_by_key_holder(*task)) {
      keep_restrictions(turn.options, earlier->options);
      turn.keeps_task_settings = earlier->started_at > grant_->created_at;
    }
  }
  // Reading a document takes time, in which the task could be deleted. The turn must not create it again.
  turn.precondition = [grant = grant_] { return grant->issuer->check(*grant); };
  return {};
}

}  // namespace engine::server
