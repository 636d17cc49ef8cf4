#include "learning/learning_centre.hpp"

#include <algorithm>

#include "agent/turn.hpp"
#include "base/embedded.hpp"
#include "base/ids.hpp"
#include "base/off_loop.hpp"
#include "brain/transaction.hpp"
#include "journal/branches.hpp"
#include "memory/profile.hpp"
#include "security/unicode.hpp"

namespace engine::learning {
namespace {

constexpr std::int64_t min_part_bytes = 1000;
constexpr std::int64_t max_part_bytes = 32'000;
constexpr std::size_t messages_per_read = 100;
constexpr std::size_t max_known_facts = 20;
constexpr std::size_t bytes_per_known_fact = 400;
constexpr int max_attempts = 3;
constexpr int max_provider_failures = 3;

/// Whether a smaller part might do.
bool is_too_long(const Error& error) {
  return error.code == ErrorCode::context_overflow;
}

/// Whether the part may be to blame, and not the provider or the day's budget.
bool is_caused_by_content(const Error& error) {
  const std::string_view reason = string_at(error.details, "reason");
  return is_too_long(error) || error.code == ErrorCode::internal || reason == "malformed" ||
         reason == "invalid_request";
}

bool has_evidence(const TrajectoryPart& part) {
  return std::ranges::any_of(part.steps, [](const Step& step) {
    return (step.is_from_user() || step.kind == Step::Kind::failure) && !step.text.empty();
  });
}

}  // namespace

LearningCentre::LearningCentre(journal::Journal& journal, memory::Memory& memory,
                               llm::ModelClient& model_client, EventSink& sink, Duration interval)
    : journal_(journal),
      memory_(memory),
      model_client_(model_client),
      sink_(sink),
      interval_(interval),
      backlog_(journal.brain.database()) {}

Async<> LearningCentre::run(std::stop_token stop) {
  while (!stop.stop_requested()) {
    const auto since = backlog_.waiting_since();
    if (!since) {
      co_await backlog_changed_.wait(stop);
    } else if (const auto left = std::max(*since, last_batch_) + interval_ - journal_.clock.now();
               left.count() > 0) {
      co_await sleep_for(std::chrono::ceil<Duration>(left), stop);
    } else {
      is_busy_ = true;
      try {
        co_await run_batch();
      } catch (const brain::StorageError& cause) {
        last_batch_ = journal_.clock.now();
        log::error("learning", "a batch failed", {.extra = {{"cause", cause.what()}}});
      }
      is_busy_ = false;
    }
  }
}

Async<json::object> LearningCentre::run_batch() {
  const auto lock = co_await batches_.lock();
  Tally tally;
  json::array failed;
  int tasks = 0;
  int provider_failures = 0;
  TimeSlice slice;
  for (const std::int64_t task : backlog_.waiting_tasks()) {
    co_await slice.yield_if_spent();
    co_await memory_.pass_gate();
    if (!backlog_.progress(task)) {
      continue;
    }
    const std::string task_id = journal_.tasks.get(task).id;
    const Result<> learned = co_await try_task(task, tally);
    ++tasks;
    if (!learned) {
      json::object failure = to_json(learned.error());
      sink_.report(
          {.kind = "learning_failed", .level = log::Level::warning, .task_id = task_id, .fields = failure});
      failure["task_id"] = task_id;
      failed.push_back(std::move(failure));
    }
    provider_failures = learned || is_caused_by_content(learned.error()) ? 0 : provider_failures + 1;
    if (provider_failures == max_provider_failures) {
      break;
    }
  }
  last_batch_ = journal_.clock.now();
  json::object report = as_json(tally);
  report["tasks"] = tasks;
  sink_.report({.kind = "learning_batch", .fields = report});
  report["failed"] = std::move(failed);
  co_return report;
}

void LearningCentre::on_close(agent::Turn& turn) {
  if (turn.memory.store) {
    mark_unread(turn.log->task().key);
  }
}

void LearningCentre::mark_unread(std::int64_t task) {
  backlog_.mark_unread(task, journal_.clock.now());
  backlog_changed_.notify_all();
}

Result<std::optional<std::string>> LearningCentre::add_feedback(const std::string& task_id,
                                                                Feedback feedback) {
  const auto task = journal_.tasks.find(task_id);
  if (!task) {
    return journal::no_such_task(task_id);
  }
  if (feedback.message_id.empty() && !task->leaf) {
    return fail(ErrorCode::conflict, "The task has been rewound to its start: give a `message_id`");
  }
  if (feedback.message_id.empty()) {
    journal_.messages.walk_back(task->leaf, [&](const journal::StoredMessage& last) {
      feedback.message_id = last.message.id;
      return false;
    });
  } else {
    TRY(journal::find_message(journal_, *task, feedback.message_id, "message_id"));
  }
  if (!task->memory.store) {
    return std::nullopt;
  }
  feedback.id = new_id("feedback");
  feedback.comment = journal_.redactor.redact(security::strip_invisible(feedback.comment));
  feedback.given_at = journal_.clock.now();
  brain::Transaction transaction(journal_.brain.database(), brain::Durability::synced);
  backlog_.add_feedback(task->key, feedback);
  mark_unread(task->key);
  transaction.commit();
  return feedback.id;
}

Async<Result<>> LearningCentre::try_task(std::int64_t task, Tally& tally) {
  try {
    Result<> learned = co_await learn_task(task, tally);
    if (!learned) {
      backlog_.postpone(task, journal_.clock.now(), is_caused_by_content(learned.error()));
    }
    co_return learned;
  } catch (const brain::StorageError& cause) {
    co_return std::unexpected(cause.to_error());
  } catch (const std::exception& fault) {
    co_return fail(ErrorCode::internal, fault.what());
  }
}

Async<Result<>> LearningCentre::learn_task(std::int64_t task, Tally& tally) {
  // A byte for each token of the window leaves room for dense text, the known facts and the reply.
  auto bytes = static_cast<std::size_t>(std::clamp(
      model_client_.facts(model_client_.light_model()).context_window, min_part_bytes, max_part_bytes));
  while (true) {
    co_await memory_.pass_gate();
    const auto progress = backlog_.progress(task);
    if (!progress) {
      break;
    }
    const std::int64_t erasures = journal_.erasures;
    const MemoryAccess access = journal_.tasks.get(task).memory;
    const auto is_out_of_date = [&] {
      return erasures != journal_.erasures || access != journal_.tasks.get(task).memory;
    };
    TrajectoryPart part;
    if (access.store) {
      part = co_await read_part(task, progress->learned_to, bytes);
    }
    part.scope = access.scope;
    if (!part.feedback.empty()) {
      co_await journal_.brain.read([&](brain::Database& reader) { find_stated_facts(reader, part); });
    }
    if (part.messages.empty() && part.feedback.empty()) {
      backlog_.finish(task, *progress);
      break;
    }
    Result<json::object> lessons;
    if (has_evidence(part) && !is_out_of_date()) {
      lessons = co_await ask_model(part, bytes);
    }
    if (is_out_of_date()) {
      // The part may hold what has since been forgotten, or said in a scope or with storing off.
      continue;
    }
    if (lessons) {
      commit(task, part, *lessons, tally);
    } else if (is_too_long(lessons.error()) && std::cmp_greater(bytes, min_part_bytes)) {
      bytes /= 2;
    } else if (is_caused_by_content(lessons.error()) && progress->failures + 1 >= max_attempts) {
      sink_.report({.kind = "learning_skipped",
                    .level = log::Level::warning,
                    .task_id = part.task_id,
                    .fields = to_json(lessons.error())});
      commit(task, part, {}, tally);
    } else {
      co_return std::unexpected(lessons.error());
    }
  }
  co_return Result<>();
}

Async<TrajectoryPart> LearningCentre::read_part(std::int64_t task, std::int64_t after, std::size_t bytes) {
  std::string task_id = journal_.tasks.get(task).id;
  if (const auto earlier = restored_messages(task); !earlier.empty()) {
    co_return make_part(std::move(task_id), earlier, {}, bytes, memory_, journal_.redactor);
  }
  const auto messages = co_await journal_.brain.read([=](brain::Database& reader) {
    const brain::Transaction snapshot(reader);
    return journal::MessageStore(reader).of_ended_turns(task, after, messages_per_read);
  });
  // Feedback comes after the messages that it may be about.
  const auto feedback =
      messages.size() < messages_per_read ? backlog_.feedback(task) : std::vector<Feedback>();
  co_return make_part(std::move(task_id), messages, feedback, bytes, memory_, journal_.redactor);
}

/// The first of the messages that a batch skipped, and that are no longer withdrawn.
std::vector<journal::StoredMessage> LearningCentre::restored_messages(std::int64_t task) {
  std::vector<journal::StoredMessage> messages;
  for (const std::string& id : backlog_.restored_messages(task, messages_per_read)) {
    messages.push_back(journal_.messages.find(task, id).value());
  }
  return messages;
}

Async<Result<json::object>> LearningCentre::ask_model(const TrajectoryPart& part, std::size_t bytes) {
  std::vector<memory::Fact> known;
  std::vector<memory::ProfileEntry> profile;
  if (journal_.tasks.find(part.task_id).value().memory.recall) {
    known = co_await known_facts(part, bytes);
    profile = memory_.profile().entries(part.scope);
  }
  const std::string text = describe(part, known, profile);
  llm::ModelRequest request{
      .model = model_client_.light_model(),
      .system = std::string(embedded_file("prompts/learning.md")),
      .messages = {std::make_shared<Message>(Message{.role = Role::user, .content = {TextBlock{text}}})},
      .purpose = "learning"};
  auto reply = CO_TRY(co_await model_client_.complete(std::move(request), nullptr, {}));
  if (reply.stop_reason == llm::StopReason::max_tokens) {
    co_return fail(ErrorCode::context_overflow, "The model's reply was cut off at the output limit");
  }
  co_return parse_lessons(text_of({.content = std::move(reply.content)}));
}

/// Returns the facts that the part may correct, and then the latest ones, whose attributes the model should
/// use again.
Async<std::vector<memory::Fact>> LearningCentre::known_facts(const TrajectoryPart& part, std::size_t bytes) {
  const std::size_t limit = std::min(max_known_facts, bytes / bytes_per_known_fact);
  memory::MemoryQuery query{.facts = limit, .mode = memory::SearchMode::keyword, .scope = part.scope};
  for (const Step& step : part.steps) {
    query.text += step.is_from_user() ? step.text + "\n" : "";
  }
  memory::SearchResults found = co_await memory_.search(std::move(query));
  std::vector<memory::Fact> known;
  std::ranges::transform(found.facts, std::back_inserter(known), &memory::Hit<memory::Fact>::item);
  std::vector<memory::Fact> latest =
      co_await journal_.brain.read([&, now = memory_.now()](brain::Database& reader) {
        const brain::Transaction snapshot(reader);
        return memory::read_current_facts(reader, limit, part.scope, now);
      });
  for (memory::Fact& fact : latest) {
    if (known.size() < limit && std::ranges::count(known, fact.id, &memory::Fact::id) == 0) {
      known.push_back(std::move(fact));
    }
  }
  co_return known;
}

void LearningCentre::commit(std::int64_t task, const TrajectoryPart& part, const json::object& lessons,
                            Tally& tally) {
  std::vector<ReachedMessage> reached = part.messages;
  for (ReachedMessage& message : reached) {
    // A rewind may have come while the model was reading.
    message.is_skipped = message.is_skipped || memory_.forgetting().is_withdrawn(message.id);
  }
  Tally after = tally;
  brain::Transaction transaction(journal_.brain.database());
  apply_lessons(lessons, part, memory_, journal_.brain.database(), sink_, after);
  backlog_.advance(task, reached, part.feedback);
  transaction.commit();
  ++after.parts;
  tally = after;
}

}  // namespace engine::learning
