#include "connectors/mcp/tool_result.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/bytes.hpp"
#include "base/schema/schema.hpp"
#include "base/text.hpp"
#include "connectors/mcp/protocol.hpp"
#include "security/unicode.hpp"

namespace engine::connectors::mcp {

namespace {

// A large image is scaled down before a model gets it.
constexpr std::size_t max_image_base64 = 27'000'000;
constexpr std::size_t max_images = 8;

std::string_view image_type_of(std::string_view bytes) {
  if (bytes.starts_with("\x89PNG")) {
    return "image/png";
  }
  if (bytes.starts_with("\xFF\xD8\xFF")) {
    return "image/jpeg";
  }
  if (bytes.starts_with("GIF8")) {
    return "image/gif";
  }
  return bytes.starts_with("RIFF") && bytes.substr(0, 12).ends_with("WEBP") ? "image/webp" : "";
}

class OutputBuilder {
 public:
  void add_text(std::string_view text) {
    if (!output_.text.empty()) {
      output_.text += '\n';
    }
    output_.text += text;
  }

  void add_block(const json::object& block) {
    const std::string_view type = string_at(block, "type");
    if (type == "text") {
      add_text(string_at(block, "text"));
    } else if (type == "image" || type == "audio") {
      add_binary(string_at(block, "data"), string_at(block, "mimeType"));
    } else if (type == "resource") {
      add_resource(object_at(block, "resource"));
    } else if (type == "resource_link") {
      add_text(trim(fmt::format("[link to the resource {}] {} {}", string_at(block, "uri"),
                                string_at(block, "name"), string_at(block, "description"))));
    } else {
      add_text(fmt::format("[a block of the unknown type \"{}\" is not shown]", excerpt_of(type)));
    }
  }

  void add_resource(const json::object& resource) {
    add_text(fmt::format("[resource {}]", string_at(resource, "uri")));
    if (resource.contains("blob")) {
      add_binary(string_at(resource, "blob"), string_at(resource, "mimeType"));
    } else {
      add_text(string_at(resource, "text"));
    }
  }

  ToolOutput finish() {
    std::string& text = output_.text;
    text = security::strip_invisible(text);
    if (text.size() > max_output_bytes) {
      const std::string_view head = head_of(text, max_output_bytes * 3 / 4);
      const std::string_view tail = tail_of(text, max_output_bytes / 4);
      text = fmt::format("{}\n[{} bytes omitted; to read them, ask the server for less at a time]\n{}", head,
                         text.size() - head.size() - tail.size(), tail);
    }
    return std::move(output_);
  }

 private:
  void add_binary(std::string_view base64, std::string_view media_type) {
    const auto bytes = from_base64(base64);
    if (!bytes) {
      add_text(fmt::format("[{} content that is not valid base64 is not shown]", media_type));
      return;
    }
    const std::string_view image_type = image_type_of(*bytes);
    if (!image_type.empty() && base64.size() <= max_image_base64 && output_.media.size() < max_images) {
      add_text(fmt::format("[{}, {} bytes, attached]", image_type, bytes->size()));
      output_.media.push_back({.media_type = std::string(image_type),
                               .base64 = std::make_shared<const std::string>(to_base64(*bytes))});
    } else if (media_type.starts_with("text/")) {
      add_text(to_valid_utf8(*bytes));
    } else {
      add_text(fmt::format("[{} content of {} bytes cannot be shown]", media_type, bytes->size()));
    }
  }

