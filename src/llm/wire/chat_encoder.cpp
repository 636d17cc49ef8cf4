#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "llm/wire/conversation.hpp"
#include "llm/wire/json_writer.hpp"
#include "llm/wire/media.hpp"
#include "llm/wire/schemas.hpp"

namespace engine::llm {
namespace {

void write_media(JsonWriter& out, const MediaBlock& media) {
  if (media.kind == MediaKind::image) {
    out.text("type", "image_url");
    const auto image = out.object("image_url");
    out.text("url", url_of(media));
  } else if (media.kind == MediaKind::document) {
    out.text("type", "file");
    const auto file = out.object("file");
    out.text("filename", "document.pdf");
    out.text("file_data", url_of(media));
  } else {
    out.text("type", "input_audio");
    const auto audio = out.object("input_audio");
    out.text("data", *media.base64);
    out.text("format", audio_format_of(media));
  }
}

void write_parts(JsonWriter& out, const std::vector<Part>& parts, bool ends_in_breakpoint) {
  const auto content = out.array("content");
  for (const Part& part : parts) {
    const auto entry = out.object();
    if (const auto* text = std::get_if<std::string_view>(&part)) {
      out.text("type", "text");
      out.text("text", *text);
    } else {
      write_media(out, *std::get<const MediaBlock*>(part));
    }
    if (ends_in_breakpoint && &part == &parts.back()) {
      out.literal("cache_control", R"({"type":"ephemeral"})");
    }
  }
}

/// Every server takes a string, and not every one a list, but only a part of a list can be a cache
/// breakpoint.
void write_text(JsonWriter& out, std::string_view text, bool is_breakpoint) {
  if (is_breakpoint) {
    write_parts(out, {text}, true);
  } else {
    out.text("content", text);
  }
}

void write_chat_user_turn(JsonWriter& out, const UserTurn& turn, bool ends_in_breakpoint) {
  const std::vector<Part> parts = turn.parts_with_result_media();
  for (const SentResult& result : turn.results) {
    const auto message = out.object();
    out.text("role", "tool");
    out.text("tool_call_id", result.id);
    write_text(out, flagged_text(result),
               ends_in_breakpoint && parts.empty() && &result == &turn.results.back());
  }
  if (parts.empty()) {
    return;
  }
  const auto message = out.object();
  out.text("role", "user");
  if (const auto text = as_plain_text(parts)) {
    write_text(out, *text, ends_in_breakpoint);
  } else {
    write_parts(out, parts, ends_in_breakpoint);
  }
}

void write_calls(JsonWriter& out, const std::vector<const SentCall*>& calls, bool replays_reasoning) {
  const auto list = out.array("tool_calls");
  for (const SentCall* sent : calls) {
    const auto entry = out.object();
    out.text("id", sent->id);
    out.text("type", "function");
    if (replays_reasoning) {
      out.copy("extra_content", sent->call->opaque);
    }
    const auto function = out.object("function");
    out.text("name", sent->name);
    out.text("arguments", dump(sent->input()));
  }
}

void write_chat_model_turn(JsonWriter& out, const ModelTurn& turn, const Outgoing& outgoing) {
  std::vector<Part> texts;
  std::vector<const SentCall*> calls;
  std::string reasoning;
  const json::object* last_opaque = nullptr;
  const Overloaded gather{
      [&](const ThinkingBlock* thinking) { reasoning += thinking->text; },
      [&](const TextBlock* text) {
        texts.emplace_back(text->text);
        last_opaque = &text->opaque;
      },
      [&](const SentCall& sent) {
        calls.push_back(&sent);
        last_opaque = &sent.call->opaque;
      },
  };
  for (const auto& item : turn.items) {
    std::visit(gather, item);
  }

  const auto message = out.object();
  out.text("role", "assistant");
  out.text("content", *as_plain_text(texts));
  if (outgoing.model.replays_reasoning_text || outgoing.quirks.wants_reasoning_content) {
    out.text("reasoning_content", reasoning);
  }
  if (turn.replays_reasoning) {
    out.copy("reasoning_details", *last_opaque);
  }
  if (!calls.empty()) {
    write_calls(out, calls, turn.replays_reasoning);
  }
}

void write_chat_tools(JsonWriter& out, const Outgoing& outgoing, const ToolAliases& aliases) {
  if (outgoing.request.tools_off) {
    out.text("tool_choice", "none");
  }
  const auto list = out.array("tools");
  for (const auto& tool : outgoing.request.tools) {
    const auto entry = out.object();
    out.text("type", "function");
    const auto function = out.object("function");
    out.text("name", aliases.alias_of(tool->name));
    out.text("description", tool->description);
    out.literal("parameters", adapted_schema_text(outgoing, *tool));
  }
}

void write_chat_options(JsonWriter& out, const Outgoing& outgoing) {
  const Quirks& quirks = outgoing.quirks;
  out.value(quirks.wants_max_completion_tokens ? "max_completion_tokens" : "max_tokens",
            outgoing.max_tokens());
  if (!quirks.refuses_stream_options) {
    out.literal("stream_options", R"({"include_usage":true})");
  }
  if (const auto temperature = outgoing.temperature()) {
    out.value("temperature", *temperature);
  }
  if (const auto effort = outgoing.effort()) {
    out.text("reasoning_effort", name_of(*effort));
  }
  if (const json::object* schema = outgoing.output_schema()) {
    const auto format = out.object("response_format");
    out.text("type", "json_schema");
    out.value("json_schema", json::object{{"name", "output"}, {"strict", true}, {"schema", *schema}});
  }
}

}  // namespace

void encode_chat(JsonWriter& out, const Outgoing& outgoing, const Conversation& conversation) {
  const ModelRequest& request = outgoing.request;
  out.text("model", outgoing.model.name);
  out.value("stream", true);
  write_chat_options(out, outgoing);
  if (!request.tools.empty()) {
    write_chat_tools(out, outgoing, conversation.aliases());
  }
  // Claude caches only at breakpoints, which routers pass on. They stand where Anthropic's own format has
  // them.
  const std::vector<Round>& rounds = conversation.rounds();
  const bool marks_cache = outgoing.model.is_claude && !outgoing.quirks.refuses_cache_control &&
                           (!request.tools.empty() || rounds.size() > 1);
  const auto messages = out.array("messages");
  if (!trim(request.system).empty()) {
    const auto message = out.object();
    out.text("role", "system");
    write_text(out, request.system, marks_cache);
  }
  for (const Round& round : rounds) {
    write_chat_user_turn(out, round.user, marks_cache && &rounds.back() - &round < 2);
    if (!round.model.items.empty()) {
      write_chat_model_turn(out, round.model, outgoing);
    }
  }
}

}  // namespace engine::llm
