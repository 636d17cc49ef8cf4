#include "agent/approvals.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "agent/attendance.hpp"
#include "agent/entries.hpp"
#include "agent/intake.hpp"
#include "agent/loop.hpp"
#include "base/ids.hpp"
#include "base/off_loop.hpp"
#include "base/text.hpp"
#include "journal/masking.hpp"
#include "permissions/policy.hpp"
#include "permissions/rule_origins.hpp"

namespace engine::agent {
namespace {

void resolve_pending(Turn& turn, Answer answer, std::function<void()> in_same_commit = {}) {
  const PendingRequest& request = *turn.state().pending_request();
  const Span waited{turn.span.child(request.asker + request.call_id).child(),
                    span::Wait{request.tool, answer.source},
                    std::chrono::floor<Duration>(turn.now() - request.created_at)};
  journal::Entry entry{.in_same_commit = std::move(in_same_commit)};
  add_answer(entry, request, std::move(answer));
  turn.log->commit(std::move(entry));
  turn.sink.record(waited);
}

Result<> check_edit(const Turn& turn, const PendingRequest& request, const Answer& answer) {
  const json::object& input = answer.input.value();
  if (!request.question.is_editable) {
    return invalid_field("input",
                         "cannot be given, since this request is not about a call that has yet to begin");
  }
  if (answer.remember > Remember::once) {
    return invalid_field("remember",
                         "cannot go with `input`, since the suggested rule is for the call as it was");
  }
  if (turn.secrets().found_in(json::value(input))) {
    return invalid_field("input", "holds one of the Engine's own credentials");
  }
  if (security::contains_mask(dump(input))) {
    return invalid_field("input", "holds a [REDACTED:...] mask: send the text that it stands for");
  }
  // The executor checks again, also for a tool that only a sub-agent has.
  if (const auto tool = turn.find_tool(request.tool)) {
    if (const auto resolved = tools::resolve(tool, input); !resolved) {
      return invalid_field("input", "does not fit the tool: " + resolved.error().error.value().message);
    }
  }
  return {};
}

/// Returns what stores the rule that the answer asks for, if it asks for one.
Result<std::function<void()>> rule_writer_for(Turn& turn, const Question& question, const Answer& answer) {
  if (answer.remember <= Remember::once) {
    return nullptr;
  }
  if (question.suggested_rule.empty()) {
    return invalid_field("remember", "can only be `once`, since this request has no `suggested_rule`");
  }
  const auto effect = answer.grants_permission() ? permissions::Effect::allow : permissions::Effect::deny;
  std::optional<permissions::RuleOwner> owner;
  if (answer.remember == Remember::task) {
    owner = {turn.log->task().key, turn.task_id()};
  }
  TRY(turn.loop.policy().stored_rules().check(effect, question.suggested_rule, owner));
  return [&turn, effect, owner, rule = question.suggested_rule] {
    const Time now = turn.now();
    const permissions::StoredRule stored = turn.loop.policy().stored_rules().add(effect, rule, owner, now);
    permissions::note_answered_in(turn.journal.brain.database(), stored, turn.log->task().key, now);
  };
}

Result<> answer_permission(Turn& turn, Answer answer) {
  const PendingRequest& request = *turn.state().pending_request();
  answer.text = ascii_lower(trim(answer.text));
  answer.masked_text.reset();
  if (answer.text != "yes" && answer.text != "no") {
    return invalid_field("answer", "to a permission request must be yes or no");
  }
  // A client may send back the input that it was shown, masks and all, without meaning an edit.
  if (answer.input &&
      (!answer.grants_permission() ||
       answer.input == journal::publish(request, turn.journal.redactor).at("input").as_object())) {
    answer.input.reset();
  }
  if (answer.input) {
    TRY(check_edit(turn, request, answer));
  }
  auto store_rule = TRY(rule_writer_for(turn, request.question, answer));
  resolve_pending(turn, std::move(answer), std::move(store_rule));
  return {};
}

/// A request is also published away from its conversation, so what it repeats of a tool result is masked
/// before it is stored. The other secrets are left to its publisher, since they may differ after a restart.
security::Redactor prompt_redactor(const security::ResultSecrets& results) {
  static const security::Secrets none;
  return security::Redactor(none).for_prose().after(results);
}

Question as_shown(Question question, const security::ResultSecrets& results, const security::Redactor& view) {
  const security::Redactor redactor = prompt_redactor(results);
  question.text = redactor.redact_words(question.text);
  question.reason = redactor.redact(question.reason);
  // The model has not seen all that a diff shows, so no secret of it may be stored.
  question.diff = view.redact(question.diff);
  // A rule is stored as it is written, so none is offered that would hold a secret.
  if (redactor.redact(question.suggested_rule) != question.suggested_rule ||
      view.for_prose().redact(question.suggested_rule) != question.suggested_rule) {
    question.suggested_rule.clear();
  }
  for (std::string& option : question.options) {
    option = redactor.redact(option);
  }
  return question;
}

void clean(Answer& answer, const security::Secrets& secrets) {
  answer.text = cleaned(answer.text, secrets);
  answer.feedback = cleaned(answer.feedback, secrets);
  for (Block& block : answer.content) {
    if (auto* text = std::get_if<TextBlock>(&block)) {
      text->text = cleaned(text->text, secrets);
    }
  }
}

}  // namespace

Async<Answer> CallApprover::ask(Question question, std::stop_token stop, IsSettled is_settled) {
  if (question.kind == QuestionKind::permission) {
    // A call whose effects have begun is not run again after a restart, so nothing would read the answer.
    question.survives_restart = !has_effects();
  }
  std::optional<std::size_t> own_request = request_from_before_restart(question);
  std::optional<journal::Entry> prepared;
  while (true) {
    if (own_request && turn_.state().requests[*own_request].answer) {
      const Answer& answer = *turn_.state().requests[*own_request].answer;
      first_current_request_ = answer.input ? *own_request + 1 : first_current_request_;
      co_return answer;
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
    if (is_unattended_ && question.kind != QuestionKind::client_tool) {
      co_return Answer{.source = Answer::Source::unattended};
    }
    if (!own_request) {
      withdraw();
      const bool is_free = turn_.state().pending_request() == nullptr;
      if (is_free && !prepared) {
        // Anything above may change while a large request is with a worker.
        prepared = co_await prepare_request(question);
        continue;
      }
      if (is_free) {
        own_request = raise(std::move(*prepared));
      }
      prepared.reset();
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
  const auto found = std::ranges::find_if(
      requests | std::views::drop(first_current_request_), [&](const journal::RequestState& earlier) {
        const Question& asked = earlier.request.question;
        if (!asked.survives_restart || !is_own(earlier.request)) {
          return false;
        }
        return asked.text == question.text ||
               asked.text == as_shown(question, asker_.result_secrets(), turn_.journal.redactor).text ||
               (!asked.operation.empty() && asked.operation == question.implied_operation);
      });
  return found == requests.end() ? std::nullopt : std::optional<std::size_t>(found - requests.begin());
}

bool CallApprover::has_effects() const {
  return std::ranges::any_of(asker_.state().calls, [this](const journal::CallState& state) {
    return state.call.id == call_.id && state.dispatched;
  });
}

Async<journal::Entry> CallApprover::prepare_request(const Question& question) {
  PendingRequest request{.id = new_id("hitl"),
                         .task_id = turn_.task_id(),
                         .tool = call_.name,
                         .call_id = call_.id,
                         .is_payload = call_.is_payload,
                         .created_at = turn_.now(),
                         .expires_at = turn_.now() + turn_.settings.request_lifetime,
                         .asker = asker_.turn().id,
                         .parent_call_id = asker_.parent_call_id()};
  const json::object& given = edited_input_ ? *edited_input_ : call_.input;
  const security::ResultSecrets results = asker_.result_secrets();
  journal::Entry entry{.durability = brain::Durability::synced};
  co_await off_loop(bounded_size(given) + question.text.size() + question.diff.size(), [&] {
    json::value input = given;
    if (!call_.is_payload && question.kind != QuestionKind::client_tool) {
      prompt_redactor(results).redact_words(input);
    }
    request.input = std::move(input.as_object());
    request.question = as_shown(question, results, turn_.journal.redactor);
    entry.events.emplace_back(event::raised(request));
    entry.records.emplace_back(journal::record::Asked{std::move(request)});
  });
  co_await turn_.log->prepare(entry);
  co_return entry;
}

std::size_t CallApprover::raise(journal::Entry request) {
  turn_.log->commit(std::move(request));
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

Async<> prepare_answer(Answer& answer, const security::Redactor& redactor) {
  std::size_t size = answer.text.size() + answer.feedback.size();
  for (const Block& block : answer.content) {
    const auto* text = std::get_if<TextBlock>(&block);
    size += text != nullptr ? text->text.size() : 0;
  }
  if (size >= large_input_bytes) {
    co_await off_loop([&] {
      clean(answer, redactor.secrets());
      answer.masked_text = redactor.redact(answer.text);
    });
  }
}

Result<> answer_pending_request(Turn& turn, Answer answer) {
  answer.source = Answer::Source::person;
  if (!answer.masked_text) {
    clean(answer, turn.secrets());
  }
  for (const Block& block : answer.content) {
    if (const auto* media = std::get_if<MediaBlock>(&block)) {
      TRY(check_media(turn.models, turn.agent.model, *media));
    }
  }
  if (turn.state().pending_request()->question.kind == QuestionKind::permission) {
    return answer_permission(turn, std::move(answer));
  }
  if (answer.input || answer.remember > Remember::once) {
    return invalid_field(answer.input ? "input" : "remember",
                         "goes only with the answer to a permission request");
  }
  resolve_pending(turn, std::move(answer));
  return {};
}

}  // namespace engine::agent
