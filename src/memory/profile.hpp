#pragma once

// The user's profile: the few things about them that a model is always shown. An entry is a change to the
// soul, so it has sources and a history, and is forgotten, set aside and exported like any other. Its origins
// are the facts that it states. It stands for as long as they hold, and is erased with them.

#include <optional>
#include <string>
#include <vector>

#include "memory/fact.hpp"
#include "memory/soul.hpp"

namespace engine::memory {

inline constexpr std::size_t max_profile_entries = 20;
inline constexpr std::size_t max_profile_entry_bytes = 300;

using ProfileEntry = SoulChange;

/// An entry as its owner wants it. With an id, `text` is a new wording of that entry.
struct WantedEntry {
  std::string id;
  std::string text;
};

class Profile {
 public:
  Profile(ItemLedger& ledger, SoulStore& soul) : ledger_(ledger), soul_(soul) {}

  /// Those that stand in this scope, oldest first.
  [[nodiscard]] std::vector<ProfileEntry> entries(std::string_view scope) const;
  /// An entry of any scope that has not been forgotten or set aside.
  [[nodiscard]] std::optional<ProfileEntry> find(std::string_view id) const;
  /// Whether an entry is forgotten, set aside, removed by the owner or not for this scope. One that has only
  /// ended, or made room for another, is not.
  [[nodiscard]] bool is_withdrawn(std::string_view id, std::string_view scope) const;
  /// Whether there is no entry even in its history.
  [[nodiscard]] bool is_unused() const;

  /// Whether the fact has replaced one that was in the profile, and so should take its place.
  [[nodiscard]] bool awaits(const Fact& fact) const;
  /// Adds an entry for a stored fact. `words` are the user's own from the message `said_in`, or the owner's.
  /// Returns false if the fact has an entry or has ended, or the owner has taken it out. Fails if the profile
  /// is full or the words are too long.
  Result<bool> add(const Fact& fact, std::string words, const std::string& source,
                   const std::optional<Source>& said_in = {});
  /// For a fact that the owner has stored: its content becomes the entry, if that fits.
  void add_content_of(const Fact& fact);
  /// Overwrites an entry for its owner, so that it stays removed wherever it was. False if the words are too
  /// long.
  bool reword(ItemKey entry, std::string words);
  /// For an entry whose new words state none of its other facts.
  void tie_only_to(ItemKey entry, std::string_view fact_id);
  /// Takes out a fact's entry to make room, on account of a message. False if this scope has no such entry,
  /// or the owner wrote it.
  bool drop(std::string_view fact_id, const Provenance& cause);

  /// Makes the changes that turn the profile of `scope` into `wanted`, all or none.
  Result<> replace(std::vector<WantedEntry> wanted, const std::string& source, const std::string& scope);
  /// Replaces the agent's part of the soul for its owner, and the profile too if one is wanted, all or none.
  Result<> replace_with_soul(const Soul& soul, std::optional<std::vector<WantedEntry>> wanted,
                             const std::string& scope);

 private:
  Result<> write(ProfileEntry entry);
  Result<> remove(const ProfileEntry& entry, const std::string& source, Provenance cause);

  ItemLedger& ledger_;
  SoulStore& soul_;
};

/// Whether the words hold the fact's value or, if it has none, half of its words.
bool is_stated_by(const Fact& fact, std::string_view words);

/// Whether the item is an entry that the profile has or had, or the removal of one.
bool is_profile_entry(brain::Database& database, ItemKey key);

/// As `Profile::entries`, on any connection.
std::vector<ProfileEntry> read_profile(brain::Database& database, std::string_view scope, Time now);

/// Adds the member `profile` to a soul, unless there are no entries.
json::object with_profile(json::object soul, const std::vector<ProfileEntry>& entries);
/// From the member `profile` of a soul, if it has that: a list of texts, or of objects with `text` and `id`.
Result<std::optional<std::vector<WantedEntry>>> wanted_profile_from(const json::value& soul);

}  // namespace engine::memory
