#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "brain/database.hpp"

namespace engine::memory {

/// A note that the agent keeps for itself during one task.
struct Note {
  std::string key;
  /// Empty if the note is erased.
  std::string value;
  /// The message that it was written for. Forgetting that message erases the note.
  std::string message_id;
  Time expires_at;

  bool operator==(const Note&) const = default;
};

/// Notes by task and key. A note has a version for each message, so that setting messages aside brings back
/// what it said before them. An expired version is never returned, and is dropped by a later write.
class WorkingMemory {
 public:
  WorkingMemory(brain::Database& database, const Clock& clock) : database_(database), clock_(clock) {}
  virtual ~WorkingMemory() = default;

  /// The task's current notes, in the order of their keys.
  [[nodiscard]] std::vector<Note> notes(std::string_view task_id) const {
    return newest_of(versions(task_id));
  }
  /// For each key, the last of these versions whose message is neither forgotten nor set aside. Erased notes
  /// are left out.
  [[nodiscard]] std::vector<Note> newest_of(const std::vector<Note>& candidates) const;

  /// Replaces the version with the same key and message.
  virtual void write(std::string_view task_id, Note note) = 0;
  /// Oldest first.
  [[nodiscard]] virtual std::vector<Note> versions(std::string_view task_id) const = 0;

  virtual void erase_task(std::string_view task_id) = 0;

 protected:
  brain::Database& database_;
  const Clock& clock_;
};

std::unique_ptr<WorkingMemory> make_stored_working_memory(brain::Database& database, const Clock& clock);
/// Lost when the Engine stops, and not part of any transaction.
std::unique_ptr<WorkingMemory> make_volatile_working_memory(brain::Database& database, const Clock& clock);

}  // namespace engine::memory
