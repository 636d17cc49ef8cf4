#pragma once

#include <optional>
#include <string>
#include <vector>

#include "memory/ledger.hpp"

namespace engine::memory {

/// Something that was said, word for word, or a summary of several messages.
struct Episode {
  /// Given by the store.
  std::string id;
  std::string content;
  /// Absent means now. Always present in what is read back.
  std::optional<Time> occurred_at;
  std::string task_id;
  std::string speaker;
  /// What wrote it, such as "conversation", "learning" or "api".
  std::string source;
  bool is_summary = false;
  Provenance provenance;
  /// Given by the store: when a fact learned from the same messages was replaced by a later value.
  std::optional<Time> replaced_at;
  /// When the owner corrected something that it says. That counts as a replacement too.
  std::optional<Time> outdated_at;
};

class Episodes {
 public:
  explicit Episodes(ItemLedger& ledger) : ledger_(ledger) {}

  /// Returns its id. Add a task's messages in order: each is also found through its neighbours. Adding the
  /// same content from the same first message again returns the first one's id. Fails if the content is blank
  /// or too long, and with `conflict` if a message is forgotten or set aside.
  Result<std::string> add(Episode episode);

  /// Gives the episode of that id this content, speaker and time.
  Result<> correct(Episode episode);
  void mark_outdated(std::string_view id);

  [[nodiscard]] std::optional<Episode> find(std::string_view id) const;
  /// The episode that holds this message word for word.
  [[nodiscard]] std::optional<Episode> said_in(std::string_view message_id) const;
  /// In the order they were added.
  [[nodiscard]] std::vector<Episode> of_task(std::string_view task_id) const;

  /// Adds it under the id that it has, without looking for a duplicate or a tombstone.
  Result<> insert(Episode episode, StageKey stage);

 private:
  Result<> clean(Episode& episode) const;
  void write(const Episode& episode, StageKey stage);
  [[nodiscard]] std::optional<std::string> duplicate_of(const Episode& episode) const;

  ItemLedger& ledger_;
};

/// Nothing if there is no such episode, or it is not visible.
std::optional<Episode> read_episode(brain::Database& database, ItemKey key);
/// As `Episodes::said_in`, on any connection.
std::optional<Episode> read_episode_of(brain::Database& database, std::string_view message_id);

}  // namespace engine::memory
