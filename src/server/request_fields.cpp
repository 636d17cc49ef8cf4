#include "server/request_fields.hpp"

#include <algorithm>
#include <climits>

#include <fmt/format.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "catalog/custom_tool.hpp"

namespace engine::server {
namespace {

constexpr std::size_t max_id_bytes = 512;
constexpr std::size_t max_roots = 32;
constexpr std::size_t max_client_tools = 128;

std::size_t count_values(const json::value& value) {
  std::size_t count = 1;
  if (const json::array* list = value.if_array()) {
    for (const json::value& item : *list) {
      count += count_values(item);
    }
  } else if (const json::object* object = value.if_object()) {
    for (const auto& member : *object) {
      count += count_values(member.value());
    }
  }
  return count;
}

fs::path folder_named(Fields& fields, std::string_view name, const std::string& text) {
  if (text.empty() || text.contains('\0') || text.size() >= PATH_MAX) {
    fields.reject(name, "must name a folder, in under 4096 bytes and with no NUL character");
    return {};
  }
  return text;
}

void read_base64_source(Fields& source, MediaBlock& media) {
  media.media_type = ascii_lower(source.required_string("media_type"));
  media.base64 = read_base64(source, "data");
}

void read_url_source(Fields& source, MediaBlock& media) {
  media.media_type = ascii_lower(source.string("media_type").value_or(""));
  media.url = source.required_string("url");
  if (!is_web_address(media.url)) {
    source.reject("url", "must be an http or https address");
  }
}

MediaBlock read_media_block(Fields& block) {
  const auto kind = enum_named<MediaKind>(block.required_string("type"));
  if (!kind) {
    block.reject("type", "must be one of: image, document, audio, video");
  } else if (block.find("source") == nullptr) {
    block.reject("source", "is required", ErrorCode::invalid_request);
  }
  if (block.error()) {
    return {};
  }
  MediaBlock media{.kind = *kind};
  Fields source(*block.find("source"), block.path_of("source"));
  if (source.one_of("type", {"base64", "url"}) == "url") {
    read_url_source(source, media);
  } else {
    read_base64_source(source, media);
  }
  block.adopt(source);
  return media;
}

Block read_content_block(Fields& block) {
  if (block.string("type") == "text") {
    return TextBlock{block.required_string("text")};
  }
  return read_media_block(block);
}

/// A client's tool is validated and stored like a custom tool.
void read_client_tool(Fields& tool, std::string_view schema_name, json::array& tools) {
  const std::string name = tool.required_string("name");
  const std::string description = tool.string("description").value_or("");
  const json::object* schema = tool.object(schema_name);
  const auto parsed =
      catalog::parse_custom_tool({{"name", name},
                                  {"description", description.empty() ? name : description},
                                  {"input_schema", schema != nullptr ? *schema : json::object()},
                                  {"requires_permission", tool.flag("requires_permission").value_or(false)}});
  const auto has_name = [&](const json::value& earlier) {
    return string_at(earlier.as_object(), "name") == name;
  };
  if (!parsed) {
    tool.reject(string_at(parsed.error().details, "field") == "name" ? std::string_view("name") : schema_name,
                "cannot be used: " + parsed.error().message);
  } else if (std::ranges::any_of(tools, has_name)) {
    tool.reject("name", "is the name of an earlier tool");
  } else {
    tools.push_back(to_json(*parsed));
  }
}

}  // namespace

void for_each_item(Fields& parent, std::string_view name, const std::function<void(Fields&)>& read) {
  if (const json::array* list = parent.array(name)) {
    for (std::size_t index = 0; index < list->size() && !parent.error(); ++index) {
      Fields item((*list)[index], fmt::format("{}[{}]", parent.path_of(name), index));
      read(item);
      parent.adopt(item);
    }
  }
}

void check_count(Fields& fields, std::string_view name, std::size_t max_items) {
  if (const json::array* given = fields.array(name); given != nullptr && given->size() > max_items) {
    fields.reject(name, fmt::format("must have at most {} items", max_items));
  }
}

void check_sizes(Fields& fields, std::initializer_list<std::string_view> names, std::size_t max_bytes) {
  for (const std::string_view name : names) {
    if (const json::value* given = fields.find(name); given != nullptr && dump(*given).size() > max_bytes) {
      fields.reject(name, fmt::format("must be at most {} KiB as JSON", max_bytes >> 10U));
    }
  }
}

void check_values(Fields& fields, std::string_view name, std::size_t max_values) {
  if (const json::value* given = fields.find(name); given != nullptr && count_values(*given) > max_values) {
    fields.reject(name, fmt::format("must hold at most {} JSON values in all", max_values));
  }
}

std::optional<std::string> read_id(Fields& fields, std::string_view name) {
  auto id = fields.string(name);
  if (id && id->size() > max_id_bytes) {
    fields.reject(name, fmt::format("must be at most {} bytes", max_id_bytes));
  }
  return id;
}

std::string required_id(Fields& fields, std::string_view name) {
  fields.required_string(name);
  return read_id(fields, name).value_or("");
}

std::string read_task_id(Fields& fields, std::string_view name) {
  return required_id(fields, name);
}

std::shared_ptr<const std::string> read_base64(Fields& source, std::string_view name) {
  const auto bytes = from_base64(source.required_string(name));
  if (!bytes) {
    source.reject(name, "must be base64, with no data: prefix");
  }
  // Encoding it again gives each file one canonical form, which every provider accepts.
  return std::make_shared<std::string>(to_base64(bytes.value_or("")));
}

WorkspaceChoice read_workspace(Fields& fields) {
  WorkspaceChoice workspace;
  if (const auto cwd = fields.string("cwd")) {
    workspace.cwd = folder_named(fields, "cwd", *cwd);
  }
  const auto roots = fields.strings("roots");
  if (roots && (roots->empty() || roots->size() > max_roots)) {
    fields.reject("roots", fmt::format("must name between 1 and {} folders", max_roots));
  } else if (roots) {
    for (const std::string& root : *roots) {
      workspace.roots.push_back(folder_named(fields, "roots", root));
    }
  }
  return workspace;
}

json::array read_client_tools(Fields& fields, std::string_view name, std::string_view schema_name) {
  check_count(fields, name, max_client_tools);
  check_sizes(fields, {name}, max_setting_bytes);
  json::array tools;
  for_each_item(fields, name, [&](Fields& tool) { read_client_tool(tool, schema_name, tools); });
  return tools;
}

bool is_web_address(std::string_view url) {
  const std::string start = ascii_lower(url.substr(0, 8));
  return start == "https://" || start.starts_with("http://");
}

void read_consent(Fields& fields, std::string_view edit, Answer& answer) {
  answer.remember = fields.one_of("remember", {"once", "task", "always"}).and_then(enum_named<Remember>);
  if (const json::object* input = fields.object(edit)) {
    answer.input = *input;
  }
}

std::vector<MediaBlock> read_media(Fields& request, std::string_view name) {
  std::vector<MediaBlock> media;
  for_each_item(request, name, [&](Fields& block) { media.push_back(read_media_block(block)); });
  return media;
}

std::vector<Block> read_content_blocks(Fields& request, std::string_view name) {
  std::vector<Block> blocks;
  for_each_item(request, name, [&](Fields& block) { blocks.push_back(read_content_block(block)); });
  return blocks;
}

Result<> check_blocks(const Caller& caller, const json::value& body, std::string_view name) {
  if (caller.grant() == nullptr) {
    return {};
  }
  const json::array& blocks = array_at(object_or_empty(body), name);
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    const std::string path = fmt::format("{}[{}]", name, index);
    TRY(caller.check_fields(blocks[index], {"type", "text", "source"}, path));
    if (const json::value* source = object_or_empty(blocks[index]).if_contains("source")) {
      TRY(caller.check_fields(*source, {"type", "media_type", "data"}, path + ".source"));
    }
  }
  return {};
}

}  // namespace engine::server
