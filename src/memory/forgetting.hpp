#pragma once

#include <set>
#include <string>
#include <vector>

#include "memory/erasure_draft.hpp"
#include "memory/knowledge.hpp"

namespace engine::memory {

/// An item that was set aside or brought back.
struct AffectedItem {
  std::string id;
  ItemKind kind;
  std::string text;
};

/// Erases items and sets them aside, following their provenance within memory. Nothing can be learned again
/// from a message that is forgotten.
///
/// Erased text is out of reach at once, and out of the file after `Memory::scrub`.
class Forgetting {
 public:
  Forgetting(ItemLedger& ledger, Knowledge& knowledge) : ledger_(ledger), knowledge_(knowledge) {}

  /// Erases what `ErasureDraft::erase` finds, in one transaction. It suits a few items.
  Erasure erase(const std::set<std::string>& item_ids, const std::set<std::string>& message_ids = {});
  // These are the steps of `erase`. Finish each kind before the next.
  void mark_forgotten(std::string_view message_id);
  void erase_item(ItemKey key);
  void drop_links_to(const std::string& message_id);

  /// Replaces an item's text with what is left after a cut. It keeps its id and its place.
  void rewrite(ItemKey key, std::string_view text);
  void rewrite_quotation(ItemKey key, std::string_view message_id, std::string_view quotation);
  void pass_on(const Passing& passing);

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
