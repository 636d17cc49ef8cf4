#pragma once

// The bytes of media. They are stored once however often they are used, and in parts, so that a large file
// can be written over several commits.

#include <memory>
#include <span>

#include "journal/journal.hpp"

namespace engine::journal {

/// Gives a block with bytes its digest, and writes all that the brain lacks of it.
void add_media(brain::Database& database, std::int64_t task, MediaBlock& media);
/// Null if there are none.
std::shared_ptr<const std::string> read_media(brain::Database& database, std::string_view digest);

/// Whether writing these in the commit of their message would hold the event loop.
bool is_large_media(std::span<const MediaBlock> media);
/// Does the work of `add_media` in slices, ahead of that commit.
Async<> add_media_ahead(brain::Brain& brain, std::int64_t task, std::span<MediaBlock> media);

/// Keeps the media of a long conversation out of memory while it is published. The text has a placeholder for
/// each piece, which is filled in only as the text is sent.
class DeferredMedia {
 public:
  explicit DeferredMedia(brain::Brain& brain);

  /// What to publish in place of the bytes. Nobody can guess it, so no user's text passes for one.
  [[nodiscard]] std::string placeholder_for(std::string_view digest) const;
  /// Takes the start of `text` up to and including the next placeholder, and returns it filled in. Throws if
  /// that piece has been erased meanwhile.
  Async<std::string> take_filled(std::string_view& text) const;

 private:
  brain::Brain* brain_;
  std::string marker_;
};

}  // namespace engine::journal
