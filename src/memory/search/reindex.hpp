#pragma once

#include <optional>
#include <stop_token>

#include "base/async.hpp"
#include "brain/brain.hpp"
#include "memory/item.hpp"
#include "memory/scrub.hpp"
#include "memory/search/terms.hpp"

namespace engine::memory {

/// What an item's keywords are made from.
struct IndexedText {
  Store store;
  /// With its heading.
  std::string text;
  std::string speaker;
  std::optional<Time> said_at;
};

/// Nothing if the item is of a kind that is not searched.
std::optional<IndexedText> read_indexed_text(brain::Database& database, ItemKey key);

/// Files the items of an older release under today's terms, the newest first. Each keeps its old terms until
/// one transaction replaces them, so search and forgetting work as ever. The next start goes on where `stop`
/// or a crash ended it.
Async<> reindex_keywords(brain::Brain& brain, Scrubber& scrubber, std::stop_token stop);

}  // namespace engine::memory
