#pragma once

// Memory's JSON, as the routes and the bundle have it.

#include "base/fields.hpp"
#include "memory/search/query.hpp"
#include "memory/soul.hpp"

namespace engine::memory {

json::object to_json(const Episode& episode);
/// With the confidence that it has at `now`.
json::object to_json(const Fact& fact, Time now);
json::object to_json(const Relationship& relationship);
json::object to_json(const Person& person);
json::object to_json(const SoulChange& change);
/// The soul as `scope` sees it, with its core and history. Without a scope, the history has every scope's
/// changes.
json::object full_soul_json(brain::Database& database, std::optional<std::string_view> scope);

/// One store's hits, each with its `score` and `why`.
json::array to_json(const SearchResults& found, Store store, Time now);

json::value to_json(std::optional<Time> time);
/// Adds `scope`, if the item has one.
json::object with_scope(json::object item, const Provenance& provenance);
/// Adds `sources` and, of these, those that the item has: the origins as `echoes`, `corrected_at` and
/// `scope`.
json::object with_provenance(json::object item, const Provenance& provenance);

// These read what a client may give. The store checks the rest.
std::optional<Time> time_from(Fields& fields, std::string_view name);
Episode episode_from(Fields& fields);
Fact fact_from(Fields& fields);

}  // namespace engine::memory
