#include "recall/forgetting/target.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include <fmt/format.h>

#include "journal/erasure.hpp"
#include "journal/message_store.hpp"
#include "memory/erasure_draft.hpp"
#include "memory/people.hpp"
#include "memory/profile.hpp"
#include "memory/wording.hpp"
#include "recall/forgetting/distinctive_values.hpp"
#include "rewind/rewind_store.hpp"
#include "security/secrets.hpp"

namespace engine::recall {
namespace {

/// The item, and what goes with a person: their aliases, their relationships and the facts about them. An
/// entry of the profile and its facts say the same, so they go together.
void add_items(std::map<memory::ItemKey, memory::ItemRecord>& items, brain::Database& database,
               memory::ItemRecord item) {
  for (const auto& keys :
       {memory::facts_about(database, item.key), memory::dependants_of(database, item.key)}) {
    for (const memory::ItemKey other : keys) {
      items.emplace(other, memory::read_record(database, other));
    }
  }
  const bool may_state_facts = item.kind == memory::ItemKind::soul_change;
  const memory::ItemKey key = item.key;
  items.emplace(key, std::move(item));
  for (const std::string& id :
       may_state_facts ? memory::read_links(database, key).origins : std::vector<std::string>()) {
    auto fact = memory::find_record(database, id);
    if (fact && fact->kind == memory::ItemKind::fact && !items.contains(fact->key)) {
      add_items(items, database, std::move(*fact));
    }
  }
}

std::string without_masks(std::string text) {
  for (auto begin = text.find("[REDACTED"); begin != std::string::npos;
       begin = text.find("[REDACTED", begin)) {
    const std::size_t end = text.find(']', begin);
    text.erase(begin, end == std::string::npos ? end : end + 1 - begin);
  }
  return text;
}

bool is_episode_of(const memory::ItemRecord& item, std::string_view message_id) {
  return item.is_verbatim && item.sources.front().message_id == message_id;
}

/// The ids of the versions that a message replaced by edits. One that a fork held at the time was not set
/// aside, and stays: it still stands there, with an episode of its own.
std::set<std::string> replaced_versions(brain::Database& database, const std::string& message_id) {
  std::set<std::string> ids;
  for (const std::int64_t task : journal::MessageStore(database).tasks_with(message_id)) {
    const journal::StoredMessage message = journal::MessageStore(database).find(task, message_id).value();
    const journal::MessageNodes nodes = journal::read_outline(database, task).messages;
    if (!nodes.at(message.key).is_request) {
      continue;
    }
    std::int64_t later = message.key;
    for (const auto& [key, node] : std::views::reverse(nodes)) {
      if (key >= later || node.parent != message.parent || !node.is_request) {
        continue;
      }
      // What is sent after a rewind takes the same place, and is no version of what was there.
      if (rewind::RewindStore(database).was_rewound_before(task, key, later)) {
        break;
      }
      later = key;
      if (memory::has_tombstone(database, node.id)) {
        ids.insert(node.id);
      }
    }
  }
  return ids;
}

/// What led to a reply, since the user's last message.
struct Exchange {
  std::string request_id;
  std::string request;
  /// The user's answers to the model's questions.
  std::vector<std::string> answers;
  /// The model called a tool that may have told it something new.
  bool has_used_other_tools = false;
  /// The inputs of the reply's own calls.
  std::vector<json::object> inputs;
};

/// Nothing unless the journal has a reply with this id.
std::optional<Exchange> exchange_before(brain::Database& database, const std::string& reply_id) {
  journal::MessageStore messages(database);
  const std::vector<std::int64_t> tasks = messages.tasks_with(reply_id);
  const auto reply = tasks.empty() ? std::nullopt : messages.find(tasks.front(), reply_id);
  if (!reply || reply->message.role != Role::assistant) {
    return std::nullopt;
  }
  Exchange exchange;
  for (const ToolCall* call : blocks_of<ToolCall>(reply->message)) {
    exchange.inputs.push_back(call->input);
  }
  std::map<std::string, std::string> results;
  messages.walk_back(reply->parent, [&](const journal::StoredMessage& stored) {
    for (const ToolResult* result : blocks_of<ToolResult>(stored.message)) {
      results[result->call_id] = result->output.text;
    }
    for (const ToolCall* call : blocks_of<ToolCall>(stored.message)) {
      if (call->name == question_tool_name) {
        exchange.answers.push_back(results[call->id]);
      }
      exchange.has_used_other_tools =
          exchange.has_used_other_tools ||
          !(call->name.starts_with("knowledge_") || call->name.contains("memory_"));
    }
    if (stored.message.role == Role::user) {
      exchange.request_id = stored.message.id;
      exchange.request = text_of(stored.message);
    }
    return exchange.request.empty();
  });
  return exchange;
}

/// True for "I'm pregnant!", and not for an order or a question.
bool is_one_sentence_about_speaker(std::string_view text) {
  constexpr std::array<std::string_view, 4> first_person{"i", "my", "we", "our"};
  const std::vector<memory::PlacedWord> words = memory::placed_words(text);
  return memory::sentences_of(text).size() == 1 && !text.contains('?') && !words.empty() &&
         std::ranges::count(first_person, words.front().text) > 0;
}

class TargetBuilder {
 public:
  TargetBuilder(brain::Database& database, std::set<std::string> item_ids)
      : database_(database), target_{.item_ids = std::move(item_ids)} {}

