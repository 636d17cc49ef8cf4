#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "memory/item_record.hpp"
#include "memory/knowledge.hpp"

namespace engine::memory {

/// An item that was set aside or brought back.
struct AffectedItem {
  std::string id;
  ItemKind kind;
  std::string text;
};

struct Erasure {
  /// As they were before, oldest first.
  std::vector<ItemRecord> erased;
  /// The ids of the items that stay, but lost a source, an alias, a relationship or their successor.
  std::set<std::string> changed;
  /// The ids of those among them that are people with an alias or a relationship less.
  std::set<std::string> changed_people;
};

/// What becomes of the items of a task that is deleted.
struct TaskItems {
  /// By item id, the task that it belongs to from now on.
  std::map<std::string, std::string> passed;
  /// What no other task holds, to be erased.
  std::set<std::string> item_ids;
  std::set<std::string> message_ids;
};

/// Follows provenance within memory. An episode goes with any of its messages, since it holds their words. A
/// fact, person, alias, relationship or soul change goes with the last of its messages. Nothing can be
/// learned from such a message again.
///
/// Erased text is out of reach at once, and out of the file after `Memory::scrub`.
class Forgetting {
 public:
  Forgetting(ItemLedger& ledger, Knowledge& knowledge) : ledger_(ledger), knowledge_(knowledge) {}

  /// Erases these items, and those that cannot stand without them or without these messages.
  Erasure erase(const std::set<std::string>& item_ids, const std::set<std::string>& message_ids = {});
  /// Replaces an item's text with what is left after a cut. It keeps its id and its place.
  void rewrite(ItemKey key, std::string_view text);
  void rewrite_quotation(ItemKey key, std::string_view message_id, std::string_view quotation);
  /// `heirs` gives, for each message of the task that a fork holds too, that fork's id. What rests on those
  /// messages passes to the fork.
  TaskItems release_task(std::string_view task_id, const std::map<std::string, std::string>& heirs);

  /// Hides what forgetting these messages would erase, and reopens the facts that it replaced. Returns what
  /// it hid.
  std::vector<AffectedItem> set_aside(const std::vector<std::string>& message_ids);
  /// Undoes `set_aside`, and returns what is visible again.
  std::vector<AffectedItem> bring_back(const std::vector<std::string>& message_ids);

  /// Whether the message is forgotten or set aside.
  [[nodiscard]] bool is_withdrawn(std::string_view message_id) const;

 private:
  std::vector<AffectedItem> update_visibility(const std::vector<std::string>& message_ids);

  ItemLedger& ledger_;
  Knowledge& knowledge_;
};

}  // namespace engine::memory
