#include "recall/corrections/follow_up.hpp"

#include "base/described_json.hpp"
#include "journal/erasure.hpp"
#include "journal/hidden_tasks.hpp"
#include "memory/profile.hpp"
#include "memory/wording.hpp"
#include "recall/corrections/recalled_copies.hpp"
#include "recall/corrections/relatives.hpp"
#include "recall/corrections/rewording.hpp"
#include "recall/forgetting/distinctive_values.hpp"

namespace engine::recall {
namespace {

class CorrectionFollower {
 public:
  CorrectionFollower(memory::Memory& memory, journal::Journal& journal, FollowUp work, Correction& result)
      : memory_(memory),
        journal_(journal),
        database_(journal.brain.database()),
        work_(std::move(work)),
        result_(result) {}

  Async<> run() {
    co_await follow_relatives(memory_, database_, work_, result_);
    co_await rename_subject();
    co_await list_mentions();
    co_await outdate_repetitions();
    work_.shown.insert(work_.id);
    work_.shown.insert(result_.changed.begin(), result_.changed.end());
    co_await refresh_recalled_copies(memory_, journal_, std::move(work_.shown));
    brain::Transaction transaction(database_);
    database_.execute(
        "DELETE FROM unfinished_corrections WHERE item = (SELECT key FROM memory_items WHERE id = ?)",
        {work_.id});
    database_.execute("UPDATE memory_state SET unscrubbed = unscrubbed + 1");
    transaction.commit();
  }

 private:
  /// A name such as "Will" is also a word, and then only its spelling tells them apart.
  [[nodiscard]] std::string renamed(const std::string& text) const {
    const bool may_name = text.contains(work_.old_name) || is_distinctive(work_.old_name);
    return may_name ? with_words_replaced(text, work_.old_name, work_.new_name) : text;
  }

  /// Facts are about a person by having their name as the subject.
  Async<> rename_subject() {
    const auto person = work_.old_name.empty()
                            ? std::nullopt
                            : memory::find_item(database_, work_.id, memory::ItemKind::person);
    if (!person) {
      co_return;
    }
    const std::string scope = memory::read_provenance(database_, *person).scope;
    const std::vector<memory::ItemKey> facts = database_.query_integers(
        "SELECT item FROM memory_facts WHERE subject_key IN (?, ?)",
        {memory::scoped_key(scope, work_.old_name), memory::scoped_key(scope, work_.new_name)});
    co_await journal::write_in_slices(journal_.brain, facts,
                                      [this](memory::ItemKey key) { rename_fact(key); });
  }

  void rename_fact(memory::ItemKey key) {
    auto fact = memory::read_fact(database_, key);
    if (!fact) {
      return;
    }
    const std::vector<memory::ItemRecord> entries = entries_for(database_, fact->id);
    if (fact->subject == work_.new_name) {
      // It may have been renamed just before a crash, and its copies not yet.
      work_.shown.insert(fact->id);
      std::ranges::transform(entries, std::inserter(work_.shown, work_.shown.end()), &memory::ItemRecord::id);
      return;
    }
    if (memory::scoped_key("", fact->subject) != memory::scoped_key("", work_.old_name)) {
      return;
    }
    fact->subject = work_.new_name;
    fact->content = renamed(fact->content);
    fact->valid_until = fact->stated_until;
    if (!memory_.knowledge().correct(*fact)) {
      result_.left.insert(fact->id);
      return;
    }
    result_.changed.insert(fact->id);
    for (const memory::ItemRecord& entry : entries) {
      restate_entry(memory_, entry, renamed(entry.text), result_);
    }
  }

  /// A fact about someone else that has the old name may mean a namesake, so it is only listed.
  Async<> list_mentions() {
    if (work_.old_name.empty()) {
      co_return;
    }
    const std::vector<std::string> ids =
        co_await journal_.brain.read([this](brain::Database& reader) { return find_mentions(reader); });
    result_.left.insert(ids.begin(), ids.end());
  }

