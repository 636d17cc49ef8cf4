#include <algorithm>

#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "llm/wire/conversation.hpp"
#include "llm/wire/json_writer.hpp"
#include "llm/wire/schemas.hpp"

namespace engine::llm {
namespace {

constexpr std::int64_t min_thinking_budget = 1024;

void mark_for_cache(JsonWriter& out, bool is_breakpoint) {
  if (is_breakpoint) {
    out.literal("cache_control", R"({"type":"ephemeral"})");
  }
}

void write_anthropic_part(JsonWriter& out, const Part& part, bool is_breakpoint = false) {
  const auto block = out.object();
  if (const auto* text = std::get_if<std::string_view>(&part)) {
    out.text("type", "text");
    out.text("text", *text);
  } else {
    const MediaBlock& media = *std::get<const MediaBlock*>(part);
    out.text("type", name_of(media.kind));
    const auto source = out.object("source");
    out.text("type", media.base64 ? "base64" : "url");
    if (media.base64) {
      out.text("media_type", media.media_type);
      out.text("data", *media.base64);
    } else {
      out.text("url", media.url);
    }
  }
  mark_for_cache(out, is_breakpoint);
}

void write_result(JsonWriter& out, const SentResult& result, bool is_breakpoint) {
  const auto block = out.object();
  out.text("type", "tool_result");
  out.text("tool_use_id", result.id);
  if (result.failed) {
    out.value("is_error", true);
  }
  mark_for_cache(out, is_breakpoint);
  const auto content = out.array("content");
  write_anthropic_part(out, result.text);
  for (const MediaBlock* media : result.media) {
    write_anthropic_part(out, media);
  }
}

void write_anthropic_user_turn(JsonWriter& out, const UserTurn& turn, bool ends_in_breakpoint) {
  const auto message = out.object();
  out.text("role", "user");
  const auto content = out.array("content");
  for (const SentResult& result : turn.results) {
    write_result(out, result, ends_in_breakpoint && turn.parts.empty() && &result == &turn.results.back());
  }
  for (const Part& part : turn.parts) {
    write_anthropic_part(out, part, ends_in_breakpoint && &part == &turn.parts.back());
  }
}

bool is_replayed(const ThinkingBlock& thinking, const ModelTurn& turn) {
  return turn.replays_reasoning &&
         (thinking.opaque.contains("signature") || thinking.opaque.contains("data"));
}

void write_thinking(JsonWriter& out, const ThinkingBlock& thinking) {
  const auto block = out.object();
  if (thinking.opaque.contains("data")) {
    out.text("type", "redacted_thinking");
    out.copy("data", thinking.opaque);
  } else {
    out.text("type", "thinking");
    out.text("thinking", thinking.text);
    out.copy("signature", thinking.opaque);
  }
}

void write_anthropic_model_turn(JsonWriter& out, const ModelTurn& turn) {
  const auto message = out.object();
  out.text("role", "assistant");
  const auto content = out.array("content");
  const Overloaded write{
      [&](const TextBlock* text) { write_anthropic_part(out, text->text); },
      [&](const ThinkingBlock* thinking) {
        if (is_replayed(*thinking, turn)) {
          write_thinking(out, *thinking);
        }
      },
      [&](const SentCall& sent) {
        const auto block = out.object();
        out.text("type", "tool_use");
        out.text("id", sent.id);
        out.text("name", sent.name);
        out.value("input", sent.input());
      },
  };
  for (const auto& item : turn.items) {
    std::visit(write, item);
  }
}

/// The last user turn writes the cache. The one before reads what the previous request wrote, even when more
/// than the 20 blocks that the provider looks back lie between them.
void write_messages(JsonWriter& out, const std::vector<Round>& rounds, bool will_go_on) {
  const auto messages = out.array("messages");
  for (const Round& round : rounds) {
    write_anthropic_user_turn(out, round.user, will_go_on && &rounds.back() - &round < 2);
    if (!round.model.items.empty()) {
      write_anthropic_model_turn(out, round.model);
    }
  }
}

void write_anthropic_tools(JsonWriter& out, const Outgoing& outgoing, const ToolAliases& aliases) {
  const SharedTools& tools = outgoing.request.tools;
  if (outgoing.request.tools_off) {
    out.literal("tool_choice", R"({"type":"none"})");
  }
  const auto list = out.array("tools");
  for (const auto& tool : tools) {
    const auto entry = out.object();
    out.text("name", aliases.alias_of(tool->name));
    out.text("description", tool->description);
    out.literal("input_schema", adapted_schema_text(outgoing, *tool));
    mark_for_cache(out, tool == tools.back());
  }
}

/// Thinking by budget cannot be switched on within a run of tool calls that did not begin with it.
bool can_think_by_budget(const std::vector<Round>& rounds) {
  const auto run = std::find_if(rounds.rbegin(), rounds.rend(),
                                [](const Round& round) { return round.user.results.empty(); });
  if (run->model.items.empty()) {
    return true;
  }
  const auto* first = std::get_if<const ThinkingBlock*>(&run->model.items.front());
  return first != nullptr && is_replayed(**first, run->model);
}

void write_anthropic_options(JsonWriter& out, const Outgoing& outgoing, const std::vector<Round>& rounds) {
  json::object output_config;
  if (const auto temperature = outgoing.temperature()) {
    out.value("temperature", *temperature);
  }
  const std::optional<Effort> effort = outgoing.effort();
  if (outgoing.model.thinking == ThinkingStyle::budget) {
    if (outgoing.thinking_budget() >= min_thinking_budget && can_think_by_budget(rounds)) {
      out.value("thinking", json::object{{"type", "enabled"}, {"budget_tokens", outgoing.thinking_budget()}});
    }
  } else if (effort == Effort::none) {
    out.literal("thinking", R"({"type":"disabled"})");
  } else if (effort) {
    out.literal("thinking", R"({"type":"adaptive","display":"summarized"})");
    output_config["effort"] = name_of(*effort);
  }
  if (const json::object* schema = outgoing.output_schema()) {
    output_config["format"] = json::object{{"type", "json_schema"}, {"schema", *schema}};
  }
  if (!output_config.empty()) {
    out.value("output_config", output_config);
  }
}

}  // namespace

void encode_anthropic(JsonWriter& out, const Outgoing& outgoing, const Conversation& conversation) {
  const ModelRequest& request = outgoing.request;
  if (outgoing.vertex_version.empty()) {
    out.text("model", outgoing.model.name);
  } else {
    out.text("anthropic_version", outgoing.vertex_version);
  }
  out.value("max_tokens", outgoing.max_tokens());
  out.value("stream", true);
  write_anthropic_options(out, outgoing, conversation.rounds());
  if (!request.tools.empty()) {
    write_anthropic_tools(out, outgoing, conversation.aliases());
  }
  if (!trim(request.system).empty()) {
    const auto system = out.array("system");
    write_anthropic_part(out, request.system, true);
  }
  // Writing the cache costs extra, which a single question without tools would never earn back.
  write_messages(out, conversation.rounds(), !request.tools.empty() || conversation.rounds().size() > 1);
}

}  // namespace engine::llm
