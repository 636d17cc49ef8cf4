#include "server/content_blocks.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "base/bytes.hpp"
#include "base/text.hpp"

namespace engine::server {
namespace {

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
  const auto kind = media_kind_named(block.required_string("type"));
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

template <class Item>
std::vector<Item> read_list(Fields& request, std::string_view name, Item (*read_item)(Fields&)) {
  std::vector<Item> items;
  if (const json::array* list = request.array(name)) {
    for (const json::value& given : *list) {
      Fields item(given, fmt::format("{}[{}]", request.path_of(name), items.size()));
      items.push_back(read_item(item));
      request.adopt(item);
    }
  }
  return items;
}

}  // namespace

std::optional<MediaKind> media_kind_named(std::string_view name) {
  constexpr std::array kinds{MediaKind::image, MediaKind::document, MediaKind::audio, MediaKind::video};
  const auto* kind = std::ranges::find_if(kinds, [&](MediaKind known) { return name_of(known) == name; });
  return kind == kinds.end() ? std::nullopt : std::optional(*kind);
}

std::shared_ptr<const std::string> read_base64(Fields& source, std::string_view name) {
  const auto bytes = from_base64(source.required_string(name));
  if (!bytes) {
    source.reject(name, "must be base64, with no data: prefix");
  }
  // Encoded anew, so that one file has one spelling, and one that every provider reads.
  return std::make_shared<std::string>(to_base64(bytes.value_or("")));
}

bool is_web_address(std::string_view url) {
  const std::string start = ascii_lower(url.substr(0, 8));
  return start == "https://" || start.starts_with("http://");
}

std::vector<MediaBlock> read_media(Fields& request, std::string_view name) {
  return read_list(request, name, read_media_block);
}

std::vector<Block> read_content_blocks(Fields& request, std::string_view name) {
  return read_list(request, name, read_content_block);
}

}  // namespace engine::server
