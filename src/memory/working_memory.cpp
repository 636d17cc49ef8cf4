#include "memory/working_memory.hpp"

#include <algorithm>
#include <map>

#include "brain/transaction.hpp"

namespace engine::memory {
namespace {

class StoredWorkingMemory : public WorkingMemory {
 public:
  StoredWorkingMemory(brain::Database& database, const Clock& clock)
      : WorkingMemory(database), clock_(clock) {}

  void write(std::string_view task_id, Note note) override {
    brain::Transaction transaction(database());
    database().execute("DELETE FROM memory_notes WHERE expires_at <= ?", {clock_.now()});
    database().execute("INSERT OR REPLACE INTO memory_notes VALUES (NULL, ?, ?, ?, ?, ?)",
                       {task_id, note.key, note.message_id, note.expires_at, note.value});
    transaction.commit();
  }

  [[nodiscard]] std::vector<Note> versions(std::string_view task_id) const override {
    brain::Rows rows = database().query(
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
    database().execute("DELETE FROM memory_notes WHERE task_id = ?", {task_id});
  }

 private:
  const Clock& clock_;
};

class VolatileWorkingMemory : public WorkingMemory {
 public:
  VolatileWorkingMemory(brain::Database& database, const Clock& clock)
      : WorkingMemory(database), clock_(clock) {}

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
  const Clock& clock_;
  /// By task, in the order of writing.
  std::multimap<std::string, Note, std::less<>> notes_;
};

}  // namespace

std::vector<Note> WorkingMemory::notes(std::string_view task_id) const {
  std::vector<Note> all = versions(task_id);
  std::ranges::reverse(all);
  std::map<std::string, Note> newest;
  for (const Note& note : all) {
    if (!newest.contains(note.key) &&
        !database_.query("SELECT 1 FROM memory_tombstones WHERE message_id = ?", {note.message_id}).next()) {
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
