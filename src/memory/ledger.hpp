#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/async.hpp"
#include "brain/database.hpp"
#include "memory/item.hpp"
#include "security/redactor.hpp"

namespace engine::memory {

/// Identifies a bulk write in progress, whose items are not visible yet.
enum class StageKey : std::int64_t { none = 0 };

struct LedgerEntry {
  std::string_view id;
  ItemKind kind;
  std::string_view text;
  /// More words that find the item, such as its subject.
  std::string heading;
  std::string_view speaker;
  std::optional<Time> said_at;
  const Provenance& provenance;
  StageKey stage = StageKey::none;
};

/// A long text with its masks and its keywords, which a worker has found.
struct PreparedText;
struct IndexedTerms;

/// What the stores share: every item's id, text, provenance and keywords. For use on the event loop, inside
/// a store's transaction.
class ItemLedger {
 public:
  ItemLedger(brain::Database& database, const Clock& clock, const security::Redactor& redactor)
      : database_(database), clock_(clock), redactor_(redactor) {}

  [[nodiscard]] brain::Database& database() const { return database_; }
  /// To the millisecond, so that a time which a client reads back is the one that is stored.
  [[nodiscard]] Time now() const { return std::chrono::floor<Duration>(clock_.now()); }

  /// Makes text fit to keep: valid UTF-8 without secrets or invisible characters. Fails if it is too long or,
  /// where it is required, blank. `name` is for the message.
  [[nodiscard]] Result<> clean_text(std::string_view name, std::string& text) const;
  [[nodiscard]] Result<> clean_name(std::string_view name, std::string& text) const;
  [[nodiscard]] Result<> clean_label(std::string_view name, std::string& text) const;
  /// The secrets that cleaning would mask, one to a line. They tell apart two texts that are equal once
  /// masked.
  [[nodiscard]] std::string secrets_in(std::string_view text) const;
  /// The `comparable_statement` of a text that has been cleaned.
  [[nodiscard]] std::string comparable(std::string_view text) const;
  /// `conflict` if a message that it names is forgotten or set aside.
  [[nodiscard]] Result<> check(const Provenance& provenance) const;

  /// Does most of the work of storing a long text on a worker. While the result lives, storing that very text
  /// under that `heading` is quick. A short text needs none of this, and gets null.
  Async<std::shared_ptr<const PreparedText>> prepare(std::string heading, std::string_view text);

  ItemKey add(const LedgerEntry& entry);
  /// False if the item already had every one of these sources.
  bool add_provenance(ItemKey key, const Provenance& provenance);
  /// Replaces the item's text and keywords, and deletes its vectors.
  void rewrite(ItemKey key, std::string_view text);
  /// Does the same for the owner, and notes when. Write the item's other columns first.
  void correct(ItemKey key, std::string_view text);
  /// Deletes the item with its rows in every table and index.
  void erase(ItemKey key);

  /// Called after each `add`, perhaps before its transaction ends.
  std::function<void()> on_added;
  /// Called after each `rewrite`, inside its transaction.
  std::function<void(ItemKey)> on_rewritten;

 private:
  [[nodiscard]] std::shared_ptr<const PreparedText> find_prepared(std::string PreparedText::* form,
                                                                  std::string_view text) const;
  [[nodiscard]] IndexedTerms terms_for(std::string_view headed_text, std::string_view speaker,
                                       std::optional<Time> said_at) const;
  [[nodiscard]] std::string cleaned(std::string_view text) const;
  [[nodiscard]] Result<> clean(std::string_view name, std::string& text, std::size_t limit) const;

  brain::Database& database_;
  const Clock& clock_;
  const security::Redactor& redactor_;
  std::vector<std::weak_ptr<const PreparedText>> prepared_;
};

/// Whether the message or item with this id is forgotten, or the message is set aside.
bool has_tombstone(brain::Database& database, std::string_view id);
/// Makes an item that was set aside visible again, if there is one. Returns `key`.
std::optional<ItemKey> revive(brain::Database& database, std::optional<ItemKey> key);

/// The visible item of that kind and id.
std::optional<ItemKey> find_item(brain::Database& database, std::string_view id, ItemKind kind);
std::string id_of(brain::Database& database, ItemKey key);
Provenance read_provenance(brain::Database& database, ItemKey key);
/// The sources and the origins alone, which is all that the copy of a released brain has.
Provenance read_links(brain::Database& database, ItemKey key);
/// A subject or a name in comparable form. It is never equal to one of another scope.
std::string scoped_key(std::string_view scope, std::string_view name);
/// The first item of a stage, if it has any.
std::optional<ItemKey> first_staged(brain::Database& database, StageKey stage);
/// The first column of every row.
std::vector<ItemKey> keys_of(brain::Rows rows);

/// Reads the items whose keys a query selects, and skips those that are not visible.
template <class Item>
std::vector<Item> read_all(brain::Database& database, std::optional<Item> (*read)(brain::Database&, ItemKey),
                           std::string_view keys_sql, brain::SqlValues values) {
  std::vector<Item> items;
  for (const ItemKey key : keys_of(database.query(keys_sql, values))) {
    if (auto item = read(database, key)) {
      items.push_back(std::move(*item));
    }
  }
  return items;
}

}  // namespace engine::memory
