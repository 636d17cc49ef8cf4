#include "memory/working_memory.hpp"

#include <map>
#include <ranges>

#include "brain/transaction.hpp"
#include "memory/ledger.hpp"

namespace engine::memory {
namespace {

class StoredWorkingMemory : public WorkingMemory {
 public:
  using WorkingMemory::WorkingMemory;

  void write(std::string_view task_id, Note note) override {
    brain::Transaction transaction(database_);
    database_.execute("DELETE FROM memory_notes WHERE expires_at <= ?", {clock_.now()});
    database_.execute("INSERT OR REPLACE INTO memory_notes VALUES (NULL, ?, ?, ?, ?, ?)",
                      {task_id, note.key, note.message_id, note.expires_at, note.value});
    transaction.commit();
  }

  [[nodiscard]] std::vector<Note> versions(std::string_view task_id) const override {
    brain::Rows rows = database_.query(
        "SELECT name, value, message_id, expires_at FROM memory_notes WHERE task_id = ? AND expires_at > ? "
        "ORDER BY key",
        {task_id, clock_.now()});
    std::vector<Note> found;
    while (rows.next()) {
      found.push_back({rows.text(0), rows.text(1), rows.text(2), rows.time(3)});
    }
    return found;
  }

  void erase_task(std::string_view task_id) override {
    database_.execute("DELETE FROM memory_notes WHERE task_id = ?", {task_id});
  }
};

class VolatileWorkingMemory : public WorkingMemory {
 public:
  using WorkingMemory::WorkingMemory;

  void write(std::string_view task_id, Note note) override {
    std::erase_if(notes_, [&, now = clock_.now()](const auto& entry) {
      const auto& [task, old] = entry;
      return old.expires_at <= now ||
             (task == task_id && old.key == note.key && old.message_id == note.message_id);
    });
    notes_.emplace(task_id, std::move(note));
  }

  [[nodiscard]] std::vector<Note> versions(std::string_view task_id) const override {
    std::vector<Note> found;
    for (auto [entry, end] = notes_.equal_range(task_id); entry != end; ++entry) {
      if (entry->second.expires_at > clock_.now()) {
        found.push_back(entry->second);
      }
    }
    return found;
  }

  void erase_task(std::string_view task_id) override { notes_.erase(std::string(task_id)); }

 private:
  /// By task, in the order of writing.
  std::multimap<std::string, Note, std::less<>> notes_;
};

}  // namespace

std::vector<Note> WorkingMemory::newest_of(const std::vector<Note>& candidates) const {
  std::map<std::string, Note> newest;
  for (const Note& note : std::views::reverse(candidates)) {
    if (!newest.contains(note.key) && !has_tombstone(database_, note.message_id)) {
      newest.emplace(note.key, note);
    }
  }
  std::vector<Note> standing;
  for (auto& [key, note] : newest) {
    if (!note.value.empty()) {
      standing.push_back(std::move(note));
    }
  }
  return standing;
}

std::unique_ptr<WorkingMemory> make_stored_working_memory(brain::Database& database, const Clock& clock) {
  return std::make_unique<StoredWorkingMemory>(database, clock);
}

std::unique_ptr<WorkingMemory> make_volatile_working_memory(brain::Database& database, const Clock& clock) {
  return std::make_unique<VolatileWorkingMemory>(database, clock);
}

}  // namespace engine::memory
