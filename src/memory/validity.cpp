#include "memory/validity.hpp"

#include <fmt/format.h>

namespace engine::memory {
namespace {

/// The time during which a fact holds.
struct Window {
  ItemKey key;
  std::string id;
  Time from;
  std::optional<Time> stated_until;
  std::optional<Time> until;
  std::optional<std::string> replaced_by;
  bool reopened;

  bool operator==(const Window&) const = default;
};

/// Reads the visible values of the subject and attribute of the fact `key`, which `rest` knows as `one`.
std::vector<Window> read_windows(brain::Database& database, ItemKey key, std::string_view rest) {
  brain::Rows rows = database.query(fmt::format(R"(
      SELECT key, id, fact.valid_from, fact.stated_until, fact.valid_until, fact.replaced_by, fact.reopened
      FROM memory_facts AS one
      CROSS JOIN memory_facts AS fact USING (subject_key, attribute_key)
      CROSS JOIN memory_live ON key = fact.item
      WHERE one.item = ? AND one.attribute_key != '' AND fact.attribute_key != '' {})",
                                                rest),
                                    {key});
  std::vector<Window> windows;
  while (rows.next()) {
    windows.push_back({.key = rows.integer(0),
                       .id = rows.text(1),
                       .from = rows.time(2),
                       .stated_until = rows.optional_integer(3).transform(from_microseconds),
                       .until = rows.optional_integer(4).transform(from_microseconds),
                       .replaced_by = rows.is_null(5) ? std::nullopt : std::optional(rows.text(5)),
                       .reopened = rows.integer(6) != 0});
  }
  return windows;
}

Window settled(const std::vector<Window>& windows, std::size_t index) {
  Window window = windows[index];
  const bool is_replaceable = index + 1 < windows.size() && !window.reopened;
  if (is_replaceable && windows[index + 1].from < window.stated_until.value_or(Time::max())) {
    window.until = windows[index + 1].from;
    window.replaced_by = windows[index + 1].id;
  } else if (window.until != window.stated_until) {
    window.until = window.stated_until;
    window.replaced_by.reset();
  }
  return window;
}

}  // namespace

std::vector<ItemKey> facts_replaced_by(brain::Database& database, ItemKey key) {
  return database.query_integers(R"(
      SELECT item FROM memory_facts WHERE (subject_key, attribute_key, replaced_by) =
        (SELECT subject_key, attribute_key, id FROM memory_facts JOIN memory_items ON key = item WHERE key = ?))",
                                 {key});
}

std::vector<ItemKey> windows_near(brain::Database& database, ItemKey key) {
  std::vector<ItemKey> keys = facts_replaced_by(database, key);
  for (const Window& previous : read_windows(database, key, R"(
      AND fact.valid_from <= one.valid_from AND (fact.valid_from < one.valid_from OR +fact.item < one.item)
      ORDER BY fact.valid_from DESC, fact.item DESC LIMIT 1)")) {
    keys.push_back(previous.key);
  }
  keys.push_back(key);
  return keys;
}

std::vector<ItemKey> unsettled_windows(brain::Database& database, ItemKey first) {
  std::vector<ItemKey> keys;
  for (const ItemKey latest : database.query_integers(
           "SELECT max(item) FROM memory_facts WHERE attribute_key != '' GROUP BY subject_key, attribute_key "
           "HAVING count(*) > 1 AND max(item) >= ?",
           {first})) {
    const std::vector<Window> windows = read_windows(database, latest, "ORDER BY fact.valid_from, fact.item");
    for (std::size_t index = 0; index < windows.size(); ++index) {
      if (settled(windows, index) != windows[index]) {
        keys.push_back(windows[index].key);
      }
    }
  }
  return keys;
}

std::vector<std::string> settle_windows(brain::Database& database, EventSink& sink,
                                        const std::vector<ItemKey>& keys) {
  std::vector<std::string> replaced;
  for (const ItemKey key : keys) {
    const std::vector<Window> own_and_next = read_windows(database, key, R"(
        AND fact.valid_from >= one.valid_from AND (fact.valid_from > one.valid_from OR +fact.item >= one.item)
        ORDER BY fact.valid_from, fact.item LIMIT 2)");
    if (own_and_next.empty() || own_and_next.front().key != key) {
      continue;
    }
    const Window window = settled(own_and_next, 0);
    if (window == own_and_next.front()) {
      continue;
    }
    database.execute("UPDATE memory_facts SET valid_until = ?, replaced_by = ? WHERE item = ?",
                     {window.until, window.replaced_by, key});
    if (window.replaced_by) {
      replaced.push_back(window.id);
      sink.report({.kind = "fact_replaced", .fields = {{"id", window.id}, {"by", *window.replaced_by}}});
    }
  }
  return replaced;
}

void keep_replacements_by(brain::Database& database, ItemKey key) {
  for (const ItemKey replaced : facts_replaced_by(database, key)) {
    database.execute("UPDATE memory_facts SET stated_until = valid_until WHERE item = ?", {replaced});
  }
}

}  // namespace engine::memory
