#include "recall/corrections/patches.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "memory/item_json.hpp"
#include "memory/search/words.hpp"
#include "memory/wording.hpp"
#include "recall/corrections/rewording.hpp"

namespace engine::recall {
namespace {

constexpr std::size_t max_aliases = 100;

using Names = std::initializer_list<std::string_view>;

/// Reads the changes to one item.
class Patch {
 public:
  Patch(const json::object& changes, Names editable, Names nullable = {}) : changes_(changes) {
    for (const auto& member : changes) {
      const std::string_view name = member.key();
      if (std::ranges::count(editable, name) == 0) {
        fields_.reject(head_of(name, 100),
                       fmt::format("cannot be changed; these can: {}", fmt::join(editable, ", ")));
      } else if (member.value().is_null() && std::ranges::count(nullable, name) == 0) {
        fields_.reject(name, "cannot be null");
      }
    }
  }

  [[nodiscard]] bool has(std::string_view name) const { return changes_.get_object().contains(name); }
  Fields& fields() { return fields_; }

  void set(std::string_view name, std::string& text) {
    if (has(name)) {
      text = fields_.string(name).value_or("");
    }
  }

  void set(std::string_view name, std::optional<Time>& time) {
    if (has(name)) {
      time = memory::time_from(fields_, name);
    }
  }

 private:
  json::value changes_;
  Fields fields_{changes_};
};

}  // namespace

Result<json::object> changes_in(json::value patch, const json::object& item) {
  TRY(Fields(patch).check());
  json::object changes;
  for (auto& member : patch.get_object()) {
    if (const json::value* own = item.if_contains(member.key()); own == nullptr || *own != member.value()) {
      changes[member.key()] = std::move(member.value());
    }
  }
  // The answer to an earlier correction has these beside the item's own members.
  changes.erase("changed");
  changes.erase("left");
  return changes;
}

Result<memory::Episode> patched(memory::Episode episode, const json::object& changes) {
  Patch patch(changes, {"content", "speaker", "occurred_at"}, {"speaker"});
  patch.set("content", episode.content);
  patch.set("speaker", episode.speaker);
  patch.set("occurred_at", episode.occurred_at);
  if (patch.has("content")) {
    episode.outdated_at.reset();
  }
  return patch.fields().result(std::move(episode));
}

Result<memory::Fact> patched(memory::Fact fact, const json::object& changes, Time now) {
  Patch patch(changes,
              {"content", "subject", "attribute", "value", "type", "confidence", "valid_from", "valid_until"},
              {"attribute", "value", "valid_until"});
  patch.set("content", fact.content);
  patch.set("subject", fact.subject);
  patch.set("attribute", fact.attribute);
  patch.set("value", fact.value);
  patch.set("valid_from", fact.valid_from);
  fact.valid_until = fact.stated_until;
  patch.set("valid_until", fact.valid_until);
  if (const auto type = patch.fields().one_of("type", {"fact", "rule", "heuristic"})) {
    fact.type = enum_named<memory::FactType>(*type).value_or(fact.type);
  }
  if (const auto confidence = patch.fields().number("confidence", 0, 1)) {
    fact.confidence = *confidence;
    fact.confirmed_at = now;
  }
  return patch.fields().result(std::move(fact));
}

Result<FactWording> wording_in_step(const memory::Fact& before, const memory::Fact& wanted,
                                    const json::object& changes) {
  FactWording wording{.content = wanted.content, .value = wanted.value};
  // The store refuses text that is too long, which is not worth reading first.
  if (wanted.content.size() > memory::max_memory_text_bytes ||
      wanted.value.size() > memory::max_memory_label_bytes) {
    return wording;
  }
  const auto states = [&](std::string_view value) {
    return memory::sentences_quoted(wanted.content, value).has_value();
  };
  if (changes.contains("content")) {
    if (!changes.contains("value") && !states(wanted.value)) {
      wording.value.clear();
    }
  } else if (changes.contains("value") && !trim(wanted.value).empty() && !before.value.empty()) {
    // A model is shown the content alone.
    if (!states(wanted.value) && !states(before.value)) {
      return invalid_field("content",
                           "must be corrected too, since it does not hold the old `value` to replace");
    }
    wording.content = with_words_replaced(wanted.content, before.value, trim(wanted.value));
  }
  return wording;
}

Result<memory::Person> patched(memory::Person person, const json::object& changes) {
  Patch patch(changes, {"name", "aliases"});
  const auto is_user = [&] { return memory::comparable_name(person.name) == "user"; };
  const bool was_user = is_user();
  patch.set("name", person.name);
  if (is_user() != was_user) {
    patch.fields().reject("name",
                          "cannot be changed from or to `user`, which stands for the user: use an alias");
  }
  if (const auto names = patch.fields().strings("aliases")) {
    if (names->size() > max_aliases) {
      return invalid_field("aliases", "must have at most 100 entries");
    }
    const std::vector<memory::Alias> known = std::exchange(person.aliases, {});
    for (const std::string& name : *names) {
      const auto found = std::ranges::find(known, name, &memory::Alias::name);
      person.aliases.push_back(found != known.end() ? *found : memory::Alias{.name = name});
    }
  }
  std::erase_if(person.aliases, [&](const memory::Alias& alias) {
    return memory::comparable_name(alias.name) == memory::comparable_name(person.name);
  });
  return patch.fields().result(std::move(person));
}

Result<memory::Relationship> patched(memory::Relationship relationship, const json::object& changes) {
  Patch patch(changes, {"person", "relation", "other"});
  patch.set("person", relationship.person);
  patch.set("relation", relationship.relation);
  patch.set("other", relationship.other);
  return patch.fields().result(std::move(relationship));
}

}  // namespace engine::recall
