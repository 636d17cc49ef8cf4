#include "llm/wire/names.hpp"

#include <algorithm>
#include <set>

#include "base/bytes.hpp"
#include "llm/wire/property_names.hpp"

namespace engine::llm {
namespace {

constexpr std::size_t max_id_bytes = 40;
constexpr std::size_t generated_id_bytes = 12;

bool can_begin_name(char character) {
  return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') || character == '_';
}

bool is_portable(char character) {
  return can_begin_name(character) || (character >= '0' && character <= '9') || character == '-';
}

std::string portable_name(std::string_view name) {
  std::string alias = name.empty() || !can_begin_name(name.front()) ? "_" : "";
  for (const char character : name) {
    if (is_portable(character)) {
      alias += character;
    } else {
      alias += character == '.' ? "__" : "_";
    }
  }
  return alias.size() > max_name_bytes ? with_digest(alias, name) : alias;
}

bool is_in_history(std::string_view id, const ModelRequest& request) {
  const auto has_id = [&](const Block& block) {
    const auto* call = std::get_if<ToolCall>(&block);
    return call != nullptr && call->id == id;
  };
  return std::ranges::any_of(
      request.messages, [&](const auto& message) { return std::ranges::any_of(message->content, has_id); });
}

}  // namespace

std::string with_digest(const std::string& alias, std::string_view name) {
  const std::string suffix = "_" + to_hex(sha256(name).substr(0, 6));
  return alias.substr(0, max_name_bytes - suffix.size()) + suffix;
}

ToolAliases::ToolAliases(const SharedTools& tools) {
  std::set<std::string_view> names;
  for (const auto& tool : tools) {
    names.insert(tool->name);
  }
  for (const std::string_view name : names) {
    std::string alias = portable_name(name);
    if (alias == name) {
      continue;
    }
    if (names.contains(alias) || name_by_alias_.contains(alias)) {
      alias = with_digest(alias, name);
    }
    alias_by_name_.emplace(name, alias);
    name_by_alias_.emplace(alias, name);
  }
}

std::string ToolAliases::alias_of(std::string_view name) const {
  const auto found = alias_by_name_.find(name);
  return found == alias_by_name_.end() ? portable_name(name) : found->second;
}

std::string ToolAliases::name_of(std::string_view alias) const {
  const auto found = name_by_alias_.find(alias);
  return found == name_by_alias_.end() ? std::string(alias) : found->second;
}

bool fits_as_call_id(std::string_view id) {
  return !id.empty() && id.size() <= max_id_bytes;
}

bool is_portable_call_id(std::string_view id) {
  return fits_as_call_id(id) && std::ranges::all_of(id, is_portable);
}

std::string derived_call_id(std::string_view id) {
  return "call_" + to_hex(sha256(id).substr(0, generated_id_bytes));
}

void normalise_calls(Reply& reply, const ModelRequest& request, bool is_claude) {
  const ToolAliases aliases(request.tools);
  std::set<std::string> ids;
  for (Block& block : reply.content) {
    auto* call = std::get_if<ToolCall>(&block);
    if (call == nullptr) {
      continue;
    }
    call->name = aliases.name_of(call->name);
    for (const auto& tool : request.tools) {
      if (is_claude && tool->name == call->name && has_unportable_property(tool->input_schema)) {
        call->input = with_real_names(call->input, tool->input_schema);
      }
    }
    if (call->id.empty() || !ids.insert(call->id).second || is_in_history(call->id, request)) {
      call->id = "call_" + to_hex(random_bytes(generated_id_bytes));
    }
  }
}

}  // namespace engine::llm
