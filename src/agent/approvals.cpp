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
#include "journal/large_entry.hpp"
#include "journal/masking.hpp"
#include "journal/media_store.hpp"
#include "permissions/policy.hpp"
#include "permissions/rule_origins.hpp"

namespace engine::agent {
namespace {

const Answer& answer_in(const journal::Entry& entry) {
  return std::get<journal::record::Answered>(entry.records.at(0)).answer;
}

void commit_answer(Turn& turn, journal::Entry entry) {
  const PendingRequest& request = *turn.state().pending_request();
  const Span waited{turn.span.child(request.asker + request.call_id).child(),
                    span::Wait{request.tool, answer_in(entry).source},
                    std::chrono::floor<Duration>(turn.now() - request.created_at)};
  turn.log->commit(std::move(entry));
  turn.sink.record(waited);
}

void resolve_pending(Turn& turn, Answer answer) {
  journal::Entry entry;
  add_answer(entry, *turn.state().pending_request(), std::move(answer));
  commit_answer(turn, std::move(entry));
}

/// What checking an answer takes. It holds nothing of the turn, which may end while a worker has the answer.
struct Answerable {
  PendingRequest request;
  /// Null for a tool that only a sub-agent has.
  std::shared_ptr<tools::Tool> tool;
  const security::Redactor& redactor;
};

Answerable answerable_of(const Turn& turn, const Answer& answer) {
  const PendingRequest& pending = *turn.state().pending_request();
  // Only an edit is compared with all of the request, which may be large.
  return {.request = answer.input ? pending
                                  : PendingRequest{.id = pending.id,
                                                   .question = {.kind = pending.question.kind},
                                                   .parent_call_id = pending.parent_call_id},
          .tool = turn.find_tool(pending.tool),
          .redactor = turn.journal.redactor};
}

Result<> check_edit(const Answerable& asked, const Answer& answer) {
  const json::object& input = answer.input.value();
  if (!asked.request.question.is_editable) {
    return invalid_field("input",
                         "cannot be given, since this request is not about a call that has yet to begin");
  }
  if (answer.remember > Remember::once) {
    return invalid_field("remember",
                         "cannot go with `input`, since the suggested rule is for the call as it was");
  }
  // One commit on the event loop holds an edit three times: in a record, an event and the task's past steps.
  constexpr std::size_t max_edit_bytes = 1U << 20U;
  const std::string text = dump(input);
  if (text.size() > max_edit_bytes) {
    return invalid_field("input", "must be at most 1 MiB as JSON: refuse the call with `feedback` instead");
  }
  if (asked.redactor.secrets().found_in(json::value(input))) {
    return invalid_field("input", "holds one of the Engine's own credentials");
  }
  if (security::contains_mask(text)) {
    return invalid_field("input", "holds a [REDACTED:...] mask: send the text that it stands for");
  }
  // The executor checks again, also for a tool that only a sub-agent has.
  if (asked.tool) {
    if (const auto resolved = tools::resolve(asked.tool, input); !resolved) {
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

Result<> settle_permission(const Answerable& asked, Answer& answer) {
  answer.text = ascii_lower(trim(answer.text));
  if (answer.text != "yes" && answer.text != "no") {
    return invalid_field("answer", "to a permission request must be yes or no");
  }
  // A client may send back the input that it was shown, masks and all, without meaning an edit.
  if (answer.input &&
      (!answer.grants_permission() ||
       answer.input == journal::publish(asked.request, asked.redactor).at("input").as_object())) {
    answer.input.reset();
  }
  return answer.input ? check_edit(asked, answer) : Result<>();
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

Result<journal::Entry> entry_for(const Answerable& asked, Answer answer) {
  answer.source = Answer::Source::person;
  clean(answer, asked.redactor.secrets());
  if (asked.request.question.kind == QuestionKind::permission) {
    TRY(settle_permission(asked, answer));
  } else if (answer.input || answer.remember > Remember::once) {
    return invalid_field(answer.input ? "input" : "remember",
                         "goes only with the answer to a permission request");
  }
  journal::Entry entry;
  add_answer(entry, asked.request, std::move(answer));
  return entry;
}

std::size_t size_of_answer(const Answerable& asked, const Answer& answer) {
  std::size_t size = answer.text.size() + answer.feedback.size();
  if (answer.input) {
    size += bounded_size(*answer.input) + bounded_size(asked.request.input);
  }
  for (const Block& block : answer.content) {
    if (const auto* text = std::get_if<TextBlock>(&block)) {
      size += text->text.size();
    } else if (const auto* media = std::get_if<MediaBlock>(&block); media != nullptr && media->base64) {
      size += media->base64->size();
    }
  }
  return size;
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
      co_return take_answer(*own_request);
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

Answer CallApprover::take_answer(std::size_t request) {
  const Answer& answer = *turn_.state().requests[request].answer;
  if (answer.input) {
    first_current_request_ = request + 1;
  }
  return answer;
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

Async<Result<journal::Entry>> prepare_answer(const Turn& turn, std::string model, Answer answer) {
  std::vector<MediaBlock> media;
  for (const Block& block : answer.content) {
    if (const auto* piece = std::get_if<MediaBlock>(&block)) {
      CO_TRY(check_media(turn.models, model, *piece));
      media.push_back(*piece);
    }
  }
  const Answerable asked = answerable_of(turn, answer);
  if (journal::is_large_media(media)) {
    // Each piece gets a digest, and the record then holds that in place of its bytes.
    co_await journal::add_media_ahead(turn.journal.brain, turn.log->task().key, media);
    auto stored = media.begin();
    for (Block& block : answer.content) {
      if (std::holds_alternative<MediaBlock>(block)) {
        block = std::move(*stored++);
      }
    }
  }
  if (size_of_answer(asked, answer) < large_input_bytes) {
    co_return entry_for(asked, std::move(answer));
  }
  co_return co_await off_loop([&] {
    Result<journal::Entry> entry = entry_for(asked, std::move(answer));
    if (entry) {
      // Requests are in the root turn's log, and an answer has no prose to mask.
      entry->encoded = journal::encode(*entry, asked.redactor, security::ResultSecrets(), "", {});
    }
    return entry;
  });
}

Result<> record_answer(Turn& turn, journal::Entry entry) {
  const Question& question = turn.state().pending_request()->question;
  entry.in_same_commit = TRY(rule_writer_for(turn, question, answer_in(entry)));
  commit_answer(turn, std::move(entry));
  return {};
}

}  // namespace engine::agent
