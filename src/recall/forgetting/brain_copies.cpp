#include "recall/forgetting/brain_copies.hpp"

#include "base/text.hpp"
#include "brain/migrations.hpp"
#include "brain/page_residue.hpp"
#include "brain/schema.hpp"
#include "brain/transaction.hpp"
#include "journal/hidden_tasks.hpp"
#include "memory/search/keyword_index.hpp"
#include "observability/event_table.hpp"

namespace engine::recall {
namespace {

/// An erasure needs the tables of this format. No release has had an older one.
constexpr int first_released_format = 10;

/// Whether it is named as `migrate` or `engine restore` name their copies.
bool is_copy_name(std::string_view name, const std::string& brain_name) {
  constexpr std::string_view ending = ".bak";
  if (!name.starts_with(brain_name + ".") || !name.ends_with(ending) ||
      name.size() <= brain_name.size() + ending.size()) {
    return false;
  }
  const std::string_view middle = name.substr(0, name.size() - ending.size()).substr(brain_name.size() + 1);
  return middle.starts_with("replaced-") || (middle.starts_with('v') && parse_integer(middle.substr(1)));
}

void upgrade_if_unreleased(brain::Database& database) {
  std::vector<brain::Migration> migrations = brain::stock_migrations();
  const auto version = brain::checked_version(database, migrations);
  if (!version) {
    throw brain::StorageError(version.error().message);
  }
  if (*version < first_released_format) {
    migrations.resize(first_released_format);
    brain::apply_migrations(database, *version, migrations);
  }
}

/// The stores of a copy. They report no events.
class CopyStores {
 public:
  CopyStores(brain::Database& database, const Clock& clock, const security::Redactor& redactor)
      : ledger_(database, clock, redactor), notes_(database, clock) {}

  [[nodiscard]] BrainStores stores() { return {ledger_.database(), forgetting_, notes_}; }

 private:
  struct NoSink : EventSink {
    void report(Report /*report*/) override {}
  };

  NoSink sink_;
  memory::ItemLedger ledger_;
  memory::Knowledge knowledge_{ledger_, sink_, /*max_rule_bytes=*/0};
  memory::Forgetting forgetting_{ledger_, knowledge_};
  memory::WorkingMemory notes_;
};

/// A copy may have been made in the middle of other work, whose rows could hold the target. Returns whether
/// it was.
bool finish_work_in_copy(const BrainStores& stores) {
  bool had_work = false;
  if (brain::has_column(stores.database, "memory_state", "is_erasing")) {
    while (take_stored_step(stores)) {
      had_work = true;
    }
  }
  for (const std::int64_t task : journal::hidden_tasks(stores.database)) {
    journal::delete_task(stores.database, task);
    had_work = true;
  }
  return had_work;
}

void carry_out_in_copy(const BrainStores& stores, const BrainErasure& erasure) {
  for (const ErasureStep& step : erasure.steps) {
    while (!take_step(stores, step)) {
    }
  }
  if (erasure.deleted_task) {
    journal::delete_task(stores.database, *erasure.deleted_task);
  }
  observability::EventTable(stores.database).drop_messages();
}

void purge_keywords(brain::Database& database) {
  memory::begin_keyword_purge(database);
  while (memory::continue_keyword_purge(database)) {
  }
}

}  // namespace

std::set<fs::path> copies_of(const fs::path& brain) {
  std::set<fs::path> copies;
  std::error_code ignored;
  // If the brain is a link, a migration puts its copy beside the link, and a restore beside the file.
  for (const fs::path& file : {fs::absolute(brain), fs::canonical(brain, ignored)}) {
    for (const auto& entry : fs::directory_iterator(fs::canonical(file.parent_path(), ignored), ignored)) {
      if (is_copy_name(entry.path().filename().native(), file.filename()) && entry.is_regular_file(ignored) &&
          !fs::equivalent(entry.path(), brain, ignored)) {
        copies.insert(entry.path());
      }
    }
  }
  return copies;
}

CopyChanges erase_in_copy(const fs::path& copy, const PlanErasure& plan, bool is_dry_run, const Clock& clock,
                          const security::Redactor& redactor) try {
  brain::Database database(copy, brain::Database::Access::read_write);
  database.execute_script(
      "PRAGMA busy_timeout = 5000; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA temp_store = "
      "MEMORY");
  CopyChanges result{.file_name = copy.filename()};
  brain::Transaction transaction(database, brain::Durability::synced);
  upgrade_if_unreleased(database);
  CopyStores owner(database, clock, redactor);
  const BrainStores stores = owner.stores();
  const bool had_work = finish_work_in_copy(stores);
  const BrainErasure erasure =
      plan({database, [&](const std::string& task_id) { return stores.notes.versions(task_id); }}).value();
  result.changes = erasure.changes;
  if (!is_dry_run && (had_work || !result.changes.empty())) {
    carry_out_in_copy(stores, erasure);
    purge_keywords(database);
    transaction.commit();
    if (database.query_integer("PRAGMA wal_checkpoint(TRUNCATE)") != 0) {
      result.error = "another program is reading it, so its log still has the erased text";
    } else {
      brain::wipe_residue(database, brain::pages_with_residue(database));
    }
  }
  return result;
} catch (const std::exception& failure) {
  // A damaged brain can fail in any way, and must not keep the live one from forgetting.
  return {.file_name = copy.filename(), .error = failure.what()};
}

}  // namespace engine::recall
