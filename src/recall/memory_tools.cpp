#include "recall/memory_tools.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "brain/transaction.hpp"
#include "memory/profile.hpp"
#include "memory/rules.hpp"
#include "memory/side_effects.hpp"
#include "recall/call_sources.hpp"
#include "recall/forgetting/forget_tool.hpp"
#include "recall/forgetting/steps.hpp"
#include "recall/memory_lines.hpp"
#include "recall/memory_tool.hpp"
#include "recall/retrieval.hpp"
#include "recall/soul_prompt.hpp"
#include "recall/working_notes.hpp"

namespace engine::recall {
namespace {

constexpr std::size_t bytes_per_found_item = 1500;
constexpr std::int64_t default_limit = 10;
constexpr std::size_t max_notes = 50;

constexpr std::string_view search_schema = R"({"type": "object", "required": ["query"], "properties": {
  "query": {"type": "string"}, "limit": {"type": "integer", "minimum": 1, "maximum": 30}}})";

constexpr std::string_view knowledge_schema = R"({"type": "object", "required": ["content"], "properties": {
  "content": {"type": "string", "maxLength": 2000, "description": "A statement that is clear by itself"},
  "type": {"type": "string", "enum": ["fact", "heuristic", "rule", "soul"]},
  "subject": {"type": "string", "description": "Default: user"},
  "attribute": {"type": "string",
                "description": "Only where one value holds at a time, like employer: replaces the old one"},
  "value": {"type": "string"},
  "quotation": {"type": "string", "description": "The user's exact words for it. A rule or soul needs them"}}})";

constexpr std::string_view episode_schema = R"({"type": "object", "required": ["content"], "properties": {
  "content": {"type": "string"}}})";

constexpr std::string_view note_schema = R"({"type": "object", "required": ["key", "value"], "properties": {
  "key": {"type": "string", "minLength": 1, "maxLength": 100}, "value": {"type": "string", "maxLength": 16000}}})";

ToolOutput refused(const Error& error) {
  return tool_failure(Reason::invalid_input, error.message);
}

/// A tool whose writes rest on the conversation.
class WritingTool : public MemoryTool {
 public:
  using MemoryTool::MemoryTool;

 protected:
  /// What a write rests on.
  struct Grounds {
    std::string reply_id;
    memory::Provenance provenance;
    /// The user's own words for it, if they are needed and there are any.
    std::optional<std::string> words;
  };

  /// Hold `journal.rewrites` from here until the write, or an erasure could cut the words in between.
  Async<Grounds> find_grounds(const tools::CallContext& call,
                              std::function<Grounds(const CallSources&)> find) const {
    co_await wait_for_erasure(memory_, journal_);
    co_return co_await journal_.brain.read([&](brain::Database& reader) {
      const brain::Transaction snapshot(reader);
      const CallSources sources(reader, call.task_id, call.memory.scope);
      Grounds grounds = find(sources);
      grounds.reply_id = sources.reply_id();
      return grounds;
    });
  }

  /// Ties the write to the reply, so that a rewind past the call takes back what it wrote, even if that rests
  /// on an earlier message.
  ToolOutput write(const Grounds& grounds, const std::function<ToolOutput()>& action) const {
    ToolOutput output;
    memory::write_for(journal_.brain.database(), grounds.reply_id, [&] { output = action(); });
    return output;
  }
};

class SearchTool : public MemoryTool {
 public:
  using MemoryTool::MemoryTool;

  [[nodiscard]] tools::CallReview review(const json::object& /*input*/,
                                         const Workspace& /*workspace*/) const override {
    return {.replayable = true};
  }

