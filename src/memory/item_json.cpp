#include "memory/item_json.hpp"

#include <cmath>

#include "types/memory_access.hpp"

namespace engine::memory {
namespace {

double rounded(double number) {
  return std::round(number * 10000) / 10000;
}

json::value text_or_null(std::string_view text) {
  return text.empty() ? json::value() : json::value(text);
}

json::object to_json(Reasons why) {
  why.coverage = rounded(why.coverage);
  why.similarity = why.similarity.transform(rounded);
  why.relevance = rounded(why.relevance);
  return as_json(why);
}

template <class Item, class... Context>
json::array hits_json(const std::vector<Hit<Item>>& hits, Context... context) {
  json::array list;
  for (const auto& hit : hits) {
    json::object item = with_scope(memory::to_json(hit.item, context...), hit.item.provenance);
    item["score"] = rounded(hit.score);
    item["why"] = to_json(hit.why);
    if (!hit.signals.empty()) {
      item["signals"] = hit.signals;
    }
    list.push_back(std::move(item));
  }
  return list;
}

}  // namespace

json::object to_json(const Episode& episode) {
  return {{"id", episode.id},
          {"content", episode.content},
          {"occurred_at", to_json(episode.occurred_at)},
          {"task_id", text_or_null(episode.task_id)},
          {"speaker", text_or_null(episode.speaker)},
          {"source", episode.source},
          {"is_summary", episode.is_summary},
          {"replaced_at", to_json(episode.replaced_at)}};
}

json::object to_json(const Fact& fact, Time now) {
  return {{"id", fact.id},
          {"subject", fact.subject},
          {"attribute", text_or_null(fact.attribute)},
          {"value", text_or_null(fact.value)},
          {"content", fact.content},
          {"type", name_of(fact.type)},
          {"confidence", rounded(confidence_at(fact, now))},
          {"source", fact.source},
          {"valid_from", to_json(fact.valid_from)},
          {"valid_until", to_json(fact.valid_until)},
          {"replaced_by", text_or_null(fact.replaced_by.value_or(""))}};
}

json::object to_json(const Relationship& relationship) {
  return {{"id", relationship.id},
          {"person", relationship.person},
          {"relation", relationship.relation},
          {"other", relationship.other}};
}

json::object to_json(const Person& person) {
  json::array aliases;
  for (const Alias& alias : person.aliases) {
    aliases.emplace_back(alias.name);
  }
  json::array relationships;
  for (const Relationship& relationship : person.relationships) {
    relationships.push_back(to_json(relationship));
  }
  return {{"id", person.id},
          {"name", person.name},
          {"aliases", std::move(aliases)},
          {"relationships", std::move(relationships)}};
}

json::object to_json(const SoulChange& change) {
  return {{"id", change.id},
          {"part", name_of(change.part)},
          {"action", change.is_removal ? "removed" : "added"},
          {"text", change.text},
          {"source", change.source},
          {"changed_at", to_json(change.changed_at)}};
}

json::object full_soul_json(brain::Database& database, std::optional<std::string_view> scope) {
  std::vector<SoulChange> changes = read_soul_history(database);
  std::erase_if(changes, [&](const SoulChange& change) {
    return scope && !is_seen_from(*scope, change.provenance.scope);
  });
  const Soul core = read_core_soul(database);
  json::object full = to_json(with_changes(core, changes, scope.value_or("")));
  full["metadata"] = {{"version", changes.size() + 1},
                      {"updated_at", to_json(changes.empty() ? std::nullopt : changes.back().changed_at)}};
  full["core"] = to_json(core);
  json::array& history = full["history"].emplace_array();
  for (const SoulChange& change : changes) {
    history.push_back(with_provenance(to_json(change), change.provenance));
  }
  return full;
}

json::array to_json(const SearchResults& found, Store store, Time now) {
  if (store == Store::episodes) {
    return hits_json(found.episodes);
  }
  return store == Store::knowledge ? hits_json(found.facts, now) : hits_json(found.people);
}

json::value to_json(std::optional<Time> time) {
  return time ? json::value(to_iso(*time)) : json::value();
}

json::object with_scope(json::object item, const Provenance& provenance) {
  if (!provenance.scope.empty()) {
    item["scope"] = provenance.scope;
  }
  return item;
}

json::object with_provenance(json::object item, const Provenance& provenance) {
  json::array& sources = item["sources"].emplace_array();
  for (const Source& source : provenance.sources) {
    sources.push_back(json::object{{"task_id", text_or_null(source.task_id)},
                                   {"message_id", source.message_id},
                                   {"quotation", text_or_null(source.quotation)}});
  }
  if (!provenance.origins.empty()) {
    item["echoes"] = json::value_from(provenance.origins);
  }
  if (provenance.corrected_at) {
    item["corrected_at"] = to_json(provenance.corrected_at);
  }
  return with_scope(std::move(item), provenance);
}

std::optional<Time> time_from(Fields& fields, std::string_view name) {
  const auto text = fields.string(name);
  const auto time = text ? parse_iso(*text) : std::nullopt;
  // An offset can carry a date out of the years that have four digits.
  if (text && (!time || !parse_iso(to_iso(*time)))) {
    fields.reject(name, "must be an ISO 8601 date or time, such as 2026-05-08T14:30:00Z");
    return std::nullopt;
  }
  return time ? std::optional<Time>(std::chrono::floor<Duration>(*time)) : std::nullopt;
}

Episode episode_from(Fields& fields) {
  Episode episode{.content = fields.required_string("content"),
                  .occurred_at = time_from(fields, "occurred_at"),
                  .task_id = fields.string("task_id").value_or(""),
                  .speaker = fields.string("speaker").value_or(""),
                  .source = fields.string("source").value_or("api"),
                  .provenance = {.scope = read_scope(fields)}};
  if (episode.task_id.size() > max_memory_label_bytes) {
    fields.reject("task_id", "must be at most 512 bytes");
  }
  return episode;
}

Fact fact_from(Fields& fields) {
  return {
      .subject = fields.required_string("subject"),
      .attribute = fields.string("attribute").value_or(""),
      .value = fields.string("value").value_or(""),
      .content = fields.required_string("content"),
      .type =
          enum_named<FactType>(fields.one_of("type", {"fact", "rule", "heuristic"}).value_or("fact")).value(),
      .confidence = fields.number("confidence", 0, 1).value_or(Fact().confidence),
      .source = fields.string("source").value_or("api"),
      .valid_from = time_from(fields, "valid_from"),
      .valid_until = time_from(fields, "valid_until"),
      .provenance = {.scope = read_scope(fields)}};
}

}  // namespace engine::memory
