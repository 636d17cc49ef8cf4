#include <algorithm>

#include "base/bytes.hpp"
#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "llm/wire/conversation.hpp"
#include "llm/wire/json_writer.hpp"
#include "llm/wire/media.hpp"
#include "llm/wire/schemas.hpp"

namespace engine::llm {
namespace {

void write_responses_part(JsonWriter& out, const Part& part) {
  const auto entry = out.object();
  if (const auto* text = std::get_if<std::string_view>(&part)) {
    out.text("type", "input_text");
    out.text("text", *text);
    return;
  }
  const MediaBlock& media = *std::get<const MediaBlock*>(part);
  if (media.kind == MediaKind::image) {
    out.text("type", "input_image");
    out.text("detail", "auto");
    out.text("image_url", url_of(media));
    return;
  }
  out.text("type", "input_file");
  if (media.base64) {
    out.text("filename", "document.pdf");
  }
  out.text(media.base64 ? "file_data" : "file_url", url_of(media));
}

/// One text is written as a string, and anything else as a list of parts.
void write_content(JsonWriter& out, std::string_view key, const std::vector<Part>& parts) {
  if (const auto* text = std::get_if<std::string_view>(&parts.front());
      text != nullptr && parts.size() == 1) {
    out.text(key, *text);
    return;
  }
  const auto list = out.array(key);
  for (const Part& part : parts) {
    write_responses_part(out, part);
  }
}

void write_responses_user_turn(JsonWriter& out, const UserTurn& turn) {
  for (const SentResult& result : turn.results) {
    const std::string text = flagged_text(result);
    std::vector<Part> parts{text};
    parts.insert(parts.end(), result.media.begin(), result.media.end());
    const auto item = out.object();
    out.text("type", "function_call_output");
    out.text("call_id", result.id);
    write_content(out, "output", parts);
  }
  if (!turn.parts.empty()) {
    const auto item = out.object();
    out.text("role", "user");
    write_content(out, "content", turn.parts);
  }
}

/// Items go without their ids: nothing is stored at the provider for an id to refer to.
void write_responses_model_turn(JsonWriter& out, const ModelTurn& turn) {
  const Overloaded write{
      [&](const TextBlock* text) {
        const auto item = out.object();
        out.text("type", "message");
        out.text("role", "assistant");
        if (turn.is_own) {
          out.copy("phase", text->opaque);
        }
        // As a list of parts, vLLM would want the message's id and status too.
        out.text("content", text->text);
      },
      [&](const ThinkingBlock* thinking) {
        if (turn.replays_reasoning && thinking->opaque.contains("encrypted_content")) {
          const auto item = out.object();
          out.text("type", "reasoning");
          out.copy("summary", thinking->opaque);
          out.copy("encrypted_content", thinking->opaque);
        }
      },
      [&](const SentCall& sent) {
        const auto item = out.object();
        out.text("type", "function_call");
        out.text("call_id", sent.id);
        out.text("name", sent.name);
        out.text("arguments", dump(sent.input()));
      },
  };
  for (const auto& item : turn.items) {
    std::visit(write, item);
  }
}

void write_responses_tools(JsonWriter& out, const Outgoing& outgoing, const ToolAliases& aliases) {
  if (outgoing.request.tools_off) {
    out.text("tool_choice", "none");
  }
  const auto list = out.array("tools");
  for (const auto& tool : outgoing.request.tools) {
    const auto entry = out.object();
    out.text("type", "function");
    out.value("strict", false);
    out.text("name", aliases.alias_of(tool->name));
    out.text("description", tool->description);
    out.literal("parameters", adapted_schema_text(outgoing, *tool));
  }
}

void write_responses_options(JsonWriter& out, const Outgoing& outgoing) {
  out.value("store", false);
  out.value("max_output_tokens", std::max(min_responses_output, outgoing.max_tokens()));
  if (outgoing.model.thinking != ThinkingStyle::none) {
    out.literal("include", R"(["reasoning.encrypted_content"])");
  }
  if (const auto temperature = outgoing.temperature()) {
    out.value("temperature", *temperature);
  }
  if (const auto effort = outgoing.effort()) {
    const auto reasoning = out.object("reasoning");
    out.text("effort", name_of(*effort));
    if (effort != Effort::none && !outgoing.quirks.refuses_reasoning_summary) {
      out.text("summary", "auto");
    }
  }
  if (!outgoing.request.task_id.empty()) {
    // A digest, because the key is limited in length and a task's id is the client's own data.
    out.text("prompt_cache_key", to_hex(sha256(outgoing.request.task_id).substr(0, 16)));
  }
  if (const json::object* schema = outgoing.output_schema()) {
    const auto text = out.object("text");
    out.value(
        "format",
        json::object{{"type", "json_schema"}, {"name", "output"}, {"strict", true}, {"schema", *schema}});
  }
}

}  // namespace

void encode_responses(JsonWriter& out, const Outgoing& outgoing, const Conversation& conversation) {
  const ModelRequest& request = outgoing.request;
  out.text("model", outgoing.model.name);
  out.value("stream", true);
  write_responses_options(out, outgoing);
  if (!trim(request.system).empty()) {
    out.text("instructions", request.system);
  }
  if (!request.tools.empty()) {
    write_responses_tools(out, outgoing, conversation.aliases());
  }
  const auto input = out.array("input");
  for (const Round& round : conversation.rounds()) {
    write_responses_user_turn(out, round.user);
    write_responses_model_turn(out, round.model);
  }
}

}  // namespace engine::llm
