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

bool is_portable_character(char character) {
  return can_begin_name(character) || (character >= '0' && character <= '9') || character == '-';
}

std::string portable_name(std::string_view name) {
  std::string alias = name.empty() || !can_begin_name(name.front()) ? "_" : "";
  for (const char character : name) {
    if (is_portable_character(character)) {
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

/// `id`, or a new one if that is empty or taken. It joins `taken`.
std::string unique_id(std::string id, std::set<std::string>& taken, const ModelRequest& request) {
  if (id.empty() || taken.contains(id) || is_in_history(id, request)) {
    id = "call_" + to_hex(random_bytes(generated_id_bytes));
  }
  taken.insert(id);
  return id;
}

/// The tool's schema if its properties go under aliases for Claude, and otherwise null.
const json::object* aliased_schema(std::string_view name, const ModelRequest& request) {
  for (const auto& tool : request.tools) {
    if (tool->name == name && has_unportable_property(tool->input_schema)) {
      return &tool->input_schema;
    }
  }
  return nullptr;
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
  return fits_as_call_id(id) && std::ranges::all_of(id, is_portable_character);
}

std::string derived_call_id(std::string_view id) {
  return "call_" + to_hex(sha256(id).substr(0, generated_id_bytes));
}

const StreamedCalls::Call& StreamedCalls::call_of(const CallDelta& delta) {
  const auto [found, is_new] = by_block_.try_emplace(delta.block_index);
  Call& call = found->second;
  if (is_new) {
    call.id = unique_id(delta.call_id, ids_, request_);
    call.tool = ToolAliases(request_.tools).name_of(delta.tool);
    call.is_hidden = is_claude_ && aliased_schema(call.tool, request_) != nullptr;
  }
  return call;
}

void StreamedCalls::name(std::vector<ReplyPiece>& pieces) {
  for (ReplyPiece& piece : pieces) {
    if (auto* delta = std::get_if<CallDelta>(&piece)) {
      const Call& call = call_of(*delta);
      delta->call_id = call.id;
      delta->tool = call.tool;
    }
  }
  std::erase_if(pieces, [this](const ReplyPiece& piece) {
    const auto* delta = std::get_if<CallDelta>(&piece);
    return delta != nullptr && call_of(*delta).is_hidden;
  });
}

void StreamedCalls::apply_ids(Reply& reply) const {
  for (std::size_t index = 0; index < reply.content.size(); ++index) {
    auto* call = std::get_if<ToolCall>(&reply.content[index]);
    if (call == nullptr) {
      continue;
    }
    if (const auto streamed = by_block_.find(index); streamed != by_block_.end()) {
      call->id = streamed->second.id;
    } else if (ids_.contains(call->id)) {
      call->id.clear();
    }
  }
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
    if (const json::object* schema = is_claude ? aliased_schema(call->name, request) : nullptr) {
      call->input = with_real_names(call->input, *schema);
    }
    call->id = unique_id(std::move(call->id), ids, request);
  }
}

}  // namespace engine::llm
