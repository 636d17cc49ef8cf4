#include "memory/listing.hpp"

#include <limits>

#include <fmt/format.h>

#include "base/text.hpp"
#include "brain/transaction.hpp"
#include "memory/item_json.hpp"
#include "memory/knowledge.hpp"
#include "memory/search/words.hpp"
#include "types/memory_access.hpp"

namespace engine::memory {
namespace {

constexpr std::size_t max_page_bytes = std::size_t{4} << 20U;

// Each query has the same parameters: the cursor, then the members of ListFilter in order, then the time.
// A key ends with the comparable name, after its scope if it has one.

constexpr std::string_view episodes_sql = R"(
    SELECT key, kind FROM memory_episodes CROSS JOIN memory_live ON key = item
    WHERE item < ?1 AND (?3 IS NULL OR is_summary = (?3 = 'summary')) AND (?5 IS NULL OR speaker = ?5 COLLATE NOCASE)
      AND (?8 IS NULL OR occurred_at >= ?8) AND (?9 IS NULL OR occurred_at < ?9)
      AND (?4 IS NULL OR task_id = ?4))";

constexpr std::string_view facts_sql = R"(
    SELECT key, kind FROM memory_facts CROSS JOIN memory_live ON key = item
    WHERE item < ?1 AND (?3 IS NULL OR type = ?3)
      AND (?5 IS NULL OR substr(subject_key, instr(subject_key, char(10)) + 1) = ?5)
      AND (?6 IS NULL OR attribute_key = ?6) AND (?7 IS NULL OR coalesce(valid_until <= ?10, FALSE) = ?7)
      AND (?8 IS NULL OR valid_from >= ?8) AND (?9 IS NULL OR valid_from < ?9)
      AND (?4 IS NULL OR +item IN (SELECT item FROM memory_sources WHERE task_id = ?4)))";

constexpr std::string_view people_sql = R"(
    SELECT key, kind FROM memory_names CROSS JOIN memory_live ON key = item
    WHERE item < ?1 AND item = +person AND (?5 IS NULL OR +item IN named)
      AND (?4 IS NULL OR +item IN (SELECT item FROM memory_sources WHERE task_id = ?4)))";

constexpr std::string_view relationships_sql = R"(
    SELECT key, kind FROM memory_relationships CROSS JOIN memory_live ON key = item
    WHERE item < ?1 AND (?5 IS NULL OR +person IN named OR +other IN named)
      AND (?4 IS NULL OR +item IN (SELECT item FROM memory_sources WHERE task_id = ?4)))";

std::string query_for(const ListFilter& filter) {
  const std::string_view social_sql = filter.type == "relationship" ? relationships_sql : people_sql;
  const PerStore<std::string_view> selections{episodes_sql, facts_sql, social_sql};
  // SQLite takes no more values than the highest parameter's number, so every query names the last one.
  return fmt::format(R"(
      WITH named AS (
        SELECT person FROM memory_names CROSS JOIN memory_live ON key = item
        WHERE substr(name_key, instr(name_key, char(10)) + 1) = ?5)
      {} AND (?2 IS NULL OR scope = ?2) AND ?10 IS NOT NULL ORDER BY item DESC)",
                     selections.at(static_cast<std::size_t>(filter.store)));
}

template <class Item, class... Context>
std::optional<json::object> describe(const std::optional<Item>& item, Context... context) {
  if (!item) {
    return std::nullopt;
  }
  json::object described = with_provenance(to_json(*item, context...), item->provenance);
  // A bundle leaves these out where they are empty.
  described.emplace("scope", nullptr);
  described.emplace("corrected_at", nullptr);
  return described;
}

/// Nothing for an alias or a change of the soul.
std::optional<json::object> describe_item(brain::Database& database, ItemKey key, ItemKind kind, Time now) {
  switch (kind) {
    case ItemKind::episode:
      return describe(read_episode(database, key));
    case ItemKind::fact:
      return describe(read_fact(database, key), now);
    case ItemKind::person:
      return describe(read_person(database, key));
    case ItemKind::relationship:
      return describe(read_relationship(database, key));
    case ItemKind::alias:
    case ItemKind::soul_change:
      break;
  }
  return std::nullopt;
}

}  // namespace

ListFilter read_list_filter(Fields& fields, Store store) {
  ListFilter filter{.store = store, .scope = fields.string("scope"), .task_id = fields.string("task_id")};
  if (filter.scope && !filter.scope->empty()) {
    filter.scope = read_scope(fields);
  }
  if (store == Store::social) {
    filter.type = fields.one_of("type", {"person", "relationship"});
    filter.name = fields.string("name").transform(comparable_name);
    return filter;
  }
  filter.since = time_from(fields, "since");
  filter.until = time_from(fields, "until");
  if (store == Store::episodes) {
    filter.type = fields.one_of("type", {"message", "summary"});
    filter.name = fields.string("speaker");
    return filter;
  }
  filter.type = fields.one_of("type", {"fact", "rule", "heuristic"});
  filter.name = fields.string("subject").transform(comparable_name);
  filter.attribute = fields.string("attribute").transform(comparable_name);
  if (const auto status = fields.one_of("status", {"current", "ended"})) {
    filter.has_ended = *status == "ended";
  }
  return filter;
}

ItemPage list_items(brain::Database& database, const ListFilter& filter, std::size_t limit,
                    std::optional<ItemKey> before, Time now) {
  const brain::Transaction snapshot(database);
  brain::Rows rows =
      database.query(query_for(filter), {before.value_or(std::numeric_limits<ItemKey>::max()), filter.scope,
                                         filter.type, filter.task_id, filter.name, filter.attribute,
                                         filter.has_ended, filter.since, filter.until, now});
  ItemPage page;
  std::size_t bytes = 0;
  for (ItemKey last = 0; rows.next();) {
    auto item = describe_item(database, rows.integer(0), static_cast<ItemKind>(rows.integer(1)), now);
    if (!item) {
      continue;
    }
    if (page.items.size() == limit || bytes > max_page_bytes) {
      page.next = last;
      break;
    }
    last = rows.integer(0);
    bytes += dump(*item).size();
    page.items.push_back(std::move(*item));
  }
  return page;
}

Result<json::object> read_item(brain::Database& database, Store store, std::string_view id, Time now) {
  if (brain::Rows row = database.query("SELECT key, kind FROM memory_live WHERE id = ?", {id}); row.next()) {
    const auto kind = static_cast<ItemKind>(row.integer(1));
    if (auto item =
            store_of(kind) == store ? describe_item(database, row.integer(0), kind, now) : std::nullopt) {
      return std::move(*item);
    }
  }
  return fail(ErrorCode::not_found,
              fmt::format("there is no such memory: {}", to_valid_utf8(head_of(id, max_memory_label_bytes))));
}

json::array list_scopes(brain::Database& database) {
  json::array scopes;
  for (brain::Rows rows = database.query(
           "SELECT scope, sum(kind = ?), sum(kind = ?), sum(kind = ?) FROM memory_live WHERE scope != '' "
           "GROUP BY scope ORDER BY scope",
           {std::to_underlying(ItemKind::episode), std::to_underlying(ItemKind::fact),
            std::to_underlying(ItemKind::person)});
       rows.next();) {
    scopes.push_back(json::object{{"scope", rows.view(0)},
                                  {"episodes", rows.integer(1)},
                                  {"knowledge", rows.integer(2)},
                                  {"social", rows.integer(3)}});
  }
  return scopes;
}

}  // namespace engine::memory
