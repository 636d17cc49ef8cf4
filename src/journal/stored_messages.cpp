#include <stdexcept>

#include "journal/stored_json.hpp"

namespace engine {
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
  return stored;
}

json::object store(const ToolCall& call) {
  json::object stored{
      {"type", "call"}, {"id", call.id}, {"name", call.name}, {"input", call.input}, {"defect", call.defect}};
  if (call.is_payload) {
    stored["is_payload"] = true;
  }
  return with_opaque(std::move(stored), call.opaque);
}

json::array store(const std::vector<MediaBlock>& blocks) {
  json::array stored;
  for (const MediaBlock& block : blocks) {
    stored.push_back(store(block));
  }
  return stored;
}

json::object store(const ToolResult& result) {
  return {{"type", "result"},
          {"call_id", result.call_id},
          {"text", result.output.text},
          {"error", result.output.error_text()},
          {"media", store(result.output.media)}};
}

MediaBlock media_from(const json::object& stored) {
  MediaBlock block{.kind = enum_named<MediaKind>(string_at(stored, "kind")),
                   .media_type = text_at(stored, "media_type"),
                   .url = text_at(stored, "url"),
                   .digest = text_at(stored, "digest")};
  if (stored.contains("base64")) {
    block.base64 = std::make_shared<std::string>(string_at(stored, "base64"));
  }
  return block;
}

std::vector<MediaBlock> media_list_from(const json::array& stored) {
  std::vector<MediaBlock> blocks;
  for (const json::value& media : stored) {
    blocks.push_back(media_from(media.as_object()));
  }
  return blocks;
}

ToolResult result_from(const json::object& stored) {
  const std::string_view error = string_at(stored, "error");
  return {text_at(stored, "call_id"),
          {.text = text_at(stored, "text"),
           .error = error.empty() ? std::nullopt : std::optional(parse_tool_error(error)),
           .media = media_list_from(array_at(stored, "media"))}};
}

}  // namespace

json::object to_stored(const Block& block) {
  return std::visit([](const auto& kind) { return store(kind); }, block);
}

json::array to_stored(const std::vector<Block>& blocks) {
  json::array stored;
  for (const Block& block : blocks) {
    stored.push_back(to_stored(block));
  }
  return stored;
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
    return ToolCall{text_at(block, "id"),     text_at(block, "name"),     object_at(block, "input"),
                    text_at(block, "defect"), object_at(block, "opaque"), flag_at(block, "is_payload")};
  }
  if (type == "result") {
    return result_from(block);
  }
  throw std::runtime_error("a stored message has a block of unknown type " + std::string(type));
}

std::vector<Block> blocks_from_stored(const json::array& stored) {
  std::vector<Block> blocks;
  for (const json::value& block : stored) {
    blocks.push_back(block_from_stored(block));
  }
  return blocks;
}

json::object to_stored(const ContextView& view) {
  return {{"first_kept", view.first_kept},
          {"summary", view.summary},
          {"requests", json::value_from(view.requests)},
          {"files", json::value_from(view.files)},
          {"attachments", store(view.attachments)},
          {"attachments_turn", view.attachments_turn},
          {"cleared_before", view.cleared_before},
          {"clipped_before", view.clipped_before},
          {"clip_bytes", view.clip_bytes},
          {"media_before", view.media_before},
          {"rejected_media", json::value_from(view.rejected_media)},
          {"rejected_by", view.rejected_by},
          {"prefix_digest", view.prefix_digest},
          {"rewritten_before", view.rewritten_before}};
}

ContextView view_from_stored(const json::object& stored) {
  return {.first_kept = integer_at(stored, "first_kept").value(),
          .summary = text_at(stored, "summary"),
          .requests = texts_at(stored, "requests"),
          .files = texts_at(stored, "files"),
          .attachments = media_list_from(array_at(stored, "attachments")),
          .attachments_turn = text_at(stored, "attachments_turn"),
          .cleared_before = integer_at(stored, "cleared_before").value(),
          .clipped_before = integer_at(stored, "clipped_before").value(),
          .clip_bytes = integer_at(stored, "clip_bytes").value(),
          .media_before = integer_at(stored, "media_before").value_or(0),
          .rejected_media = texts_at(stored, "rejected_media"),
          .rejected_by = text_at(stored, "rejected_by"),
          .prefix_digest = text_at(stored, "prefix_digest"),
          .rewritten_before = integer_at(stored, "rewritten_before").value()};
}

}  // namespace engine