  Async<ToolOutput> run(json::object input, tools::CallContext call) override {
    const auto limit = static_cast<std::size_t>(integer_at(input, "limit").value_or(default_limit));
    const std::size_t others = definition().name == "memory_search" ? limit : 0;
    co_await wait_for_erasure(memory_, journal_);
    const std::int64_t erasures = journal_.erasures;
    memory::SearchResults found = co_await memory_.search({.text = std::string(string_at(input, "query")),
                                                           .episodes = others,
                                                           .facts = limit,
                                                           .people = others,
                                                           .scope = call.memory.scope},
                                                          call.stop);
    co_await drop_outdated_hits(found, memory_, journal_, erasures);

    std::string lines;
    std::vector<std::string> ids;
    const auto add = [&](const auto& hits) {
      for (const auto& hit : hits) {
        lines += line_of(hit.item, bytes_per_found_item, hit.passage);
        std::ranges::move(ids_shown_by(hit.item), std::back_inserter(ids));
      }
    };
    add(found.facts);
    add(found.people);
    add(found.episodes);
    note_shown(call, ids);
    ToolOutput output{.text = lines.empty() ? "Nothing was found." : memory_block(lines)};
    if (found.degraded) {
      output.text += "\nThe search was limited: " + *found.degraded;
    }
    co_return output;
  }
};

class KnowledgeWriteTool : public WritingTool {
 public:
  using WritingTool::WritingTool;

  Async<ToolOutput> run(json::object input, tools::CallContext call) override {
    const std::string_view type = string_at(input, "type");
    const std::string content(string_at(input, "content"));
    const std::string_view quotation = string_at(input, "quotation");
    auto no_erasure = co_await journal_.rewrites.lock();
    if (type != "rule" && type != "soul") {
      const Grounds grounds = co_await find_grounds(
          call, [&](const CallSources& sources) { return grounds_of_fact(input, sources); });
      co_return write(grounds, [&] { return store_fact(input, grounds); });
    }
    const Grounds grounds = co_await find_grounds(call, [&](const CallSources& sources) -> Grounds {
      if (auto instruction = sources.instruction(quotation, content)) {
        return {.provenance = std::move(instruction->provenance), .words = std::move(instruction->text)};
      }
      return {.provenance = sources.provenance_of(content)};
    });
    if (!grounds.words) {
      no_erasure.reset();
      if (co_await call.authoriser->authorise(permissions::action::StoreRule{content}, call.stop)) {
        co_return tool_failure(
            Reason::permission_denied,
            "a rule or soul change needs a quotation from the user's message, or their approval");
      }
      co_await wait_for_erasure(memory_, journal_);
    }
    const std::string text = grounds.words.value_or(content);
    co_return write(grounds, [&] {
      return type == "rule" ? store(memory::rule_of(text, "tool", grounds.provenance))
                            : change_soul({text, grounds.provenance});
    });
  }

 private:
  static Grounds grounds_of_fact(const json::object& input, const CallSources& sources) {
    const std::string_view quotation = string_at(input, "quotation");
    Grounds grounds{.provenance = sources.provenance_of(string_at(input, "content"), quotation)};
    if (!grounds.provenance.sources.empty()) {
      grounds.words = sources.own_clauses(grounds.provenance.sources.front().message_id,
                                          quotation.empty() ? string_at(input, "value") : quotation);
    }
    return grounds;
  }

  ToolOutput store_fact(const json::object& input, const Grounds& grounds) {
    memory::Fact fact{
        .subject = input.contains("subject") ? std::string(string_at(input, "subject")) : "user",
        .attribute = std::string(string_at(input, "attribute")),
        .content = std::string(string_at(input, "content")),
        .type = enum_named<memory::FactType>(string_at(input, "type")).value_or(memory::FactType::fact),
        .source = "tool",
        .provenance = grounds.provenance};
    fact.value = fact.attribute.empty() ? "" : string_at(input, "value");
    if (memory_.knowledge().would_replace_rule(fact)) {
      return tool_failure(Reason::permission_denied,
                          "that subject and attribute hold one of the user's rules");
    }
    const auto stored = memory_.knowledge().store(fact);
    // The fact takes the place in the profile of the one that it replaced only in the user's own words.
    if (stored && grounds.words && memory_.profile().awaits(stored->fact) &&
        memory::is_stated_by(stored->fact, *grounds.words)) {
      std::ignore =
          memory_.profile().add(stored->fact, *grounds.words, "tool", fact.provenance.sources.front());
    }
    return outcome_of(stored);
  }

  ToolOutput store(memory::Fact fact) { return outcome_of(memory_.knowledge().store(std::move(fact))); }

