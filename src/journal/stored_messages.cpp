#include <stdexcept>

#include "journal/stored_json.hpp"

namespace engine::journal {
namespace {

json::object with_opaque(json::object stored, const json::object& opaque) {
  if (!opaque.empty()) {
    stored["opaque"] = opaque;
  }
  return stored;
}

json::object store(const TextBlock& block) {
  return with_opaque({{"type", "text"}, {"text", block.text}}, block.opaque);
}

json::object store(const ThinkingBlock& block) {
  return with_opaque({{"type", "thinking"}, {"text", block.text}}, block.opaque);
}

json::object store(const ContextBlock& block) {
  return {{"type", "context"}, {"source", block.source}, {"text", block.text}};
}

json::object store(const MediaBlock& block) {
  json::object stored{{"type", "media"}, {"kind", name_of(block.kind)}, {"media_type", block.media_type}};
  if (!block.digest.empty()) {
    stored["digest"] = block.digest;
  } else if (block.base64) {
    stored["base64"] = *block.base64;
  } else {
    stored["url"] = block.url;
  }
  if (block.kind == MediaKind::document && !block.note.empty()) {
    stored["extracted"] = block.note;
    stored["is_sent_as_text"] = block.is_prepared;
  }
  return stored;
}

json::object store(const ToolCall& call) {
  json::object stored{
      {"type", "call"}, {"id", call.id}, {"name", call.name}, {"input", call.input}, {"defect", call.defect}};
  if (call.is_payload) {
    stored["is_payload"] = true;
  }
  if (call.is_wrapped) {
    stored["is_wrapped"] = true;
  }
  return with_opaque(std::move(stored), call.opaque);
}

json::object store(const ToolResult& result) {
  json::object stored{{"type", "result"},
                      {"call_id", result.call_id},
                      {"text", result.output.text},
                      {"error", result.output.error_text()},
                      {"media", as_json(result.output.media)}};
  if (!result.output.diff.empty()) {
    stored["diff"] = result.output.diff;
  }
  return stored;
}

MediaBlock media_from(const json::object& stored) {
  MediaBlock block{.kind = from_json<MediaKind>(stored.at("kind")),
                   .media_type = text_at(stored, "media_type"),
                   .url = text_at(stored, "url"),
                   .digest = text_at(stored, "digest"),
                   .is_prepared = flag_at(stored, "is_sent_as_text"),
                   .note = text_at(stored, "extracted")};
  if (stored.contains("base64")) {
    block.base64 = std::make_shared<std::string>(string_at(stored, "base64"));
  }
  return block;
}

ToolResult result_from(const json::object& stored) {
  const std::string_view error = string_at(stored, "error");
  return {text_at(stored, "call_id"),
          {.text = text_at(stored, "text"),
           .error = error.empty() ? std::nullopt : std::optional(parse_tool_error(error)),
           .media = from_json<std::vector<MediaBlock>>(array_at(stored, "media")),
           .diff = text_at(stored, "diff")}};
}

}  // namespace

json::object to_stored(const Block& block) {
  return std::visit([](const auto& kind) { return store(kind); }, block);
}

Block block_from_stored(const json::value& stored) {
  const json::object& block = stored.as_object();
  const std::string_view type = string_at(block, "type");
  if (type == "text") {
    return TextBlock{text_at(block, "text"), object_at(block, "opaque")};
  }
  if (type == "thinking") {
    return ThinkingBlock{text_at(block, "text"), object_at(block, "opaque")};
  }
  if (type == "context") {
    return ContextBlock{text_at(block, "source"), text_at(block, "text")};
  }
  if (type == "media") {
    return media_from(block);
  }
  if (type == "call") {
    return ToolCall{text_at(block, "id"),        text_at(block, "name"),     object_at(block, "input"),
                    text_at(block, "defect"),    object_at(block, "opaque"), flag_at(block, "is_payload"),
                    flag_at(block, "is_wrapped")};
  }
  if (type == "result") {
    return result_from(block);
  }
  throw std::runtime_error("a stored message has a block of unknown type " + std::string(type));
}

}  // namespace engine::journal
