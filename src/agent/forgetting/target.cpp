#include "agent/forgetting/target.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "agent/forgetting/distinctive_values.hpp"
#include "journal/message_store.hpp"
#include "memory/people.hpp"
#include "security/secrets.hpp"

namespace engine {
namespace {

/// The item, and what goes with a person: their aliases, their relationships and the facts about them.
void add_items(std::map<ItemKey, ItemRecord>& items, Database& database, ItemRecord item) {
  for (const auto& keys : {facts_about(database, item.key), dependants_of(database, item.key)}) {
    for (const ItemKey key : keys) {
      items.emplace(key, read_record(database, key));
    }
  }
  items.emplace(item.key, std::move(item));
}

std::string without_masks(std::string text) {
  for (auto begin = text.find("[REDACTED"); begin != std::string::npos;
       begin = text.find("[REDACTED", begin)) {
    const std::size_t end = text.find(']', begin);
    text.erase(begin, end == std::string::npos ? end : end + 1 - begin);
  }
  return text;
}

class TargetBuilder {
 public:
  TargetBuilder(Database& database, std::set<std::string> item_ids)
      : database_(database), target_{.item_ids = std::move(item_ids)} {}

  void add_message(const ItemRecord& episode) {
    for (const Source& source : episode.sources) {
      target_.message_ids.insert(source.message_id);
      add_text(text_of_message(source.message_id).value_or(episode.text));
    }
  }

  void add_statement(const ItemRecord& item) {
    Statement statement = statement_of(item);
    for (const Source& source : item.sources) {
      for (const std::string& text : wordings_of(source.message_id)) {
        for (const std::string_view sentence : statement.read_source(text, source.quotation)) {
          // Only the message still has a value that memory has masked.
          if (contains_mask(item.text)) {
            add_text(sentence);
          } else {
            target_.traces.add_runs(sentence);
          }
        }
      }
      target_.source_ids.insert(source.message_id);
    }
    target_.source_ids.insert(item.written_for.begin(), item.written_for.end());
    target_.traces.add_runs(item.text);
    for (const std::string& value : statement.own_values()) {
      target_.traces.add_value(value);
    }
    if (item.kind == ItemKind::fact) {
      target_.fact_texts.insert(item.text);
    }
    target_.statements.push_back(std::move(statement));
  }

  Target take() {
    target_.since = first_written_.value_or(Time());
    return std::move(target_);
  }

 private:
  void add_text(std::string_view text) {
    target_.traces.add_runs(text);
    const std::string unmasked = without_masks(std::string(text));
    for (const std::string_view value : distinctive_values(unmasked)) {
      target_.traces.add_value(value);
    }
  }

  /// From the journal, since an episode has only a message's start, with secrets masked.
  std::optional<std::string> text_of_message(const std::string& id) {
    MessageStore messages(database_);
    const std::vector<std::int64_t> tasks = messages.tasks_with(id);
    if (tasks.empty()) {
      return std::nullopt;
    }
    const Message message = messages.find(tasks.front(), id).value().message;
    first_written_ = std::min(first_written_.value_or(Time::max()), message.created_at);
    return text_of(message);
  }

  /// As the journal and as memory have a message.
  std::set<std::string> wordings_of(const std::string& message_id) {
    std::set<std::string> texts{text_of_message(message_id).value_or("")};
    for (const ItemKey key : items_linked_to(database_, message_id)) {
      if (const ItemRecord item = read_record(database_, key);
          item.is_verbatim && item.sources.front().message_id == message_id) {
        texts.insert(item.text);
      }
    }
    return texts;
  }

  std::vector<std::string> siblings_of(const ItemRecord& item) {
    std::vector<std::string> texts;
    for (const Source& source : item.sources) {
      for (const ItemKey key : items_linked_to(database_, source.message_id)) {
        const ItemRecord other = read_record(database_, key);
        const bool is_claim = other.kind == ItemKind::fact || other.kind == ItemKind::soul_change;
        // A rule is stored as its whole sentence, which may state the item too.
        const bool is_same_sentence = other.text == source.quotation;
        if (is_claim && !is_same_sentence && !target_.item_ids.contains(other.id)) {
          texts.push_back(other.text);
        }
      }
    }
    return texts;
  }

  Statement statement_of(const ItemRecord& item) {
    if (item.kind == ItemKind::person || item.kind == ItemKind::alias) {
      return {item.text, "", item.text, {}};
    }
    if (const auto link = read_relationship(database_, item.key)) {
      const std::string names = fmt::format("{} {}", link->person, link->other);
      return {fmt::format("{} {}", names, link->relation), names, link->relation, siblings_of(item)};
    }
    return {without_masks(item.text), item.subject, without_masks(item.value), siblings_of(item)};
  }

  Database& database_;
  Target target_;
  std::optional<Time> first_written_;
};

}  // namespace

Result<Target> target_of(Database& database, const std::vector<std::string>& ids,
                         const std::vector<ItemKind>& kinds) {
  std::map<ItemKey, ItemRecord> items;
  for (const std::string& id : ids) {
    auto item = find_record(database, id);
    if (!item || (!kinds.empty() && std::ranges::count(kinds, item->kind) == 0)) {
      return fail(ErrorCode::not_found, fmt::format("there is no such memory: {}", id));
    }
    add_items(items, database, std::move(*item));
  }
  std::set<std::string> item_ids;
  for (const auto& [key, item] : items) {
    item_ids.insert(item.id);
  }
  TargetBuilder builder(database, std::move(item_ids));
  for (const auto& [key, item] : items) {
    if (item.is_verbatim) {
      builder.add_message(item);
    } else {
      builder.add_statement(item);
    }
  }
  return builder.take();
}

}  // namespace engine
