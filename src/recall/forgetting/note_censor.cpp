#include "recall/forgetting/note_censor.hpp"

#include "base/text.hpp"
#include "journal/stored_json.hpp"
#include "recall/forgetting/shortened_copies.hpp"
#include "recall/memory_lines.hpp"

namespace engine::recall {
namespace {

constexpr std::string_view note_tool_name = "working_memory_write";

}  // namespace

NoteCensor::NoteCensor(const Target& target, const std::vector<memory::Note>& notes) : target_(target) {
  for (const memory::Note& note : notes) {
    versions_.emplace(note.key, note);
  }
}

void NoteCensor::add_written_notes(const json::array& blocks, const std::string& request_id) {
  for (const json::value& block : blocks) {
    if (string_at(block.as_object(), "name") == note_tool_name) {
      const json::object& input = object_at(block.as_object(), "input");
      const memory::Note note{.key = journal::text_at(input, "key"),
                              .value = journal::text_at(input, "value"),
                              .message_id = request_id};
      versions_.emplace(note.key, note);
    }
  }
}

std::optional<memory::Note> NoteCensor::censored(memory::Note note, const Exposure& exposure) const {
  if (target_.message_ids.contains(note.message_id)) {
    return std::nullopt;
  }
  // It may have been written in another answer to its message.
  Exposure written{.has_seen = exposure.has_seen || exposed_request_ids_.contains(note.message_id),
                   .supplied = exposure.supplied};
  note.key = journal::censored(note.key, cutter_for(target_, written, Author::model));
  if (source_request_ids_.contains(note.message_id)) {
    written.turn = Exposure::Turn::source;
  }
  note.value = journal::censored(note.value, cutter_for(target_, written, Author::model));
  return note;
}

std::string NoteCensor::censored_lines(std::string_view text, const Exposure& exposure) const {
  std::string kept;
  for (const std::string_view line : split(text, '\n')) {
    const auto parsed = parse_json(line);
    if (!parsed || !parsed->is_object()) {
      kept.append(line).append("\n");
      continue;
    }
    memory::Note shown{.key = std::string(string_at(parsed->as_object(), "key")),
                       .value = std::string(string_at(parsed->as_object(), "value"))};
    shown.message_id = request_id_of(shown);
    if (const auto left = censored(shown, exposure); left == shown) {
      kept.append(line).append("\n");
    } else if (left) {
      kept += data_line({{"key", left->key}, {"value", left->value}});
    }
  }
  kept.pop_back();
  return kept;
}

std::string NoteCensor::request_id_of(const memory::Note& shown) const {
  for (auto [version, end] = versions_.equal_range(shown.key); version != end; ++version) {
    if (!version->second.message_id.empty() && is_copy_of(shown.value, version->second.value)) {
      return version->second.message_id;
    }
  }
  return "";
}

}  // namespace engine::recall
