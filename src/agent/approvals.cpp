#include "agent/approvals.hpp"

#include <algorithm>

#include "agent/attendance.hpp"
#include "agent/entries.hpp"
#include "agent/intake.hpp"
#include "base/ids.hpp"
#include "base/text.hpp"

namespace engine::agent {
namespace {

void resolve_pending(Turn& turn, Answer answer) {
  const PendingRequest& request = *turn.state().pending_request();
  const Span waited{turn.span.child(request.asker + request.call_id).child(),
                    span::Wait{request.tool, answer.source},
                    std::chrono::floor<Duration>(turn.now() - request.created_at)};
  journal::Entry entry;
  add_answer(entry, request, std::move(answer));
  turn.log->commit(std::move(entry));
  turn.sink.record(waited);
}

}  // namespace

Async<Answer> CallApprover::ask(Question question, std::stop_token stop, IsSettled is_settled) {
  if (question.kind == QuestionKind::permission) {
    // A call whose effects have begun is not run again after a restart, so nothing would read the answer.
    question.survives_restart = !has_effects();
  }
  std::optional<std::size_t> own_request = request_from_before_restart(question);
  while (true) {
    if (own_request && turn_.state().requests[*own_request].answer) {
      co_return *turn_.state().requests[*own_request].answer;
    }
    if (is_settled && is_settled()) {
      // The pending request may be for a later question of a resumed call, so only this question's is
      // withdrawn.
      if (own_request) {
        withdraw();
      }
      co_return Answer();
    }
    if (stop.stop_requested()) {
      withdraw();
      co_return Answer();
    }
    if (turn_.options().unattended && question.kind != QuestionKind::client_tool) {
      co_return Answer{.source = Answer::Source::unattended};
    }
    if (!own_request) {
      withdraw();
      if (turn_.state().pending_request() == nullptr) {
        own_request = raise(question);
      }
    }
    co_await wait_for_change(stop);
  }
}

void CallApprover::withdraw() {
  const PendingRequest* pending = turn_.state().pending_request();
  if (pending != nullptr && is_own(*pending)) {
    resolve_pending(turn_, Answer());
  }
}

bool CallApprover::is_own(const PendingRequest& request) const {
  return request.asker == asker_.turn().id && request.call_id == call_.id;
}

std::optional<std::size_t> CallApprover::request_from_before_restart(const Question& question) const {
  const auto& requests = turn_.state().requests;
  const auto found = std::ranges::find_if(requests, [&](const journal::RequestState& earlier) {
    const Question& asked = earlier.request.question;
    if (!asked.survives_restart || !is_own(earlier.request)) {
      return false;
    }
    return asked.text == question.text || asked.text == as_shown(question).text ||
           (!asked.operation.empty() && asked.operation == question.implied_operation);
  });
  return found == requests.end() ? std::nullopt : std::optional<std::size_t>(found - requests.begin());
}

bool CallApprover::has_effects() const {
  return std::ranges::any_of(asker_.state().calls, [this](const journal::CallState& state) {
    return state.call.id == call_.id && state.dispatched;
  });
}

/// A request is also published away from its conversation, so what it repeats of a tool result is masked
/// before it is stored. The other secrets are left to its publisher, since they may differ after a restart.
security::Redactor CallApprover::prompt_redactor() const {
  static const security::Secrets none;
  return security::Redactor(none).for_prose().after(asker_.result_secrets());
}

Question CallApprover::as_shown(Question question) const {
  const security::Redactor redactor = prompt_redactor();
  question.text = redactor.redact_words(question.text);
  question.reason = redactor.redact(question.reason);
  for (std::string& option : question.options) {
    option = redactor.redact(option);
  }
  return question;
}

std::size_t CallApprover::raise(Question question) {
  json::value input = call_.input;
  if (!call_.is_payload && question.kind != QuestionKind::client_tool) {
    prompt_redactor().redact_words(input);
  }
  const PendingRequest request{.id = new_id("hitl"),
                               .task_id = turn_.task_id(),
                               .question = as_shown(std::move(question)),
                               .tool = call_.name,
                               .call_id = call_.id,
                               .input = std::move(input.as_object()),
                               .is_payload = call_.is_payload,
                               .created_at = turn_.now(),
                               .expires_at = turn_.now() + turn_.settings.request_lifetime,
                               .asker = asker_.turn().id,
                               .parent_call_id = asker_.parent_call_id()};
  turn_.log->commit({.records = {journal::record::Asked{request}},
                     .events = {event::raised(request)},
                     .durability = brain::Durability::synced});
  turn_.is_request_unseen = is_missing_client(turn_);
  return turn_.state().requests.size() - 1;
}

Async<> CallApprover::wait_for_change(std::stop_token stop) {
  const auto left = std::chrono::ceil<Duration>(turn_.state().pending_request()->expires_at - turn_.now());
  if (left > Duration::zero()) {
    const Time started = turn_.now();
    co_await turn_.changed().wait(stop, left);
    waited_ += std::chrono::floor<Duration>(turn_.now() - started);
  } else {
    resolve_pending(turn_, {.source = Answer::Source::expired});
  }
}

Result<> answer_pending_request(Turn& turn, Answer answer) {
  const security::Secrets& secrets = turn.secrets();
  answer.source = Answer::Source::person;
  answer.text = cleaned(answer.text, secrets);
  answer.feedback = cleaned(answer.feedback, secrets);
  for (Block& block : answer.content) {
    if (auto* text = std::get_if<TextBlock>(&block)) {
      text->text = cleaned(text->text, secrets);
    } else {
      TRY(turn.models.check_media(turn.agent.model, std::get<MediaBlock>(block)));
    }
  }
  if (turn.state().pending_request()->question.kind == QuestionKind::permission) {
    answer.text = ascii_lower(trim(answer.text));
    if (answer.text != "yes" && answer.text != "no") {
      return fail(ErrorCode::validation_failed, "`answer` to a permission request must be yes or no",
                  {{"field", "answer"}});
    }
  }
  resolve_pending(turn, std::move(answer));
  return {};
}

}  // namespace engine::agent