  void add_message(const memory::ItemRecord& episode) {
    for (const memory::Source& source : episode.sources) {
      target_.message_ids.insert(source.message_id);
      add_text(text_of_message(source.message_id).value_or(episode.text));
      if (memory::read_provenance(database_, episode.key).corrected_at) {
        add_text(episode.text);
      }
      for (const std::string& id : replaced_versions(database_, source.message_id)) {
        target_.message_ids.insert(id);
        add_text(text_of_message(id).value());
      }
    }
  }

  void add_statement(const memory::ItemRecord& item) {
    Statement statement = statement_of(item);
    for (const memory::Source& source : item.sources) {
      read_source(statement, item, source);
      target_.source_ids.insert(source.message_id);
    }
    for (const std::string& reply_id : item.written_for) {
      read_turn_that_wrote(statement, item, reply_id);
      target_.source_ids.insert(reply_id);
    }
    target_.traces.add_runs(item.text);
    for (const std::string& value : statement.own_values()) {
      target_.traces.add_value(value);
    }
    if (item.kind == memory::ItemKind::fact) {
      target_.fact_texts.insert(item.text);
    }
    target_.statements.add(std::move(statement));
  }

  Target take() {
    target_.since = first_written_.value_or(Time());
    for (const auto& [id, source] : sources_) {
      if ((source.is_unsure || !source.has_sentence) && !target_.message_ids.contains(id)) {
        target_.left.push_back({source.task_id, id, episode_of(id)});
      }
    }
    return std::move(target_);
  }

 private:
  /// What was found in a message of the user, and in their answers after it.
  struct Findings {
    std::string task_id;
    bool has_sentence = false;
    bool is_unsure = false;
  };

  void read_source(Statement& statement, const memory::ItemRecord& item, const memory::Source& source) {
    // If a reply is the source, the user may have said it just before, in words that it does not share.
    const std::optional<Exchange> exchange = exchange_before(database_, source.message_id);
    const std::string& message_id = exchange ? exchange->request_id : source.message_id;
    std::set<std::string> texts = wordings_of(message_id);
    std::erase_if(texts, [](const std::string& text) { return text.empty() || text == erased_text; });
    if (exchange) {
      texts.insert(exchange->answers.begin(), exchange->answers.end());
      for (const std::string& text : wordings_of(source.message_id)) {
        add_sentences(item, statement.read_source(text, source.quotation));
      }
    }
    Findings found{.task_id = source.task_id};
    for (const std::string& text : texts) {
      const Statement::Reading reading = statement.read_source(text, source.quotation);
      add_sentences(item, reading);
      found.has_sentence = found.has_sentence || !reading.sentences.empty();
      found.is_unsure = found.is_unsure || reading.is_unsure;
    }
    const bool has_no_other_origin =
        item.kind == memory::ItemKind::fact && !(exchange && exchange->has_used_other_tools);
    if (!found.has_sentence && !texts.empty() && has_no_other_origin &&
        std::ranges::all_of(texts, is_one_sentence_about_speaker)) {
      for (const std::string& text : texts) {
        statement.add_source_sentence(text);
        add_sentences(item, {.sentences = {text}});
      }
      found.has_sentence = true;
    }
    // A summary is no statement of the user's, so nothing of theirs is expected to go with it.
    if (!texts.empty() && item.kind != memory::ItemKind::episode) {
      Findings& all = sources_.try_emplace(message_id, found).first->second;
      all.has_sentence = all.has_sentence || found.has_sentence;
      all.is_unsure = all.is_unsure || found.is_unsure;
    }
  }