  static ToolOutput outcome_of(const Result<memory::StoredFact>& stored) {
    if (!stored) {
      return refused(stored.error());
    }
    ToolOutput output{
        .text = fmt::format("{} as {}.", stored->merged ? "Already known" : "Stored", stored->fact.id)};
    if (!stored->replaced.empty()) {
      output.text += fmt::format(" It replaces {}.", fmt::join(stored->replaced, ", "));
    }
    return output;
  }

  ToolOutput change_soul(QuotedInstruction instruction) {
    const auto applied = memory_.soul().apply({.text = std::move(instruction.text),
                                               .source = "tool",
                                               .provenance = std::move(instruction.provenance)});
    return applied ? ToolOutput{.text = "It is part of your soul in new conversations."}
                   : refused(applied.error());
  }
};

class EpisodeWriteTool : public WritingTool {
 public:
  using WritingTool::WritingTool;

  Async<ToolOutput> run(json::object input, tools::CallContext call) override {
    memory::Episode episode{.content = std::string(string_at(input, "content")),
                            .task_id = call.task_id,
                            .speaker = "assistant",
                            .source = "tool",
                            .is_summary = true};
    const auto no_erasure = co_await journal_.rewrites.lock();
    const Grounds grounds = co_await find_grounds(call, [&](const CallSources& sources) {
      return Grounds{.provenance = sources.provenance_of(episode.content)};
    });
    episode.provenance = grounds.provenance;
    co_return write(grounds, [&] {
      const auto id = memory_.episodes().add(std::move(episode));
      return id ? ToolOutput{.text = fmt::format("Stored as {}.", *id)} : refused(id.error());
    });
  }
};

class NoteTool : public MemoryTool {
 public:
  using MemoryTool::MemoryTool;

  /// A task's own notes are how it plans, so they do not count as a change.
  [[nodiscard]] tools::CallReview review(const json::object& /*input*/,
                                         const Workspace& /*workspace*/) const override {
    return {};
  }

  Async<ToolOutput> run(json::object input, tools::CallContext call) override {
    if (call.task_id.empty()) {
      co_return tool_failure(Reason::unavailable, "working memory belongs to a task");
    }
    co_await wait_for_erasure(memory_, journal_);
    memory::Note note{.key = std::string(string_at(input, "key")),
                      .value = std::string(string_at(input, "value")),
                      .message_id = newest_request_id(journal_.brain.database(), call.task_id)};
    const std::vector<memory::Note> notes = memory_.working().notes(call.task_id);
    if (notes.size() >= max_notes && std::ranges::count(notes, note.key, &memory::Note::key) == 0) {
      co_return tool_failure(Reason::too_many,
                             fmt::format("a task has {} notes at most: erase one", max_notes));
    }
    write_note(memory_.working(), call.events, call.task_id, std::move(note), memory_.now());
    co_return ToolOutput{.text = "Noted."};
  }
};

}  // namespace

MemoryTools::MemoryTools(memory::Memory& memory, journal::Journal& journal, Eraser& eraser)
    : tools_{
          std::make_shared<SearchTool>(memory, journal, "memory_search",
                                       "Search earlier conversations, facts and people.", search_schema,
                                       tools::ToolTraits{.needs_recall = true}),
          std::make_shared<SearchTool>(
              memory, journal, "knowledge_search", "Search stored facts and rules.", search_schema,
              tools::ToolTraits{.summary = "knowledge_search(query): search stored facts and rules",
                                .needs_recall = true}),
          std::make_shared<KnowledgeWriteTool>(memory, journal, "knowledge_write",
                                               "Store or correct lasting knowledge. A rule is a standing "
                                               "instruction; soul changes your character.",
                                               knowledge_schema, tools::ToolTraits{.needs_storing = true}),
          std::make_shared<EpisodeWriteTool>(
              memory, journal, "memory_episode_write",
              "Record an event worth recalling. Messages are kept without this.", episode_schema,
              tools::ToolTraits{.summary = "memory_episode_write(content): record an event worth recalling",
                                .needs_storing = true}),
          make_forget_tool(memory, journal, eraser),
          std::make_shared<NoteTool>(
              memory, journal, "working_memory_write",
              "Keep a note for this task that outlasts summarising. An empty value erases it.", note_schema,
              tools::ToolTraits{
                  .summary = "working_memory_write(key, value): keep a note that outlasts summarising"})} {}

}  // namespace engine::recall
