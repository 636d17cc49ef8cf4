#include "memory/bundle/export.hpp"

#include <fmt/format.h>

#include "brain/transaction.hpp"
#include "memory/bundle/bundle_file.hpp"
#include "memory/item_json.hpp"
#include "memory/knowledge.hpp"
#include "memory/profile.hpp"

namespace engine::memory {
namespace {

json::object to_bundle_json(const Episode& episode) {
  json::object item = to_json(episode);
  item.erase("replaced_at");
  if (episode.outdated_at) {
    item["outdated_at"] = to_json(episode.outdated_at);
  }
  return with_provenance(std::move(item), episode.provenance);
}

json::object to_bundle_json(const Fact& fact) {
  json::object item = to_json(fact, *fact.confirmed_at);
  item["confidence"] = fact.confidence;
  item["confirmed_at"] = to_json(fact.confirmed_at);
  item["stated_until"] = to_json(fact.stated_until);
  item["reopened"] = fact.reopened;
  return with_provenance(std::move(item), fact.provenance);
}

json::object to_bundle_json(const Person& person) {
  json::array aliases;
  for (const Alias& alias : person.aliases) {
    aliases.push_back(with_provenance({{"id", alias.id}, {"name", alias.name}}, alias.provenance));
  }
  return with_provenance({{"id", person.id}, {"name", person.name}, {"aliases", std::move(aliases)}},
                         person.provenance);
}

json::object to_bundle_json(const Relationship& relationship) {
  return with_provenance(to_json(relationship), relationship.provenance);
}

class BundleWriter {
 public:
  BundleWriter(brain::Database& database, const security::Redactor& redactor, std::FILE* out)
      : database_(database), redactor_(redactor), out_(out) {}

  void write_text(std::string_view text) { std::fwrite(text.data(), 1, text.size(), out_); }

  /// Text was redacted when it was stored, but may hold what has become a credential since.
  void write_json(json::value value) {
    redactor_.for_memory().redact(value);
    write_text(dump(value));
  }

  /// For definitions, which must work as before when they are imported.
  void write_payload(json::value value) {
    redactor_.secrets().mask(value);
    write_text(dump(value));
  }

  template <class Item>
  void write_list(std::string_view name, std::string_view keys_sql,
                  std::optional<Item> (*read)(brain::Database&, ItemKey)) {
    write_text(fmt::format(",\n\"{}\":[", name));
    std::string_view separator = "\n";
    for (brain::Rows keys = database_.query(keys_sql); keys.next() && std::ferror(out_) == 0;) {
      if (const auto item = read(database_, keys.integer(0))) {
        write_text(std::exchange(separator, ",\n"));
        write_json(to_bundle_json(*item));
      }
    }
    write_text("]");
  }

 private:
  brain::Database& database_;
  const security::Redactor& redactor_;
  std::FILE* out_;
};

}  // namespace

Result<> write_bundle(brain::Database& database, const security::Redactor& redactor,
                      const BundleSections& sections, Time now, std::FILE* out) {
  const brain::Transaction snapshot(database);
  BundleWriter writer(database, redactor, out);
  const bool has_scopes = database.query("SELECT 1 FROM memory_live WHERE scope != '' LIMIT 1").next();
  writer.write_text(
      fmt::format("{{\"format\":\"{}\",\"version\":{},\"exported_at\":\"{}\",\n\"soul\":", bundle_format,
                  has_scopes ? scoped_bundle_version : bundle_version, to_iso(now)));
  writer.write_json(with_profile(full_soul_json(database, std::nullopt), read_profile(database, "", now)));
  writer.write_list("episodes", "SELECT item FROM memory_episodes ORDER BY item", read_episode);
  writer.write_list("knowledge", "SELECT item FROM memory_facts ORDER BY item", read_fact);
  writer.write_list("people", "SELECT item FROM memory_names WHERE item = person ORDER BY item", read_person);
  writer.write_list("relationships", "SELECT item FROM memory_relationships ORDER BY item",
                    read_relationship);
  for (const BundleSection* section : sections) {
    writer.write_text(fmt::format(",\n\"{}\":", section->list_name()));
    writer.write_payload(section->export_items(database));
  }
  writer.write_text("}\n");
  if (std::fflush(out) != 0 || std::ferror(out) != 0) {
    return bundle_file_failure("write");
  }
  return {};
}

}  // namespace engine::memory