  void read_turn_that_wrote(Statement& statement, const memory::ItemRecord& item,
                            const std::string& reply_id) {
    const std::optional<Exchange> exchange = exchange_before(database_, reply_id);
    if (!exchange) {
      return;
    }
    std::set<std::string> texts(exchange->answers.begin(), exchange->answers.end());
    if (std::ranges::count(item.sources, exchange->request_id, &memory::Source::message_id) == 0) {
      texts.merge(wordings_of(exchange->request_id));
    }
    for (const std::string& text : texts) {
      add_sentences(item, statement.read_context(text));
    }
    // The call may quote too few of the user's words to make a run.
    for (const json::object& input : exchange->inputs) {
      if (string_at(input, "content") == item.text && input.contains("quotation")) {
        statement.add_quotation(string_at(input, "quotation"));
      }
    }
  }

  void add_sentences(const memory::ItemRecord& item, const Statement::Reading& reading) {
    for (const std::string_view sentence : reading.sentences) {
      // Only the message still has a value that memory has masked.
      if (security::contains_mask(item.text)) {
        add_text(sentence);
      } else {
        target_.traces.add_runs(sentence);
      }
    }
  }

  std::string episode_of(const std::string& message_id) {
    for (const memory::ItemRecord* item : items_.items_linked_to(message_id)) {
      if (is_episode_of(*item, message_id)) {
        return item->id;
      }
    }
    return "";
  }

  void add_text(std::string_view text) {
    target_.traces.add_runs(text);
    const std::string unmasked = without_masks(std::string(text));
    for (const std::string_view value : distinctive_values(unmasked)) {
      target_.traces.add_value(value);
    }
  }

  /// Reads the journal, since an episode has only a message's start, with secrets masked.
  std::optional<std::string> text_of_message(const std::string& id) {
    journal::MessageStore messages(database_);
    const std::vector<std::int64_t> tasks = messages.tasks_with(id);
    if (tasks.empty()) {
      return std::nullopt;
    }
    const Message message = messages.find(tasks.front(), id).value().message;
    first_written_ = std::min(first_written_.value_or(Time::max()), message.created_at);
    return text_of(message);
  }

  /// A message's text in the journal and in its episode, which may differ.
  std::set<std::string> wordings_of(const std::string& message_id) {
    std::set<std::string> texts{text_of_message(message_id).value_or("")};
    for (const memory::ItemRecord* item : items_.items_linked_to(message_id)) {
      if (is_episode_of(*item, message_id)) {
        texts.insert(item->text);
      }
    }
    return texts;
  }

  std::vector<std::string> siblings_of(const memory::ItemRecord& item) {
    std::vector<std::string> texts;
    for (const memory::Source& source : item.sources) {
      for (const memory::ItemRecord* linked : items_.items_linked_to(source.message_id)) {
        const memory::ItemRecord& other = *linked;
        // An entry of the profile claims no more than its facts do.
        const bool is_claim =
            other.kind == memory::ItemKind::fact ||
            (other.kind == memory::ItemKind::soul_change && !memory::is_profile_entry(database_, other.key));
        // A rule is stored as its whole sentence, which may state the item too.
        const bool is_same_sentence = other.text == source.quotation;
        if (is_claim && !is_same_sentence && !target_.item_ids.contains(other.id)) {
          texts.push_back(other.text);
        }
      }
    }
    return texts;
  }

  Statement statement_of(const memory::ItemRecord& item) {
    if (item.kind == memory::ItemKind::person || item.kind == memory::ItemKind::alias) {
      return {item.text, "", item.text, {}};
    }
    if (const auto link = memory::read_relationship(database_, item.key)) {
      const std::string names = fmt::format("{} {}", link->person, link->other);
      return {fmt::format("{} {}", names, link->relation), names, link->relation, siblings_of(item)};
    }
    return {without_masks(item.text), item.subject, without_masks(item.value), siblings_of(item)};
  }

  brain::Database& database_;
  /// It reads each item once, however many of the messages it is linked to.
  memory::ErasureDraft items_{database_};
  Target target_;
  /// By the id of a user's message that a statement came from.
  std::map<std::string, Findings> sources_;
  std::optional<Time> first_written_;
};

}  // namespace

Result<Target> target_of(brain::Database& database, const std::vector<std::string>& ids,
                         const std::vector<memory::ItemKind>& kinds) {
  std::map<memory::ItemKey, memory::ItemRecord> items;
  for (const std::string& id : ids) {
    auto item = memory::find_record(database, id);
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

}  // namespace engine::recall
