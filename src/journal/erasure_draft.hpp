#pragma once

// Works out how an erasure changes the journal's rows. It only reads, so a worker can do that for any number
// of tasks. Each edit is then made by itself, while turns go on writing. Both also run on the copies that
// earlier releases left.

#include <boost/describe/class.hpp>

#include "journal/erasure.hpp"

namespace engine::journal {

struct MessageEdit {
  std::int64_t key = 0;
  std::string content;
  /// Absent if it stays as it is.
  std::optional<std::string> view;
  /// How many blocks the message had. Context that a turn has added since then stays.
  std::size_t blocks_read = 0;
};
BOOST_DESCRIBE_STRUCT(MessageEdit, (), (key, content, view, blocks_read))

struct CommitEdit {
  std::int64_t last_id = 0;
  std::string body;
};
BOOST_DESCRIBE_STRUCT(CommitEdit, (), (last_id, body))

struct RecordEdit {
  std::int64_t key = 0;
  /// A later turn may use the key again.
  std::int64_t turn = 0;
  std::string body;
};
BOOST_DESCRIBE_STRUCT(RecordEdit, (), (key, turn, body))

struct TitleEdit {
  std::int64_t task = 0;
  /// A title that the task has been given since then stays.
  std::string before;
  std::string after;
};
BOOST_DESCRIBE_STRUCT(TitleEdit, (), (task, before, after))

/// Media that none of the task's messages has any more, unless one after `last_message` does.
struct UnusedMedia {
  std::int64_t task = 0;
  std::string digest;
  std::int64_t last_message = 0;
};
BOOST_DESCRIBE_STRUCT(UnusedMedia, (), (task, digest, last_message))

void make_edit(brain::Database& database, const MessageEdit& edit);
void make_edit(brain::Database& database, const CommitEdit& edit);
void make_edit(brain::Database& database, const RecordEdit& edit);
void make_edit(brain::Database& database, const TitleEdit& edit);
/// Makes a part of the edit. Returns whether it is done.
[[nodiscard]] bool make_edit(brain::Database& database, const UnusedMedia& edit);

/// The journal as it will be after the edits so far.
class ErasureDraft {
 public:
  explicit ErasureDraft(brain::Database& database);

  [[nodiscard]] brain::Database& database() const { return database_; }

  [[nodiscard]] MessageBody body_of(std::int64_t message) const;
  void edit_message(std::int64_t task, std::int64_t message, const MessageBody& before,
                    const MessageBody& after);
  /// Lets `edit` change the title that the task was given, and returns whether it did.
  bool edit_title(std::int64_t task, const std::function<std::string(std::string_view)>& edit);
  /// Lets `edit` change each record of the task's open turn.
  void edit_records(std::int64_t task, const std::function<void(json::object&)>& edit);
  /// Lets `edit` change all the events of a task, which it gets in order. They keep their ids, so followers
  /// go on undisturbed. Returns the ids of those that changed.
  std::set<std::int64_t> edit_events(std::int64_t task, std::string_view task_id,
                                     const std::function<void(const std::vector<Envelope*>&)>& edit);

  [[nodiscard]] std::vector<std::vector<Envelope>> commits_of(std::int64_t task) const;
  [[nodiscard]] std::vector<UnusedMedia> unused_media(std::int64_t task) const;

  // The edits, each by its row.
  std::map<std::int64_t, MessageEdit> messages;
  std::map<std::int64_t, CommitEdit> commits;
  std::map<std::int64_t, RecordEdit> records;
  std::map<std::int64_t, TitleEdit> titles;
  std::set<std::int64_t> tasks_with_edited_messages;

 private:
  brain::Database& database_;
  /// A copy in format 10 has its events as frames, and no titles.
  bool has_frames_;
  bool has_titles_;
};

}  // namespace engine::journal
