#pragma once

#include <optional>
#include <string>

#include <fmt/format.h>

#include "base/log.hpp"
#include "brain/transaction.hpp"
#include "catalog/catalog.hpp"
#include "security/secrets.hpp"

namespace engine::skills {

inline constexpr std::size_t max_stored_definitions = 500;
inline constexpr std::size_t max_definition_bytes = 1U << 20U;

inline Result<> check_definition_size(const json::value& definition) {
  if (dump(definition).size() > max_definition_bytes) {
    return fail(ErrorCode::too_large, "A definition may be at most 1 MiB");
  }
  return {};
}

/// Refuses a definition that is too large, or holds one of the Engine's credentials.
inline Result<> check_storable(const json::value& definition, const security::Secrets& secrets) {
  TRY(check_definition_size(definition));
  if (secrets.found_in(definition)) {
    return fail(ErrorCode::permission_denied, "The definition holds one of the Engine's own credentials");
  }
  return {};
}

/// Refuses a definition that was copied from a redacted view.
inline Result<> check_unmasked(const json::value& definition) {
  if (security::contains_mask(dump(definition))) {
    return fail(ErrorCode::validation_failed,
                "The definition holds a [REDACTED:...] mask: send the text that it stands for");
  }
  return {};
}

/// One of the brain's tables of definitions. It is read on first use.
template <class Definition>
class DefinitionStore {
 public:
  using Parser = Result<Definition> (*)(const json::value&);

  DefinitionStore(brain::Database& database, std::string table, Parser parse)
      : database_(database), table_(std::move(table)), parse_(parse) {}

  const catalog::ByName<Definition>& all() {
    if (!cache_) {
      cache_ = read_all(database_);
    }
    return *cache_;
  }

  /// Bypasses the cache, so a worker thread may call it with its own connection.
  catalog::ByName<Definition> read_all(brain::Database& database) const {
    catalog::ByName<Definition> definitions;
    for (brain::Rows rows = database.query("SELECT name, definition FROM " + table_); rows.next();) {
      if (auto definition = parse_(parse_stored_json(rows.view(1)))) {
        definitions.emplace(rows.text(0), std::make_shared<Definition>(std::move(*definition)));
      } else {
        log::warning("skills", fmt::format("{} in {} is left out: {}", rows.view(0), table_,
                                           definition.error().message));
      }
    }
    return definitions;
  }

  bool contains(std::string_view name) {
    return database_.query_integer("SELECT 1 FROM " + table_ + " WHERE name = ?", {name}).has_value();
  }

  Result<> put(std::string_view name, const Definition& definition) {
    const auto others =
        database_.query_integer("SELECT count(*) FROM " + table_ + " WHERE name != ?", {name});
    if (std::cmp_greater_equal(others.value(), max_stored_definitions)) {
      return fail(ErrorCode::too_large, fmt::format("The brain keeps at most {} {}: delete one first",
                                                    max_stored_definitions, table_));
    }
    change("INSERT OR REPLACE INTO " + table_ + " VALUES (?, ?)", {name, dump(to_json(definition))});
    if (cache_) {
      cache_->insert_or_assign(std::string(name), std::make_shared<Definition>(definition));
    }
    return {};
  }

  /// False if there was none.
  bool remove(std::string_view name) {
    const int rows = change("DELETE FROM " + table_ + " WHERE name = ?", {name});
    if (cache_) {
      cache_->erase(std::string(name));
    }
    return rows > 0;
  }

 private:
  int change(const std::string& sql, brain::SqlValues values) {
    // A transaction that is open already, such as an import's, may yet roll back.
    if (database_.in_transaction()) {
      cache_.reset();
    }
    brain::Transaction transaction(database_, brain::Durability::synced);
    const int rows = database_.execute(sql, values);
    transaction.commit();
    return rows;
  }

  brain::Database& database_;
  std::string table_;
  Parser parse_;
  std::optional<catalog::ByName<Definition>> cache_;
};

}  // namespace engine::skills
