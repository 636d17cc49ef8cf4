#include "memory/ledger.hpp"

#include <fmt/format.h>

#include "base/off_loop.hpp"
#include "base/text.hpp"
#include "memory/search/keyword_index.hpp"
#include "memory/search/reindex.hpp"
#include "memory/search/words.hpp"
#include "memory/vectors/vector_index.hpp"
#include "security/unicode.hpp"

namespace engine::memory {

struct PreparedText {
  std::string given;
  std::string secrets;
  std::string cleaned;
  std::string comparable;
  /// The heading and the cleaned text, from which the terms are made.
  std::string headed;
  TextTerms terms;
};

namespace {

std::string list_secrets(const security::Redactor& redactor, std::string_view text) {
  std::string secrets;
  for (const security::scan::Match& match :
       redactor.for_memory().find(head_of(text, max_memory_text_bytes))) {
    secrets.append(text.substr(match.start, match.size)).append("\n");
  }
  return secrets;
}

std::string without_secrets(const security::Redactor& redactor, std::string_view text) {
  return text.empty() ? "" : redactor.for_memory().redact(security::strip_invisible(to_valid_utf8(text)));
}

Result<> require(std::string_view name, std::string_view text) {
  if (trim(text).empty()) {
    return fail(ErrorCode::validation_failed, fmt::format("`{}` must not be blank", name), {{"field", name}});
  }
  return {};
}

}  // namespace

Result<> ItemLedger::clean_text(std::string_view name, std::string& text) const {
  TRY(clean(name, text, max_memory_text_bytes));
  return require(name, text);
}

Result<> ItemLedger::clean_name(std::string_view name, std::string& text) const {
  TRY(clean_label(name, text));
  return require(name, text);
}

Result<> ItemLedger::clean_label(std::string_view name, std::string& text) const {
  text = std::string(trim(text));
  return clean(name, text, max_memory_label_bytes);
}

Result<> ItemLedger::check(const Provenance& provenance) const {
  const auto usable = [this](const std::string& id) -> Result<> {
    if (has_tombstone(database_, id)) {
      return fail(ErrorCode::conflict, fmt::format("{} was forgotten or set aside", id));
    }
    return {};
  };
  for (const Source& source : provenance.sources) {
    TRY(usable(source.message_id));
  }
  for (const std::string& origin : provenance.origins) {
    TRY(usable(origin));
  }
  return {};
}

Async<std::shared_ptr<const PreparedText>> ItemLedger::prepare(std::string heading, std::string_view text) {
  if (text.size() < large_input_bytes || text.size() > max_memory_text_bytes) {
    co_return nullptr;
  }
  const auto prepared = std::make_shared<PreparedText>();
  co_await off_loop([&] {
    prepared->given = text;
    prepared->secrets = list_secrets(redactor_, text);
    prepared->cleaned = without_secrets(redactor_, text);
    prepared->comparable = comparable_statement(prepared->cleaned);
    prepared->headed = fmt::format("{} {}", heading, head_of(prepared->cleaned, max_memory_text_bytes));
    prepared->terms = text_terms(prepared->headed);
  });
  std::erase_if(prepared_, [](const auto& earlier) { return earlier.expired(); });
  prepared_.emplace_back(prepared);
  co_return prepared;
}

ItemKey ItemLedger::add(const LedgerEntry& entry) {
  const ItemKey key = database_.insert(
      "INSERT INTO memory_items (id, kind, stage, text, scope, corrected_at) VALUES (?, ?, ?, ?, ?, ?)",
      {entry.id, std::to_underlying(entry.kind), std::to_underlying(entry.stage), entry.text,
       entry.provenance.scope, entry.provenance.corrected_at});
  add_provenance(key, entry.provenance);
  if (const auto store = store_of(entry.kind)) {
    add_keywords(database_, key, *store,
                 terms_for(fmt::format("{} {}", entry.heading, entry.text), entry.speaker, entry.said_at));
  }
  if (on_added) {
    on_added();
  }
  return key;
}

bool ItemLedger::add_provenance(ItemKey key, const Provenance& provenance) {
  const auto add_source = [&](const Source& source) {
    return database_.execute(
        "INSERT OR IGNORE INTO memory_sources (item, message_id, task_id, quotation) "
        "VALUES (?1, coalesce(nullif(?2, ''), (SELECT id FROM memory_items WHERE key = ?1)), ?3, ?4)",
        {key, source.message_id, source.task_id, cleaned(source.quotation)});
  };
  int added = provenance.sources.empty() ? add_source({}) : 0;
  for (const Source& source : provenance.sources) {
    added += add_source(source);
  }
  for (const std::string& origin : provenance.origins) {
    database_.execute("INSERT OR IGNORE INTO memory_echoes VALUES (?, ?)", {key, origin});
  }
  return added > 0;
}

void ItemLedger::rewrite(ItemKey key, std::string_view text) {
  remove_keywords(database_, key);
  remove_signs(database_, key);
  database_.execute("DELETE FROM memory_vectors WHERE item = ?", {key});
  database_.execute("UPDATE memory_items SET text = ? WHERE key = ?", {text, key});
  if (const auto item = read_indexed_text(database_, key)) {
    add_keywords(database_, key, item->store, terms_for(item->text, item->speaker, item->said_at));
  }
  if (on_rewritten) {
    on_rewritten(key);
  }
}

void ItemLedger::correct(ItemKey key, std::string_view text) {
  rewrite(key, text);
  database_.execute("UPDATE memory_items SET corrected_at = ? WHERE key = ?", {now(), key});
  database_.execute("UPDATE memory_state SET unscrubbed = unscrubbed + 1");
}

void ItemLedger::erase(ItemKey key) {
  remove_keywords(database_, key);
  remove_signs(database_, key);
  database_.execute("DELETE FROM memory_items WHERE key = ?", {key});
}

std::string ItemLedger::secrets_in(std::string_view text) const {
  const auto prepared = find_prepared(&PreparedText::given, text);
  return prepared ? prepared->secrets : list_secrets(redactor_, text);
}

std::string ItemLedger::comparable(std::string_view text) const {
  const auto prepared = find_prepared(&PreparedText::cleaned, text);
  return prepared ? prepared->comparable : comparable_statement(text);
}

std::string ItemLedger::cleaned(std::string_view text) const {
  const auto prepared = find_prepared(&PreparedText::given, text);
  return prepared ? prepared->cleaned : without_secrets(redactor_, text);
}

IndexedTerms ItemLedger::terms_for(std::string_view headed_text, std::string_view speaker,
                                   std::optional<Time> said_at) const {
  const auto prepared = find_prepared(&PreparedText::headed, headed_text);
  return prepared ? with_speaker_and_day(prepared->terms, speaker, said_at)
                  : indexed_terms(headed_text, speaker, said_at);
}

std::shared_ptr<const PreparedText> ItemLedger::find_prepared(std::string PreparedText::* form,
                                                              std::string_view text) const {
  for (const std::weak_ptr<const PreparedText>& offered : prepared_) {
    if (auto prepared = offered.lock(); prepared && (*prepared).*form == text) {
      return prepared;
    }
  }
  return nullptr;
}

Result<> ItemLedger::clean(std::string_view name, std::string& text, std::size_t limit) const {
  if (text.size() > limit) {
    return fail(ErrorCode::too_large, fmt::format("`{}` is longer than {} bytes", name, limit),
                {{"field", name}});
  }
  // A mask can be longer than its secret, and whatever is kept has to pass this check again on import.
  text = std::string(head_of(cleaned(text), limit));
  return {};
}

bool has_tombstone(brain::Database& database, std::string_view id) {
  return database.query("SELECT 1 FROM memory_tombstones WHERE message_id = ?", {id}).next();
}

std::optional<ItemKey> revive(brain::Database& database, std::optional<ItemKey> key) {
  if (key) {
    database.execute("UPDATE memory_items SET set_aside = 0 WHERE key = ?", {*key});
  }
  return key;
}

std::optional<ItemKey> find_item(brain::Database& database, std::string_view id, ItemKind kind) {
  return database.query_integer("SELECT key FROM memory_live WHERE id = ? AND kind = ?",
                                {id, std::to_underlying(kind)});
}

std::string id_of(brain::Database& database, ItemKey key) {
  brain::Rows row = database.query("SELECT id FROM memory_items WHERE key = ?", {key});
  row.next();
  return row.text(0);
}

Provenance read_provenance(brain::Database& database, ItemKey key) {
  Provenance provenance = read_links(database, key);
  if (brain::Rows row = database.query("SELECT scope, corrected_at FROM memory_items WHERE key = ?", {key});
      row.next()) {
    provenance.scope = row.text(0);
    provenance.corrected_at = row.is_null(1) ? std::nullopt : std::optional(row.time(1));
  }
  return provenance;
}

std::string scoped_key(std::string_view scope, std::string_view name) {
  // Neither a scope nor a comparable name can hold a line feed.
  return scope.empty() ? comparable_name(name) : fmt::format("{}\n{}", scope, comparable_name(name));
}

std::optional<ItemKey> first_staged(brain::Database& database, StageKey stage) {
  return database.query_integer(
      "SELECT key FROM memory_items WHERE stage = ? AND stage > 0 ORDER BY key LIMIT 1",
      {std::to_underlying(stage)});
}

Provenance read_links(brain::Database& database, ItemKey key) {
  Provenance provenance;
  brain::Rows sources = database.query(
      "SELECT task_id, message_id, quotation FROM memory_sources WHERE item = ? ORDER BY rowid", {key});
  while (sources.next()) {
    provenance.sources.push_back({sources.text(0), sources.text(1), sources.text(2)});
  }
  brain::Rows origins = database.query("SELECT origin FROM memory_echoes WHERE item = ?", {key});
  while (origins.next()) {
    provenance.origins.push_back(origins.text(0));
  }
  return provenance;
}

std::vector<ItemKey> keys_of(brain::Rows rows) {
  std::vector<ItemKey> keys;
  while (rows.next()) {
    keys.push_back(rows.integer(0));
  }
  return keys;
}

}  // namespace engine::memory
