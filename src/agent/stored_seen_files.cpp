#include "agent/stored_seen_files.hpp"

#include "base/bytes.hpp"

namespace engine::agent {
namespace {

/// Walks from the leaf towards the root, and stops at the first message that has a version of the file. It
/// does not start for a file that nobody has seen. Reads count once the walk has passed the newest reply.
constexpr std::string_view newest_version = R"(
  WITH RECURSIVE walk (next, reads_count, version) AS (
    SELECT ?1, 0, NULL WHERE EXISTS (SELECT 1 FROM seen_files WHERE path_digest IN (?2, ?3))
    UNION ALL
    SELECT parent, reads_count OR role = 'assistant', coalesce(
      (SELECT version FROM seen_files WHERE reads_count AND path_digest = ?3 AND message_id = messages.id),
      (SELECT version FROM seen_files WHERE path_digest = ?2 AND message_id = messages.id))
    FROM walk JOIN messages ON messages.key = walk.next WHERE walk.version IS NULL)
  SELECT version FROM walk WHERE version IS NOT NULL)";

/// A read is stored under a digest of its own, so that it does not replace a write of the same reply.
std::string read_digest(const fs::path& path) {
  return sha256("read:" + path.native());
}

}  // namespace

std::string StoredSeenFiles::version_of(const fs::path& path) {
  const std::string digest = sha256(path.native());
  const std::string of_read = read_digest(path);
  for (const Turn* turn = &turn_; turn != nullptr; turn = turn->parent) {
    brain::Rows row = turn->journal.brain.database().query(
        newest_version, {turn->log->task().leaf, brain::Blob{digest}, brain::Blob{of_read}});
    if (row.next()) {
      return row.text(0);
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
