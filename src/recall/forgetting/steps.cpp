#include "recall/forgetting/steps.hpp"

#include "base/described_json.hpp"
#include "brain/checkpointer.hpp"
#include "journal/hidden_tasks.hpp"
#include "journal/past_steps.hpp"
#include "llm/ledger.hpp"
#include "permissions/rule_store.hpp"

namespace engine::recall {
namespace {

/// The overloads that return something take a part of their step, and tell whether that was the last.
struct StepTaker : BrainStores {
  void take(const step::MarkForgotten& step) const { forgetting.mark_forgotten(step.message_id); }
  void take(const step::EraseItem& step) const { forgetting.erase_item(step.key); }
  void take(const step::DropLinks& step) const { forgetting.drop_links_to(step.message_id); }
  void take(const step::CutItem& step) const { forgetting.rewrite(step.key, step.text); }
  void take(const step::CutNote& step) const { notes.replace(step.task_id, step.before, step.after); }
  void take(const step::VoidReasoning& step) const { journal::void_signed_reasoning(database, step.task); }
  void take(const step::DropSoul& step) const { journal::drop_soul(database, step.task); }
  void take(const step::ErasePastStep& step) const { journal::PastSteps(database).erase_text(step.key); }
  void take(const step::RevokeRule& step) const { permissions::RuleStore(database).remove(step.id); }
  void take(const memory::Passing& passing) const { forgetting.pass_on(passing); }
  void take(const auto& edit) const { journal::make_edit(database, edit); }

  void take(const step::CutQuotation& step) const {
    forgetting.rewrite_quotation(step.key, step.message_id, step.quotation);
  }

  void take(const step::Defer& step) const {
    journal::add_pending_erasure(database, step.turn, step.fingerprints);
  }

  void take(const step::CutFeedback& step) const {
    if (step.comment) {
      database.execute("UPDATE learning_feedback SET comment = ? WHERE id = ?", {step.comment, step.id});
    } else {
      database.execute("DELETE FROM learning_feedback WHERE id = ?", {step.id});
    }
  }

  void take(const step::PassOnUnread& step) const {
    const int added = database.execute(R"(
        INSERT OR IGNORE INTO learning_passed_over
        SELECT copy.task, copy.key, copy.id FROM messages AS own CROSS JOIN messages AS copy USING (id)
        WHERE own.id = ?1 AND +own.task = ?2 AND +copy.task = (SELECT key FROM tasks WHERE id = ?3) AND (
          (own.turn != 0 AND own.key > coalesce((SELECT learned_to FROM learning_tasks WHERE task = ?2), 0))
          OR EXISTS (SELECT 1 FROM learning_passed_over WHERE task = ?2 AND message = own.key)))",
                                       {step.message_id, step.task, step.heir});
    if (added > 0) {
      database.execute(R"(
          INSERT INTO learning_tasks (task, waiting_since) SELECT key, ?2 FROM tasks WHERE id = ?1
          ON CONFLICT (task) DO UPDATE SET waiting_since = coalesce(waiting_since, ?2), news = news + 1)",
                       {step.heir, step.now});
    }
  }

  [[nodiscard]] bool take(const journal::UnusedMedia& media) const {
    return journal::make_edit(database, media);
  }
  [[nodiscard]] bool take(const step::DropExpiredNotes& /*step*/) const { return !notes.drop_expired(); }

  [[nodiscard]] bool take(const step::ReleaseTaskId& step) const {
    return !notes.erase_some(step.task_id) && !llm::forget_task_usage(database, step.task_id);
  }
};

/// A list of the kind's position and the members.
std::string encode_step(const ErasureStep& step) {
  return std::visit([&](const auto& kind) { return dump(json::array{step.index(), as_json(kind)}); }, step);
}

ErasureStep decode_step(std::string_view body) {
  const json::value stored = parse_stored_json(body);
  return boost::mp11::mp_with_index<std::variant_size_v<ErasureStep>>(
      stored.at(0).to_number<std::size_t>(), [&](auto position) -> ErasureStep {
        return from_json<std::variant_alternative_t<position, ErasureStep>>(stored.at(1));
      });
}

}  // namespace

bool take_step(const BrainStores& stores, const ErasureStep& step) {
  const StepTaker taker{stores};
  return std::visit(
      [&](const auto& kind) {
        if constexpr (std::is_void_v<decltype(taker.take(kind))>) {
          taker.take(kind);
          return true;
        } else {
          return taker.take(kind);
        }
      },
      step);
}

Async<Result<>> store_steps(brain::Brain& brain, std::vector<ErasureStep> steps,
                            std::function<Result<>()> begin) {
  brain::Database& database = brain.database();
  std::vector<std::string> bodies = co_await off_loop([&] {
    std::vector<std::string> encoded;
    std::ranges::transform(std::exchange(steps, {}), std::back_inserter(encoded), encode_step);
    return encoded;
  });
  co_await journal::write_in_slices(brain, bodies, [&](std::string& body) {
    database.execute("INSERT INTO erasure_steps (body) VALUES (?)", {std::exchange(body, {})});
  });
  brain::Transaction transaction(database);
  CO_TRY(begin());
  database.execute("UPDATE memory_state SET is_erasing = 1");
  transaction.commit();
  co_return Result<>();
}

bool take_stored_step(const BrainStores& stores) {
  std::int64_t key = 0;
  std::optional<ErasureStep> step;
  if (brain::Rows first = stores.database.query(
          "SELECT key, body, (SELECT is_erasing FROM memory_state) FROM erasure_steps ORDER BY key LIMIT 1");
      first.next()) {
    key = first.integer(0);
    step = first.integer(2) != 0 ? std::optional(decode_step(first.view(1))) : std::nullopt;
  } else {
    return false;
  }
  if (!step || take_step(stores, *step)) {
    stores.database.execute("DELETE FROM erasure_steps WHERE key = ?", {key});
  }
  return true;
}

Async<> finish_erasure(memory::Memory& memory, journal::Journal& journal) {
  brain::Database& database = journal.brain.database();
  if (database.query_integer("SELECT is_erasing OR EXISTS (SELECT 1 FROM erasure_steps) FROM memory_state") ==
      0) {
    co_return;
  }
  const BrainStores stores{database, memory.forgetting(), memory.working()};
  TimeSlice slice;
  brain::LogPace pace(journal.brain);
  for (bool has_more = true; has_more; co_await slice.yield_if_spent()) {
    brain::Transaction transaction(database);
    do {
      has_more = take_stored_step(stores);
    } while (has_more && !slice.is_spent());
    transaction.commit();
    ++journal.erasures;
    co_await pace.keep();
  }
  brain::Transaction transaction(database, brain::Durability::synced);
  database.execute("UPDATE memory_state SET is_erasing = 0, unscrubbed = unscrubbed + 1");
  transaction.commit();
}

Async<> wait_for_erasure(memory::Memory& memory, journal::Journal& journal) {
  const auto lock = co_await memory.gate().lock();
  co_await finish_erasure(memory, journal);
}

}  // namespace engine::recall
