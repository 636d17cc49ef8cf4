#include "journal/media_store.hpp"

#include "base/ids.hpp"
#include "journal/hidden_tasks.hpp"

namespace engine::journal {
namespace {

constexpr std::size_t media_part_bytes = 512 * 1024;
constexpr std::size_t media_digest_bytes = 64;

void set_media_digest(MediaBlock& media) {
  if (media.base64 && media.digest.empty()) {
    media.digest = to_hex(sha256(*media.base64));
  }
}

/// The positions of the parts that are not stored. An upload or a deletion may have been interrupted.
std::vector<std::size_t> missing_parts(brain::Database& database, const MediaBlock& media) {
  std::vector<std::size_t> missing;
  if (database.query_integer("SELECT base64 != '' FROM media WHERE digest = ?", {media.digest}) == 1) {
    return missing;
  }
  for (std::size_t position = 0; position * media_part_bytes < media.base64->size(); ++position) {
    if (!database
             .query("SELECT 1 FROM media_parts WHERE digest = ? AND position = ?", {media.digest, position})
             .next()) {
      missing.push_back(position);
    }
  }
  return missing;
}

void add_media_use(brain::Database& database, std::int64_t task, const MediaBlock& media) {
  database.execute("INSERT OR IGNORE INTO media VALUES (?, '')", {media.digest});
  database.execute("INSERT OR IGNORE INTO media_uses VALUES (?, ?)", {task, media.digest});
}

void add_media_part(brain::Database& database, const MediaBlock& media, std::size_t position) {
  const std::string_view part =
      std::string_view(*media.base64).substr(position * media_part_bytes, media_part_bytes);
  database.execute("INSERT OR IGNORE INTO media_parts VALUES (?, ?, ?)", {media.digest, position, part});
}

/// False if there are none.
bool append_media_bytes(std::string& bytes, brain::Database& database, std::string_view digest) {
  // While this query is open, the next one sees the same state of the brain.
  brain::Rows whole = database.query("SELECT base64 FROM media WHERE digest = ?", {digest});
  if (!whole.next()) {
    return false;
  }
  bytes += whole.view(0);
  for (brain::Rows parts =
           database.query("SELECT base64 FROM media_parts WHERE digest = ? ORDER BY position", {digest});
       parts.next();) {
    bytes += parts.view(0);
  }
  return true;
}

}  // namespace

void add_media(brain::Database& database, std::int64_t task, MediaBlock& media) {
  if (!media.base64) {
    return;
  }
  set_media_digest(media);
  add_media_use(database, task, media);
  for (const std::size_t position : missing_parts(database, media)) {
    add_media_part(database, media, position);
  }
}

std::shared_ptr<const std::string> read_media(brain::Database& database, std::string_view digest) {
  const auto bytes = std::make_shared<std::string>();
  return append_media_bytes(*bytes, database, digest) ? bytes : nullptr;
}

bool is_large_media(std::span<const MediaBlock> media) {
  std::size_t bytes = 0;
  for (const MediaBlock& piece : media) {
    bytes += piece.base64 ? piece.base64->size() : 0;
  }
  return bytes > media_part_bytes;
}

Async<> add_media_ahead(brain::Brain& brain, std::int64_t task, std::span<MediaBlock> media) {
  brain::Database& database = brain.database();
  co_await off_loop([media] { std::ranges::for_each(media, set_media_digest); });
  for (const MediaBlock& piece : media) {
    if (!piece.base64) {
      continue;
    }
    const std::vector<std::size_t> missing = missing_parts(database, piece);
    // An erasure between two slices may drop the piece, since no message has it yet.
    co_await write_in_slices(brain, missing, [&](std::size_t position) {
      add_media_use(database, task, piece);
      add_media_part(database, piece, position);
    });
    add_media_use(database, task, piece);
    co_await yield_to_loop();
  }
}

DeferredMedia::DeferredMedia(brain::Brain& brain) : brain_(&brain), marker_(new_id("media")) {}

std::string DeferredMedia::placeholder_for(std::string_view digest) const {
  return marker_ + std::string(digest);
}

Async<std::string> DeferredMedia::take_filled(std::string_view& text) const {
  std::string filled;
  const auto take_up_to_placeholder = [&] {
    filled = text.substr(0, text.find(marker_));
    text.remove_prefix(filled.size());
  };
  co_await off_loop(text.size(), take_up_to_placeholder);
  if (text.empty()) {
    co_return filled;
  }
  const std::string_view digest = text.substr(marker_.size(), media_digest_bytes);
  text.remove_prefix(marker_.size() + digest.size());
  if (!co_await brain_->read(
          [&](brain::Database& reader) { return append_media_bytes(filled, reader, digest); })) {
    throw brain::StorageError("an attachment was erased while it was being sent");
  }
  co_return filled;
}

}  // namespace engine::journal
