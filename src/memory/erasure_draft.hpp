#pragma once

// Works out what an erasure takes from memory. It only reads, so a worker can do that for any number of
// items. `Forgetting` then makes the changes.

#include <map>
#include <set>
#include <string>
#include <vector>

#include <boost/describe/class.hpp>

#include "memory/item_record.hpp"

namespace engine::memory {

struct Erasure {
  /// As they were before, oldest first.
  std::vector<ItemRecord> erased;
  /// The ids of the items that stay, but lost a source, an alias, a relationship or their successor.
  std::set<std::string> changed;
  /// The ids of those among them that are people with an alias or a relationship less.
  std::set<std::string> changed_people;
};

/// Memory as it will be after the calls so far. An episode goes with any of its messages, since it holds
/// their words. A fact, person, alias, relationship or soul change goes with the last of its messages.
class ErasureDraft {
 public:
  explicit ErasureDraft(brain::Database& database) : database_(database) {}

  /// Takes these items, and those that cannot stand without them or without these messages.
  Erasure erase(const std::set<std::string>& item_ids, const std::set<std::string>& message_ids);
  void rewrite(ItemKey key, std::string text);
  void rewrite_quotation(ItemKey key, std::string_view message_id, std::string quotation);

  /// The records last as long as the draft, and show its later changes.
  std::vector<const ItemRecord*> items_linked_to(const std::string& message_id);

 private:
  ItemRecord& record_of(ItemKey key);
  std::set<ItemKey> items_to_erase(const std::set<std::string>& item_ids,
                                   const std::set<std::string>& message_ids);

  brain::Database& database_;
  std::map<ItemKey, ItemRecord> records_;
  std::set<ItemKey> erased_;
  std::set<std::string> erased_ids_;
};

/// A link from an item to a task that is deleted, which a fork takes over.
struct Passing {
  ItemKey key = 0;
  /// The source that passes. Empty for an episode, which passes whole.
  std::string message_id;
  std::string task_id;
  std::string heir;
};
BOOST_DESCRIBE_STRUCT(Passing, (), (key, message_id, task_id, heir))

/// What becomes of the items of a task that is deleted.
struct TaskItems {
  std::vector<Passing> passings;
  /// By item id, the task that it belongs to from now on.
  std::map<std::string, std::string> passed;
  /// What no other task holds, to be erased.
  std::set<std::string> item_ids;
  std::set<std::string> message_ids;
};

/// `heirs` gives, for each message of the task that a fork holds too, that fork's id. What rests on those
/// messages passes to the fork.
TaskItems items_of_task(brain::Database& database, const std::string& task_id,
                        const std::map<std::string, std::string>& heirs);

}  // namespace engine::memory
