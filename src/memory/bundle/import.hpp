#pragma once

#include <map>
#include <set>
#include <string>

#include "base/fields.hpp"
#include "memory/bundle/section.hpp"
#include "memory/bundle/splitter.hpp"
#include "memory/episodes.hpp"
#include "memory/knowledge.hpp"
#include "memory/people.hpp"
#include "memory/soul.hpp"

namespace engine::memory {

struct ImportReport {
  std::size_t episodes = 0;
  std::size_t knowledge = 0;
  std::size_t people = 0;
  std::size_t relationships = 0;
  std::size_t soul_changes = 0;
  /// By the name of their section.
  std::map<std::string, std::size_t> others;
  /// Items that were there already.
  std::size_t skipped = 0;
  /// Lists that this release does not know.
  std::set<std::string> ignored;
};

json::object to_json(const ImportReport& report);

/// Makes each change in the soul's history a piece of its own, ahead of the soul, so that no piece takes long
/// to add. `BundleImporter` needs its pieces in this form.
std::vector<BundlePiece> with_soul_split(std::vector<BundlePiece> pieces);

/// Stages the pieces of one bundle. What the brain already has stays as it is: an item with the same id, a
/// fact with the same value, a person of the same name. An item without an id gets one made from its content.
class BundleImporter {
 public:
  BundleImporter(ItemLedger& ledger, Episodes& episodes, Knowledge& knowledge, People& people,
                 SoulStore& soul, BundleSections sections)
      : ledger_(ledger),
        episodes_(episodes),
        knowledge_(knowledge),
        people_(people),
        soul_(soul),
        sections_(std::move(sections)) {}

  Result<> add(const BundlePiece& piece, StageKey stage);
  /// Call it inside the transaction that makes the stage visible, and `settle_import` after that.
  Result<> finish();

  [[nodiscard]] const ImportReport& report() const { return report_; }

 private:
  Result<> add_member(const std::string& member, const json::value& value);
  Result<> add_element(const std::string& member, const json::value& value);
  Result<> add_episode(const json::value& value);
  Result<> add_fact(const json::value& value);
  Result<> add_person(const json::value& value);
  Result<> add_relationship(const json::value& value);
  Result<> add_soul(const json::value& value);
  Result<> add_soul_change(const json::value& value);
  Result<ItemKey> add_name(Alias name, std::optional<ItemKey> person);
  /// Whether the brain has an item with this id. If so, it is counted as skipped.
  bool is_known(const std::string& id);
  [[nodiscard]] BundleSection* section_named(std::string_view name) const;
  void merge_with_later_people();
  Result<> finish_sections();
  Result<> finish_soul();

  ItemLedger& ledger_;
  Episodes& episodes_;
  Knowledge& knowledge_;
  People& people_;
  SoulStore& soul_;
  BundleSections sections_;
  std::map<BundleSection*, json::array> section_items_;
  StageKey stage_ = StageKey::none;
  bool has_format_ = false;
  bool has_soul_history_ = false;
  std::optional<json::object> given_soul_;
  ImportReport report_;
};

}  // namespace engine::memory
