#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <boost/describe/class.hpp>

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
BOOST_DESCRIBE_STRUCT(Note, (), (key, value, message_id, expires_at))

/// Notes by task and key. A note has a version for each message, so that setting messages aside brings back
/// what it said before them. An expired version is never returned, and is dropped by a later write.
class WorkingMemory {
 public:
  /// Volatile notes never reach the disk, and are lost when the Engine stops.
  WorkingMemory(brain::Database& database, const Clock& clock, bool is_volatile = false);

  /// The task's current notes, in the order of their keys.
  [[nodiscard]] std::vector<Note> notes(std::string_view task_id) const {
    return newest_of(versions(task_id));
  }
  /// For each key, the last of these versions whose message is neither forgotten nor set aside. Erased notes
  /// are left out.
  [[nodiscard]] std::vector<Note> newest_of(const std::vector<Note>& candidates) const;

  /// Replaces the version with the same key and message.
  void write(std::string_view task_id, const Note& note);
  /// Oldest first.
  [[nodiscard]] std::vector<Note> versions(std::string_view task_id) const;

  /// Changes or deletes a version in its place, unless it has been overwritten since it was read.
  void replace(std::string_view task_id, const Note& before, const std::optional<Note>& after);
  /// Deletes a few of the task's notes. Returns false once none was left.
  bool erase_some(std::string_view task_id);

  [[nodiscard]] bool is_volatile() const { return is_volatile_; }
  /// The tasks that have notes.
  [[nodiscard]] std::vector<std::string> task_ids() const;

  /// When the first of the notes on the disk expires.
  [[nodiscard]] std::optional<Time> first_expiry() const;
  /// Drops the oldest few of those that have, so that one call stays short. Returns false if there was none.
  bool drop_expired();

 private:
  brain::Database& database_;
  const Clock& clock_;
  bool is_volatile_;
};

}  // namespace engine::memory
