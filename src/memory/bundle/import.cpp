#include "memory/bundle/import.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/bytes.hpp"
#include "base/ids.hpp"
#include "base/text.hpp"
#include "memory/bundle/export.hpp"
#include "memory/item_json.hpp"
#include "memory/profile.hpp"
#include "types/memory_access.hpp"

namespace engine::memory {
namespace {

constexpr std::string_view soul_history_member = "soul.history";

/// Drops the members that an import does not read, since the event loop copies a soul.
void keep_soul_parts(json::object& soul) {
  json::object kept;
  for (const std::string_view part : {"identity", "values", "patterns", "profile", "core", "history"}) {
    if (json::value* given = soul.if_contains(part)) {
      kept[part] = std::move(*given);
    }
  }
  soul = std::move(kept);
  if (json::value* core = soul.if_contains("core"); core != nullptr && core->is_object()) {
    keep_soul_parts(core->get_object());
  }
}

std::string label_from(Fields& fields, std::string_view name) {
  std::string label = fields.string(name).value_or("");
  if (label.size() > max_memory_label_bytes) {
    fields.reject(name, fmt::format("must be at most {} bytes", max_memory_label_bytes));
  }
  return label;
}

std::string id_from(Fields& fields, std::string_view prefix, const json::value& item) {
  const std::string id = label_from(fields, "id");
  return id.empty() ? fmt::format("{}-{}", prefix, to_hex(sha256(dump(item)).substr(0, 12))) : id;
}

Provenance provenance_from(Fields& fields) {
  Provenance provenance{.origins = fields.strings("echoes").value_or(std::vector<std::string>()),
                        .scope = read_scope(fields),
                        .corrected_at = time_from(fields, "corrected_at")};
  if (const json::array* sources = fields.array("sources")) {
    for (const json::value& value : *sources) {
      Fields source(value, "sources");
      provenance.sources.push_back({label_from(source, "task_id"), label_from(source, "message_id"),
                                    source.string("quotation").value_or("")});
      fields.adopt(source);
    }
  }
  return provenance;
}

/// `value` is an object, or just the name as a string.
Result<Alias> name_from(const json::value& value, std::string_view prefix) {
  const json::value object = value.is_string() ? json::object{{"name", value}} : value;
  Fields fields(object);
  return fields.result(
      Alias{id_from(fields, prefix, value), fields.required_string("name"), provenance_from(fields)});
}

/// Makes the unscoped profile that of a bundle's soul, if that lists one.
Result<> take_profile(const json::object& soul, Profile profile) {
  auto wanted = wanted_profile_from(soul).value();
  if (!wanted) {
    return {};
  }
  // An entry from the bundle's history whose fact does not hold here must not come back without its sources.
  const std::vector<ProfileEntry> standing = profile.entries("");
  std::erase_if(*wanted, [&](const WantedEntry& entry) {
    return profile.find(entry.id) && std::ranges::count(standing, entry.id, &ProfileEntry::id) == 0;
  });
  return profile.replace(std::move(*wanted), "import", "");
}

std::unexpected<Error> not_a_bundle() {
  return fail(ErrorCode::invalid_request,
              fmt::format("this is not a memory bundle: its `format` must be \"{}\"", bundle_format));
}

/// Other programs that rewrite a bundle may spell 1 as 1.0 or "1".
Result<> check_version(const json::value& value) {
  const auto version = parse_number(value.is_string() ? std::string(trim(value.get_string())) : dump(value));
  if (version == bundle_version || version == scoped_bundle_version) {
    return {};
  }
  return fail(ErrorCode::validation_failed,
              version > bundle_version
                  ? fmt::format("this release reads versions {} and {}; a later one needs a newer Engine",
                                bundle_version, scoped_bundle_version)
                  : fmt::format("it must be the number {}", bundle_version));
}

}  // namespace

json::object to_json(const ImportReport& report) {
  json::object answer{{"status", "imported"},
                      {"imported",
                       {{"episodes", report.episodes},
                        {"knowledge", report.knowledge},
                        {"people", report.people},
                        {"relationships", report.relationships},
                        {"soul_changes", report.soul_changes}}},
                      {"skipped", report.skipped},
                      {"ignored", json::array(report.ignored.begin(), report.ignored.end())}};
  for (const auto& [name, count] : report.others) {
    answer["imported"].as_object()[name] = count;
  }
  return answer;
}

std::vector<BundlePiece> with_soul_split(std::vector<BundlePiece> pieces) {
  std::vector<BundlePiece> split;
  for (BundlePiece& piece : pieces) {
    if (piece.member == "soul" && !piece.index && piece.value.is_object()) {
      json::object& soul = piece.value.get_object();
      keep_soul_parts(soul);
      if (json::value* history = soul.if_contains("history"); history != nullptr && history->is_array()) {
        json::array changes = std::exchange(history->get_array(), json::array());
        for (std::size_t index = 0; index < changes.size(); ++index) {
          split.push_back({std::string(soul_history_member), index, std::move(changes[index])});
        }
      }
    }
    split.push_back(std::move(piece));
  }
  return split;
}

Result<> BundleImporter::add(const BundlePiece& piece, StageKey stage) {
  stage_ = stage;
  Result<> added =
      piece.index ? add_element(piece.member, piece.value) : add_member(piece.member, piece.value);
  if (!added) {
    const std::string index = piece.index ? fmt::format("[{}]", *piece.index) : "";
    added.error().message =
        fmt::format("in `{}{}` of the bundle: {}", piece.member, index, added.error().message);
  }
  return added;
}

Result<> BundleImporter::finish() {
  if (!has_format_) {
    return not_a_bundle();
  }
  merge_with_later_people();
  ledger_.database().execute("UPDATE memory_state SET unsettled_stage = ?", {std::to_underlying(stage_)});
  TRY(finish_sections());
  return finish_soul();
}

/// A staged item is hidden, so a client or a turn may have stored the same while the bundle was being read.
void BundleImporter::merge_with_later_people() {
  const std::vector<ItemKind> social = people_.merge_staged(stage_);
  report_.people -= static_cast<std::size_t>(std::ranges::count(social, ItemKind::person));
  report_.relationships -= static_cast<std::size_t>(std::ranges::count(social, ItemKind::relationship));
  report_.skipped += social.size();
}

Result<> BundleImporter::add_member(const std::string& member, const json::value& value) {
  if (value.is_null()) {
    return {};
  }
  if (member == "format") {
    has_format_ = value.is_string() && value.get_string() == bundle_format;
    return has_format_ ? Result<>() : not_a_bundle();
  }
  if (member == "version") {
    return check_version(value);
  }
  if (member == "episodes" || member == "knowledge" || member == "people" || member == "relationships" ||
      section_named(member) != nullptr) {
    return fail(ErrorCode::validation_failed, "it must be a list");
  }
  return member == "soul" ? add_soul(value) : Result<>();
}

Result<> BundleImporter::add_element(const std::string& member, const json::value& value) {
  if (member == "episodes") {
    return add_episode(value);
  }
  if (member == "knowledge") {
    return add_fact(value);
  }
  if (member == "people") {
    return add_person(value);
  }
  if (member == "relationships") {
    return add_relationship(value);
  }
  if (member == soul_history_member) {
    has_soul_history_ = true;
    return add_soul_change(value);
  }
  if (BundleSection* section = section_named(member)) {
    json::array& items = section_items_[section];
    items.push_back(value);
    return section->check_item(value, items.size() - 1);
  }
  if (report_.ignored.size() < 100) {
    report_.ignored.insert(member);
  }
  return {};
}

Result<> BundleImporter::add_episode(const json::value& value) {
  Fields fields(value);
  Episode episode = episode_from(fields);
  episode.id = id_from(fields, "ep", value);
  episode.is_summary = fields.flag("is_summary").value_or(false);
  episode.outdated_at = time_from(fields, "outdated_at");
  episode.provenance = provenance_from(fields);
  if (fields.error() || is_known(episode.id)) {
    return fields.check();
  }
  ++report_.episodes;
  return episodes_.insert(std::move(episode), stage_);
}

Result<> BundleImporter::add_fact(const json::value& value) {
  Fields fields(value);
  Fact fact = fact_from(fields);
  fact.id = id_from(fields, "fact", value);
  fact.confirmed_at = time_from(fields, "confirmed_at");
  fact.replaced_by = fields.string("replaced_by");
  fact.stated_until = fact.replaced_by ? time_from(fields, "stated_until") : fact.valid_until;
  fact.reopened = fields.flag("reopened").value_or(false);
  fact.provenance = provenance_from(fields);
  if (fields.error() || is_known(fact.id)) {
    return fields.check();
  }
  const auto key = TRY(knowledge_.insert(std::move(fact), stage_));
  ++(key ? report_.knowledge : report_.skipped);
  return {};
}

Result<> BundleImporter::add_person(const json::value& value) {
  const Alias name = TRY(name_from(value, "person"));
  const ItemKey person = TRY(add_name(name, std::nullopt));
  for (const json::value& entry : array_at(object_or_empty(value), "aliases")) {
    Alias alias = TRY(name_from(entry, "alias"));
    alias.provenance.scope = name.provenance.scope;
    std::ignore = TRY(add_name(alias, person));
  }
  return {};
}

Result<> BundleImporter::add_relationship(const json::value& value) {
  Fields fields(value);
  const Relationship relationship{id_from(fields, "rel", value), fields.required_string("person"),
                                  fields.required_string("relation"), fields.required_string("other"),
                                  provenance_from(fields)};
  if (fields.error() || is_known(relationship.id)) {
    return fields.check();
  }
  const auto find_or_add = [&](const std::string& name) {
    const auto known = people_.key_of(name, relationship.provenance.scope, stage_);
    return known ? *known : add_name({new_id("person"), name, relationship.provenance}, std::nullopt);
  };
  const ItemKey person = TRY(find_or_add(relationship.person));
  const ItemKey other = TRY(find_or_add(relationship.other));
  if (people_.key_of(person, relationship.relation, other)) {
    ++report_.skipped;
    return {};
  }
  ++report_.relationships;
  return people_.insert(relationship, person, other, stage_);
}

Result<> BundleImporter::add_soul(const json::value& value) {
  // An export has a history, and may come from a soul that imports have filled past the limits.
  if (!has_soul_history_) {
    TRY(check_soul_size(value));
    if (const json::value* core = object_or_empty(value).if_contains("core")) {
      TRY(check_soul_size(*core));
    }
  }
  TRY(soul_from_json(value));
  TRY(wanted_profile_from(value));
  given_soul_ = value.as_object();
  return {};
}

Result<> BundleImporter::add_soul_change(const json::value& value) {
  Fields fields(value);
  SoulChange change{
      .id = id_from(fields, "soul", value),
      .part = enum_named<SoulPart>(
                  fields.one_of("part", {"identity", "value", "pattern", "profile"}).value_or("pattern"))
                  .value(),
      .is_removal = fields.one_of("action", {"added", "removed"}) == "removed",
      .text = fields.required_string("text"),
      .source = fields.string("source").value_or("import"),
      .changed_at = time_from(fields, "changed_at"),
      .provenance = provenance_from(fields)};
  if (fields.error() || is_known(change.id)) {
    return fields.check();
  }
  ++report_.soul_changes;
  return soul_.insert(std::move(change), stage_);
}

/// Returns the person who has the name in the end.
Result<ItemKey> BundleImporter::add_name(Alias name, std::optional<ItemKey> person) {
  if (const auto owner = people_.key_of(name.name, name.provenance.scope, stage_)) {
    ++report_.skipped;
    return *owner;
  }
  if (is_known(name.id)) {
    name.id = new_id(person ? "alias" : "person");
  }
  report_.people += person ? 0 : 1;
  return people_.insert_name(std::move(name), person, stage_);
}

bool BundleImporter::is_known(const std::string& id) {
  const bool known =
      ledger_.database().query_integer("SELECT 1 FROM memory_items WHERE id = ?", {id}).has_value();
  report_.skipped += known ? 1 : 0;
  return known;
}

BundleSection* BundleImporter::section_named(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &BundleSection::list_name);
  return found == sections_.end() ? nullptr : *found;
}

Result<> BundleImporter::finish_sections() {
  for (BundleSection* section : sections_) {
    std::size_t& count = report_.others[std::string(section->list_name())];
    for (const json::value& item : section_items_[section]) {
      const auto is_new = TRY(section->import_item(item));
      ++(is_new ? count : report_.skipped);
    }
  }
  return {};
}

/// A soul that has changed keeps its core, and takes the bundle's changes after its own. One that has not, or
/// one that is given without a history, becomes the bundle's.
Result<> BundleImporter::finish_soul() {
  const bool has_own_changes = soul_.history().size() > report_.soul_changes;
  if (!given_soul_ || (has_own_changes && given_soul_->contains("history"))) {
    return {};
  }
  if (const json::value* given_core = given_soul_->if_contains("core");
      given_core != nullptr && !has_own_changes) {
    const Soul core = TRY(soul_from_json(*given_core, {}, "soul.core"));
    TRY(soul_.replace_core(core));
  }
  TRY(take_profile(*given_soul_, Profile(ledger_, soul_)));
  return soul_.replace(soul_from_json(*given_soul_, soul_.current()).value(), "import");
}

}  // namespace engine::memory
