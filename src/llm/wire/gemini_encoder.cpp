#include <boost/algorithm/string/case_conv.hpp>

#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "llm/wire/conversation.hpp"
#include "llm/wire/json_writer.hpp"
#include "llm/wire/schemas.hpp"

namespace engine::llm {
namespace {

constexpr std::string_view signature_key = "thoughtSignature";

void write_gemini_part(JsonWriter& out, const Part& part) {
  const auto entry = out.object();
  if (const auto* text = std::get_if<std::string_view>(&part)) {
    out.text("text", *text);
    return;
  }
  const MediaBlock& media = *std::get<const MediaBlock*>(part);
  const auto data = out.object(media.base64 ? "inlineData" : "fileData");
  if (!media.media_type.empty()) {
    out.text("mimeType", media.media_type);
  }
  out.text(media.base64 ? "data" : "fileUri", media.base64 ? *media.base64 : media.url);
}

/// Vertex refuses the ids of calls before Gemini 3, and pairs calls and results by their order.
void write_id(JsonWriter& out, std::string_view id, const Outgoing& outgoing) {
  if (outgoing.vertex_version.empty() || outgoing.model.thinking == ThinkingStyle::effort) {
    out.text("id", id);
  }
}

void write_gemini_user_turn(JsonWriter& out, const UserTurn& turn, const Outgoing& outgoing) {
  const auto content = out.object();
  out.text("role", "user");
  const auto parts = out.array("parts");
  for (const SentResult& result : turn.results) {
    const auto part = out.object();
    const auto function = out.object("functionResponse");
    write_id(out, result.id, outgoing);
    out.text("name", result.name);
    const auto response = out.object("response");
    out.text(result.failed ? "error" : "output", result.text);
  }
  for (const Part& part : turn.parts_with_result_media()) {
    write_gemini_part(out, part);
  }
}

void write_call(JsonWriter& out, const SentCall& sent, std::string_view signature, const Outgoing& outgoing) {
  const auto part = out.object();
  if (!signature.empty()) {
    out.text(signature_key, signature);
  }
  const auto function = out.object("functionCall");
  write_id(out, sent.id, outgoing);
  out.text("name", sent.name);
  out.value("args", sent.input());
}

void write_gemini_model_turn(JsonWriter& out, const ModelTurn& turn, const Outgoing& outgoing) {
  const auto content = out.object();
  out.text("role", "model");
  const auto parts = out.array("parts");
  // From Gemini 3 on, a turn's first call must be signed; this value stands in where we have no signature.
  std::string_view placeholder =
      outgoing.model.thinking == ThinkingStyle::effort ? "skip_thought_signature_validator" : "";
  const Overloaded write{
      [&](const TextBlock* text) {
        const auto part = out.object();
        out.text("text", text->text);
        if (turn.replays_reasoning) {
          out.copy(signature_key, text->opaque);
        }
      },
      [&](const ThinkingBlock* thinking) {
        if (turn.replays_reasoning && thinking->opaque.contains(signature_key)) {
          const auto part = out.object();
          out.text("text", thinking->text);
          out.value("thought", true);
          out.copy(signature_key, thinking->opaque);
        }
      },
      [&](const SentCall& sent) {
        const bool is_signed = turn.replays_reasoning && sent.call->opaque.contains(signature_key);
        write_call(out, sent, is_signed ? string_at(sent.call->opaque, signature_key) : placeholder,
                   outgoing);
        placeholder = "";
      },
  };
  for (const auto& item : turn.items) {
    std::visit(write, item);
  }
}

void write_gemini_tools(JsonWriter& out, const Outgoing& outgoing, const ToolAliases& aliases) {
  if (outgoing.request.tools_off) {
    out.literal("toolConfig", R"({"functionCallingConfig":{"mode":"NONE"}})");
  }
  const auto list = out.array("tools");
  const auto group = out.object();
  const auto declarations = out.array("functionDeclarations");
  for (const auto& tool : outgoing.request.tools) {
    const auto entry = out.object();
    out.text("name", aliases.alias_of(tool->name));
    out.text("description", tool->description);
    out.literal("parametersJsonSchema", adapted_schema_text(outgoing, *tool));
  }
}

void write_gemini_options(JsonWriter& out, const Outgoing& outgoing) {
  const auto config = out.object("generationConfig");
  out.value("maxOutputTokens", outgoing.max_tokens());
  if (const json::object* schema = outgoing.output_schema()) {
    out.text("responseMimeType", "application/json");
    out.value("responseJsonSchema", *schema);
  }
  if (const auto temperature = outgoing.temperature()) {
    out.value("temperature", *temperature);
  }
  if (const auto effort = outgoing.effort()) {
    const auto thinking = out.object("thinkingConfig");
    out.value("includeThoughts", effort != Effort::none);
    if (outgoing.model.thinking == ThinkingStyle::budget) {
      out.value("thinkingBudget", outgoing.thinking_budget());
    } else {
      out.text("thinkingLevel", boost::algorithm::to_upper_copy(std::string(name_of(*effort))));
    }
  }
}

}  // namespace

void encode_gemini(JsonWriter& out, const Outgoing& outgoing, const Conversation& conversation) {
  const ModelRequest& request = outgoing.request;
  write_gemini_options(out, outgoing);
  if (!outgoing.continuation.empty()) {
    out.text("continuationToken", outgoing.continuation);
  }
  if (!trim(request.system).empty()) {
    const auto instruction = out.object("systemInstruction");
    const auto parts = out.array("parts");
    write_gemini_part(out, request.system);
  }
  if (!request.tools.empty()) {
    write_gemini_tools(out, outgoing, conversation.aliases());
  }
  const auto contents = out.array("contents");
  for (const Round& round : conversation.rounds()) {
    write_gemini_user_turn(out, round.user, outgoing);
    if (!round.model.items.empty()) {
      write_gemini_model_turn(out, round.model, outgoing);
    }
  }
}

}  // namespace engine::llm
