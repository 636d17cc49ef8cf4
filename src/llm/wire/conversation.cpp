#include "llm/wire/conversation.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "llm/wire/media.hpp"
#include "llm/wire/property_names.hpp"

namespace engine::llm {
namespace {

/// A document's note takes its place, and does not go with it.
std::string_view caption_of(const MediaBlock& media) {
  return media.kind == MediaKind::document ? std::string_view() : media.note;
}

constexpr std::string_view restart_key = "reasoning_restarts";

bool is_blank(std::string_view text) {
  return trim(text).empty();
}

bool is_thinking(const Block& block) {
  return std::holds_alternative<ThinkingBlock>(block);
}

std::string joined(std::string_view first, std::string_view second) {
  return fmt::format("{}{}{}", first, first.empty() || second.empty() ? "" : "\n\n", second);
}

bool restarts_reasoning(const Message& message) {
  const auto is_marked = [](const auto& block) {
    if constexpr (requires { block.opaque; }) {
      return block.opaque.contains(restart_key);
    }
    return false;
  };
  return !message.content.empty() && std::visit(is_marked, message.content.front());
}

/// Whether the tool is listed and `use_tool` is not, as after a change of agent.
bool is_only_direct(std::string_view name, const SharedTools& tools) {
  const auto lists = [&](std::string_view wanted) {
    return std::ranges::any_of(tools, [&](const auto& tool) { return tool->name == wanted; });
  };
  return lists(name) && !lists("use_tool");
}

/// The first message whose signed reasoning may be replayed.
std::size_t first_replayable(const Outgoing& outgoing) {
  const ModelRequest& request = outgoing.request;
  if (outgoing.without_reasoning) {
    return request.messages.size();
  }
  std::size_t first = request.stale_reasoning_before;
  for (std::size_t index = first; index < request.messages.size(); ++index) {
    const Message& message = *request.messages[index];
    if (message.origin == outgoing.model.origin && restarts_reasoning(message)) {
      first = index;
    }
  }
  return first;
}

}  // namespace

Conversation::Conversation(const Outgoing& outgoing)
    : outgoing_(outgoing), aliases_(outgoing.request.tools), rounds_(1) {
  const ModelRequest& request = outgoing.request;
  for (const auto& tool : request.tools) {
    if (outgoing.model.is_claude && has_unportable_property(tool->input_schema)) {
      renamed_tools_.emplace(tool->name, tool.get());
    }
  }
  const std::size_t stale_before = first_replayable(outgoing);
  for (std::size_t index = 0; index < request.messages.size(); ++index) {
    const Message& message = *request.messages[index];
    if (message.role == Role::assistant) {
      add_model_message(message, index < stale_before);
      continue;
    }
    user_has_spoken_ = true;
    for (const Block& block : message.content) {
      add_user_block(block);
    }
  }
  close_user_turn();
}

void Conversation::add_model_message(const Message& message, bool is_stale) {
  const auto end = std::find_if(message.content.rbegin(), message.content.rend(), is_answer).base();
  if (end == message.content.begin()) {
    return;
  }
  const bool is_own = message.origin == outgoing_.model.origin;
  // Calls that were stored apart, with no result between them, are one turn. Any other two replies get a
  // user's turn between them, the same that stood last in the request for the second.
  if (awaited_ids_.empty() || user_has_spoken_) {
    close_user_turn();
    rounds_.back().model = {.is_own = is_own, .replays_reasoning = is_own && !is_stale};
    rounds_.emplace_back();
  }
  auto& items = rounds_[rounds_.size() - 2].model.items;
  // Anthropic checks the place of each signed block, which dropping a blank one before it would change.
  const bool keeps_places = outgoing_.wire == Wire::anthropic && is_own && !is_stale;
  const auto blanks_end =
      keeps_places ? std::find_if(std::reverse_iterator(end), message.content.rend(), is_thinking).base()
                   : message.content.begin();
  for (auto block = message.content.begin(); block != end; ++block) {
    if (const auto* call = std::get_if<ToolCall>(&*block)) {
      items.emplace_back(send(*call, is_own));
    } else if (const auto* text = std::get_if<TextBlock>(&*block)) {
      if (!is_blank(text->text) || block < blanks_end) {
        items.emplace_back(text);
      }
    } else if (const auto* thinking = std::get_if<ThinkingBlock>(&*block); thinking != nullptr && is_own) {
      items.emplace_back(thinking);
    }
  }
}

SentCall Conversation::send(const ToolCall& call, bool is_own) {
  // Some compatible servers read meaning into their own ids, such as "functions.bash:0".
  const bool is_acceptable =
      is_portable_call_id(call.id) || (is_own && outgoing_.wire == Wire::chat && fits_as_call_id(call.id));
  std::string_view id = is_acceptable ? call.id : keep(derived_call_id(call.id));
  while (!sent_ids_.insert(id).second) {
    id = keep(derived_call_id(fmt::format("{} {}", id, sent_ids_.size())));
  }
  SentCall sent{&call, id, aliases_.alias_of(call.name)};
  if (call.is_wrapped && !is_only_direct(call.name, outgoing_.request.tools)) {
    sent.name = "use_tool";
    sent.renamed_input = json::object{{"name", call.name}, {"arguments", call.input}};
  } else if (const auto tool = renamed_tools_.find(call.name); tool != renamed_tools_.end()) {
    sent.renamed_input = with_wire_names(call.input, tool->second->input_schema);
  }
  awaited_ids_.push_back(call.id);
  rounds_.back().user.results.push_back({.id = id, .name = sent.name});
  return sent;
}

void Conversation::add_user_block(const Block& block) {
  std::visit(Overloaded{
                 [&](const TextBlock& text) { add_text(text.text); },
                 [&](const ContextBlock& context) { add_text(context.text); },
                 [&](const MediaBlock& media) {
                   rounds_.back().user.parts.push_back(admit(media));
                   add_text(caption_of(media));
                 },
                 [&](const ToolResult& result) { add_result(result); },
                 [](const auto& /*only_a_model_writes_these*/) {},
             },
             block);
}

void Conversation::add_text(std::string_view text) {
  if (!is_blank(text)) {
    rounds_.back().user.parts.emplace_back(text);
  }
}

void Conversation::add_result(const ToolResult& result) {
  const ToolOutput& output = result.output;
  std::string_view text = !output.error ? output.text : keep(joined(output.error_text(), output.text));
  auto& results = rounds_.back().user.results;
  std::size_t slot = 0;
  while (slot < results.size() && (awaited_ids_[slot] != result.call_id || !results[slot].text.empty())) {
    ++slot;
  }
  if (slot == results.size()) {
    ++repairs_;
    add_text(keep(joined("[The result of an earlier tool call]", text)));
    return;
  }
  SentResult& sent = results[slot];
  for (const MediaBlock& media : output.media) {
    if (const Part part = admit(media); const auto* note = std::get_if<std::string_view>(&part)) {
      text = keep(joined(text, *note));
    } else {
      sent.media.push_back(&media);
      text = caption_of(media).empty() ? text : keep(joined(text, caption_of(media)));
    }
  }
  sent.text = is_blank(text) ? "(no text output)" : text;
  sent.failed = output.error.has_value();
}

void Conversation::close_user_turn() {
  UserTurn& user = rounds_.back().user;
  for (SentResult& result : user.results) {
    if (result.text.empty()) {
      ++repairs_;
      result.text = "outcome_unknown: no result was recorded for this call. Check before you repeat it.";
      result.failed = true;
    }
  }
  if (user.results.empty() && user.parts.empty()) {
    add_text(user_has_spoken_ ? "(empty message)" : "Continue.");
  }
  awaited_ids_.clear();
  user_has_spoken_ = false;
}

Part Conversation::admit(const MediaBlock& media) {
  const auto obstacle = media_obstacle(outgoing_.wire, outgoing_.model, media);
  if (media.kind == MediaKind::document && !media.note.empty() && (obstacle || media.is_prepared)) {
    return media.note;
  }
  if (obstacle) {
    return keep(fmt::format("[{} left out: this model {}]", name_of(media.kind), *obstacle));
  }
  has_media_ = true;
  media_bytes_ += media.base64 ? media.base64->size() : 0;
  return &media;
}

std::string_view Conversation::keep(std::string text) {
  return kept_.emplace_front(std::move(text));
}

std::vector<Part> UserTurn::parts_with_result_media() const {
  std::vector<Part> all;
  for (const SentResult& result : results) {
    if (!result.media.empty()) {
      all.emplace_back("[Returned by a tool call above]");
      all.insert(all.end(), result.media.begin(), result.media.end());
    }
  }
  all.insert(all.end(), parts.begin(), parts.end());
  return all;
}

bool is_answer(const Block& block) {
  const auto* text = std::get_if<TextBlock>(&block);
  return text != nullptr ? !is_blank(text->text) : std::holds_alternative<ToolCall>(block);
}

void mark_reasoning_restart(Reply& reply) {
  const auto mark = [](auto& block) {
    if constexpr (requires { block.opaque; }) {
      block.opaque[restart_key] = true;
    }
  };
  if (!reply.content.empty()) {
    std::visit(mark, reply.content.front());
  }
}

std::string flagged_text(const SentResult& result) {
  return fmt::format("{}{}", result.failed ? "Error: " : "", result.text);
}

std::optional<std::string> as_plain_text(const std::vector<Part>& parts) {
  std::string all;
  for (const Part& part : parts) {
    const auto* text = std::get_if<std::string_view>(&part);
    if (text == nullptr) {
      return std::nullopt;
    }
    all.append(all.empty() ? "" : "\n\n").append(*text);
  }
  return all;
}

}  // namespace engine::llm