  ToolOutput output_;
};

/// Whether a block is `value` itself, its text, or its JSON with at most a label or a fence around it.
bool block_says(const json::value& block, const json::value& value) {
  const json::object& members = object_or_empty(block);
  const std::string_view text =
      trim(string_at(members.contains("resource") ? object_at(members, "resource") : members, "text"));
  if (block == value || (value.is_string() && members.contains("text") && trim(value.get_string()) == text)) {
    return true;
  }
  const std::size_t start = text.find(value.is_array() ? '[' : '{');
  const std::size_t end = text.rfind(value.is_array() ? ']' : '}');
  const bool is_framed = value.is_structured() && start < end && end != std::string_view::npos;
  const auto parsed = parse_json(is_framed ? text.substr(start, end - start + 1) : text);
  return parsed && *parsed == value;
}

/// SDKs send a list as one block for each item.
bool content_says(const json::array& content, const json::value& value) {
  const auto says_it = [&](const json::value& block) { return block_says(block, value); };
  return std::ranges::any_of(content, says_it) ||
         (value.is_array() && !content.empty() && std::ranges::equal(content, value.get_array(), block_says));
}

/// What the structured content adds to the blocks, if anything.
std::optional<json::value> not_yet_said(const json::array& content, json::value structured) {
  constexpr std::size_t min_repeat_bytes = 100;
  constexpr std::size_t max_compared_members = 16;
  if (content_says(content, structured) || (structured.is_null() && !content.empty())) {
    return std::nullopt;
  }
  json::object* members = structured.if_object();
  if (members == nullptr || members->size() > max_compared_members) {
    return structured;
  }
  // Older revisions allow only an object, so SDKs wrap anything else, as in {"result": ...}.
  if (members->size() == 1 && content_says(content, members->begin()->value())) {
    return std::nullopt;
  }
  for (auto& member : *members) {
    if (dump(member.value()).size() >= min_repeat_bytes && content_says(content, member.value())) {
      member.value() = "[as above]";
    }
  }
  return structured;
}

std::optional<std::string> violation_of(const json::object& output_schema, const json::value* structured) {
  if (output_schema.empty()) {
    return std::nullopt;
  }
  if (structured == nullptr) {
    return "it has no structured content";
  }
  const auto schema = Schema::compile(output_schema);
  return schema ? schema->first_violation(*structured) : std::nullopt;
}

}  // namespace

ToolOutput output_of_call(const json::object& result, const json::object& output_schema) {
  OutputBuilder builder;
  const json::array& content = array_at(result, "content");
  for (const json::value& block : content) {
    builder.add_block(object_or_empty(block));
  }
  const json::value* structured = result.if_contains("structuredContent");
  if (const auto rest = structured != nullptr ? not_yet_said(content, *structured) : std::nullopt) {
    builder.add_text(dump(*rest));
  }
  if (flag_at(result, "isError")) {
    ToolOutput output = builder.finish();
    const std::string explanation = output.text.empty() ? "the server gave no reason" : output.text;
    ToolOutput failure = tool_failure(Reason::tool_error, explanation);
    failure.media = std::move(output.media);
    return failure;
  }
  if (const auto violation = violation_of(output_schema, structured)) {
    builder.add_text(fmt::format("[the result does not match the tool's output schema: {}]", *violation));
  }
  return builder.finish();
}

ToolOutput output_of_resource(const json::object& result) {
  OutputBuilder builder;
  for (const json::value& resource : array_at(result, "contents")) {
    builder.add_resource(object_or_empty(resource));
  }
  return builder.finish();
}

ToolOutput output_of_prompt(const json::object& result) {
  OutputBuilder builder;
  for (const json::value& value : array_at(result, "messages")) {
    const json::object& message = object_or_empty(value);
    builder.add_text(fmt::format("[{}]", string_at(message, "role")));
    builder.add_block(object_at(message, "content"));
  }
  return builder.finish();
}

ToolOutput output_of_list(const json::array& items) {
  OutputBuilder builder;
  for (const json::value& item : items) {
    json::object shown = object_or_empty(item);
    shown.erase("icons");
    shown.erase("_meta");
    builder.add_text(dump(shown));
  }
  if (items.empty()) {
    builder.add_text("The server lists none.");
  }
  return builder.finish();
}

}  // namespace engine::connectors::mcp