  std::vector<std::string> find_mentions(brain::Database& reader) const {
    std::vector<std::string> ids;
    for (brain::Rows rows = reader.query(R"(
        SELECT id, text FROM memory_facts CROSS JOIN memory_live ON key = item
        WHERE instr(text, ?) AND scope = (SELECT scope FROM memory_items WHERE id = ?))",
                                         {work_.old_name, work_.id});
         rows.next();) {
      if (memory::sentences_quoted(rows.view(1), work_.old_name)) {
        ids.push_back(rows.text(0));
      }
    }
    return ids;
  }

  /// Where a task had the item in view, the model's replies and their summaries may repeat it.
  Async<> outdate_repetitions() {
    if (work_.before.empty()) {
      co_return;
    }
    const std::vector<std::string> ids =
        co_await journal_.brain.read([this](brain::Database& reader) { return find_repetitions(reader); });
    co_await journal::write_in_slices(journal_.brain, ids, [this](const std::string& id) {
      memory_.episodes().mark_outdated(id);
      result_.changed.insert(id);
    });
  }

  std::vector<std::string> find_repetitions(brain::Database& reader) const {
    const brain::Transaction snapshot(reader);
    const Rewording rewording(work_.before, work_.after);
    std::set<std::string> task_ids;
    if (const auto item = memory::find_record(reader, work_.id)) {
      std::ranges::transform(item->sources, std::inserter(task_ids, task_ids.end()),
                             &memory::Source::task_id);
    }
    task_ids.erase("");
    for (const std::int64_t task : journal::tasks_that_recalled(reader, work_.id)) {
      task_ids.insert(journal::TaskStore(reader).get(task).id);
    }
    std::vector<std::string> ids;
    for (const std::string& task_id : task_ids) {
      for (brain::Rows rows = reader.query(R"(
          SELECT id, text FROM memory_episodes CROSS JOIN memory_live ON key = item
          WHERE task_id = ?1 AND (is_summary OR speaker = 'assistant') AND id != ?2
            AND (SELECT scope FROM memory_items WHERE id = ?2) IN ('', scope))",
                                           {task_id, work_.id});
           rows.next();) {
        if (rewording.is_repeated_by(rows.view(1))) {
          ids.push_back(rows.text(0));
        }
      }
    }
    return ids;
  }

  memory::Memory& memory_;
  journal::Journal& journal_;
  brain::Database& database_;
  FollowUp work_;
  Correction& result_;
};

}  // namespace

void store_follow_up(brain::Database& database, const FollowUp& work) {
  database.execute(
      "INSERT OR REPLACE INTO unfinished_corrections SELECT key, ? FROM memory_items WHERE id = ?",
      {dump(as_json(work)), work.id});
}

Async<> follow_up(memory::Memory& memory, journal::Journal& journal, FollowUp work, Correction& result) {
  CorrectionFollower follower(memory, journal, std::move(work), result);
  co_await follower.run();
}

Async<> finish_corrections(memory::Memory& memory, journal::Journal& journal) {
  std::vector<FollowUp> unfinished;
  for (brain::Rows rows = journal.brain.database().query("SELECT body FROM unfinished_corrections");
       rows.next();) {
    unfinished.push_back(from_json<FollowUp>(parse_stored_json(rows.view(0))));
  }
  for (FollowUp& work : unfinished) {
    Correction unheard;
    co_await follow_up(memory, journal, std::move(work), unheard);
  }
}

std::vector<memory::ItemRecord> entries_for(brain::Database& database, const std::string& fact_id) {
  std::vector<memory::ItemRecord> entries;
  for (const memory::ItemKey key :
       memory::dependants_of(database, memory::find_record(database, fact_id).value().key)) {
    entries.push_back(memory::read_record(database, key));
  }
  return entries;
}

void restate_entry(memory::Memory& memory, const memory::ItemRecord& entry,
                   const std::optional<std::string>& words, Correction& result) {
  if (words == entry.text) {
    return;
  }
  if (!words || !memory.profile().reword(entry.key, *words)) {
    memory.forgetting().erase({entry.id});
  }
  result.changed.insert(entry.id);
}

}  // namespace engine::recall
