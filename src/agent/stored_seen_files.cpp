#include "agent/stored_seen_files.hpp"

#include "base/bytes.hpp"

namespace engine {
namespace {

/// Walks from the leaf towards the root, and stops at the first message that has a version of the file. It
/// does not start for a file that nobody has seen.
constexpr std::string_view newest_version = R"(
  WITH RECURSIVE walk (next, version) AS (
    SELECT ?1, NULL WHERE EXISTS (SELECT 1 FROM seen_files WHERE path_digest = ?2)
    UNION ALL
    SELECT parent, (SELECT version FROM seen_files WHERE path_digest = ?2 AND message_id = messages.id)
    FROM walk JOIN messages ON messages.key = walk.next WHERE walk.version IS NULL)
  SELECT version FROM walk WHERE version IS NOT NULL)";

}  // namespace

std::string StoredSeenFiles::version_of(const fs::path& path) {
  const std::string digest = sha256(path.native());
  for (const Turn* turn = &turn_; turn != nullptr; turn = turn->parent) {
    Rows row =
        turn->services.journal.brain.database().query(newest_version, {turn->log->task().leaf, Blob{digest}});
    if (row.next()) {
      return row.text(0);
    }
  }
  return "";
}

void StoredSeenFiles::record(const fs::path& path, const std::string& version) {
  turn_.services.journal.brain.database().execute(
      "INSERT OR REPLACE INTO seen_files SELECT ?, id, ? FROM messages WHERE key = ?",
      {Blob{sha256(path.native())}, version, turn_.log->task().leaf});
}

}  // namespace engine
