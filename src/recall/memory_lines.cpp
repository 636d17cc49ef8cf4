#include "recall/memory_lines.hpp"

#include <fmt/format.h>

#include "agent/context/shown_history.hpp"
#include "base/embedded.hpp"
#include "base/text.hpp"

namespace engine::recall {
namespace {

std::string to_the_minute(Time time) {
  return to_iso(time).substr(0, 16) + "Z";
}

std::string excerpt(std::string_view text, std::size_t bytes, std::optional<memory::Passage> passage) {
  if (text.size() <= bytes) {
    return std::string(text);
  }
  const auto [begin, end] = passage.value_or(memory::Passage());
  const std::size_t margin = (bytes - std::min(bytes, end - begin)) / 2;
  const std::size_t skipped = std::min(begin - std::min(begin, margin), text.size() - bytes);
  const std::string_view rest = tail_of(text, text.size() - skipped);
  return fmt::format("{}{}{}", skipped > 0 ? "[...] " : "", head_of(rest, bytes),
                     rest.size() > bytes ? " [...]" : "");
}

void add_ids(std::set<std::string>& shown, std::string_view text) {
  for (const std::string_view line : split(text, '\n')) {
    if (const auto parsed = line.starts_with(memory_line_start) ? parse_json(line) : json::value();
        parsed && parsed->is_object()) {
      shown.emplace(string_at(parsed->as_object(), "id"));
    }
  }
}

}  // namespace

std::string memory_block(std::string_view lines) {
  return fmt::format("{}{}{}</memory>", memory_block_start, embedded_file("prompts/recall.md"), lines);
}

std::string data_line(const json::object& fields) {
  return fmt::format("{}\n", fmt::join(split(dump(fields), '<'), "\\u003c"));
}

std::string line_of(const memory::Episode& episode, std::size_t bytes,
                    std::optional<memory::Passage> passage) {
  json::object fields{{"id", episode.id},
                      {"type", episode.is_summary ? "summary" : "message"},
                      {"at", to_the_minute(episode.occurred_at.value())}};
  if (!episode.speaker.empty()) {
    fields["from"] = episode.speaker;
  }
  if (episode.replaced_at) {
    fields["replaced"] = to_the_minute(*episode.replaced_at);
  }
  fields["text"] = excerpt(episode.content, bytes, passage);
  return data_line(fields);
}

std::string line_of(const memory::Fact& fact, std::size_t bytes, std::optional<memory::Passage> passage) {
  json::object fields{{"id", fact.id},
                      {"type", name_of(fact.type)},
                      {"at", to_the_minute(fact.valid_from.value())},
                      {"subject", fact.subject}};
  if (!fact.attribute.empty()) {
    fields["attribute"] = fact.attribute;
  }
  if (fact.valid_until) {
    fields[fact.replaced_by ? "replaced" : "until"] = to_the_minute(*fact.valid_until);
  }
  fields["text"] = excerpt(fact.content, bytes, passage);
  return data_line(fields);
}

std::string line_of(const memory::Person& person, std::size_t bytes, std::optional<memory::Passage> passage) {
  std::string text = person.name;
  for (const memory::Alias& alias : person.aliases) {
    text += ", also called " + alias.name;
  }
  for (const memory::Relationship& link : person.relationships) {
    text += fmt::format("; {} is {} of {}", link.person, link.relation, link.other);
  }
  return data_line({{"id", person.id}, {"type", "person"}, {"text", excerpt(text, bytes, passage)}});
}

std::vector<std::string> ids_shown_by(const memory::Person& person) {
  std::vector<std::string> ids{person.id};
  std::ranges::transform(person.aliases, std::back_inserter(ids), &memory::Alias::id);
  std::ranges::transform(person.relationships, std::back_inserter(ids), &memory::Relationship::id);
  return ids;
}

std::set<std::string> memories_shown_in(const journal::History& history) {
  std::set<std::string> shown;
  for (const auto& message : agent::shown_messages(history)) {
    for (const Block& block : message->content) {
      if (const auto* context = std::get_if<ContextBlock>(&block);
          context != nullptr && context->source == recall_source) {
        add_ids(shown, context->text);
      } else if (const auto* result = std::get_if<ToolResult>(&block);
                 result != nullptr && result->output.text.starts_with(memory_block_start)) {
        add_ids(shown, result->output.text);
      }
    }
  }
  return shown;
}

}  // namespace engine::recall
