#include "agent/stored_seen_files.hpp"

#include <algorithm>

#include "base/bytes.hpp"
#include "journal/branches.hpp"

namespace engine::agent {
namespace {

/// Walks from the leaf towards the root, and stops at the first message that has a version of the file. It
/// does not start for a file that nobody has seen. Reads count once the walk has passed the newest reply. It
/// gives up 200 messages after that, and `next` then says where.
constexpr std::string_view recent_version = R"(
  WITH RECURSIVE walk (next, reads_count, steps, version) AS (
    SELECT ?1, 0, 0, NULL WHERE EXISTS (SELECT 1 FROM seen_files WHERE path_digest IN (?2, ?3))
    UNION ALL
    SELECT parent, reads_count OR role = 'assistant', steps + reads_count, coalesce(
      (SELECT version FROM seen_files WHERE reads_count AND path_digest = ?3 AND message_id = messages.id),
      (SELECT version FROM seen_files WHERE path_digest = ?2 AND message_id = messages.id))
    FROM walk JOIN messages ON messages.key = walk.next WHERE walk.version IS NULL AND steps < 200)
  SELECT version, next FROM walk WHERE version IS NOT NULL OR (steps = 200 AND next IS NOT NULL))";

/// The versions that a task has on any branch, newest first.
constexpr std::string_view all_versions = R"(
  SELECT messages.key, version FROM seen_files CROSS JOIN messages ON id = message_id
  WHERE path_digest IN (?2, ?3) AND task = ?1 ORDER BY 1 DESC, path_digest = ?3 DESC)";

/// A read is stored under a digest of its own, so that it does not replace a write of the same reply.
std::string read_digest(const fs::path& path) {
  return sha256("read:" + path.native());
}

}  // namespace

std::string StoredSeenFiles::version_of(const fs::path& path) {
  const std::string digest = sha256(path.native());
  const std::string of_read = read_digest(path);
  for (const Turn* turn = &turn_; turn != nullptr; turn = turn->parent) {
    brain::Database& database = turn->journal.brain.database();
    const journal::Task& task = turn->log->task();
    brain::Rows recent =
        database.query(recent_version, {task.leaf, brain::Blob{digest}, brain::Blob{of_read}});
    if (!recent.next()) {
      continue;
    }
    if (!recent.is_null(0)) {
      return recent.text(0);
    }
    for (brain::Rows older =
             database.query(all_versions, {task.key, brain::Blob{digest}, brain::Blob{of_read}});
         older.next();) {
      std::vector<std::int64_t>& ancestors = older_paths_[recent.integer(1)];
      if (ancestors.empty()) {
        ancestors = journal::keys_up_to(database, task.key, recent.integer(1));
      }
      if (std::ranges::binary_search(ancestors, older.integer(0))) {
        return older.text(1);
      }
    }
  }
  return "";
}

void StoredSeenFiles::record(const fs::path& path, const std::string& version) {
  turn_.journal.brain.database().execute(
      "DELETE FROM seen_files WHERE path_digest = ? AND message_id = (SELECT id FROM messages WHERE key = ?)",
      {brain::Blob{read_digest(path)}, turn_.log->task().leaf});
  store(sha256(path.native()), version);
}

void StoredSeenFiles::record_read(const fs::path& path, const std::string& version) {
  store(read_digest(path), version);
}

void StoredSeenFiles::store(const std::string& digest, const std::string& version) {
  turn_.journal.brain.database().execute(
      "INSERT OR REPLACE INTO seen_files SELECT ?, id, ? FROM messages WHERE key = ?",
      {brain::Blob{digest}, version, turn_.log->task().leaf});
}

}  // namespace engine::agent
