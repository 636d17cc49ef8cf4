#include "types/memory_access.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"

namespace engine {
namespace {

constexpr std::size_t max_scope_bytes = 128;

bool is_scope_name(std::string_view name) {
  const auto is_control = [](unsigned char byte) { return byte < 0x20 || byte == 0x7f; };
  return !name.empty() && name.size() <= max_scope_bytes && trim(name) == name &&
         std::ranges::none_of(name, is_control) && to_valid_utf8(name) == name;
}

Result<> check_against_agent(const MemoryChoice& request, const MemoryChoice& agent) {
  if (request.recall == true && agent.recall == false) {
    return invalid_field("memory.recall", "cannot be true, since the agent turns recall off");
  }
  if (request.store == true && agent.store == false) {
    return invalid_field("memory.store", "cannot be true, since the agent turns storing off");
  }
  if (!request.scope.empty() && !agent.scope.empty() && request.scope != agent.scope) {
    return invalid_field("memory.scope", fmt::format("must be the agent's scope, `{}`", agent.scope));
  }
  return {};
}

}  // namespace

std::string read_scope(Fields& fields) {
  const auto scope = fields.string("scope");
  if (scope && !is_scope_name(*scope)) {
    fields.reject("scope", "must be a name of 1 to 128 bytes, with no control character or space around it");
  }
  return scope.value_or("");
}

MemoryChoice read_memory_choice(Fields& parent) {
  const json::object* given = parent.object("memory");
  if (given == nullptr) {
    return {};
  }
  Fields fields(*parent.find("memory"), parent.path_of("memory"));
  for (const auto& member : *given) {
    if (member.key() != "recall" && member.key() != "store" && member.key() != "scope") {
      fields.reject(head_of(member.key(), 100), "is not one of: recall, store, scope");
    }
  }
  MemoryChoice choice{
      .recall = fields.flag("recall"), .store = fields.flag("store"), .scope = read_scope(fields)};
  parent.adopt(fields);
  return choice;
}

Result<MemoryAccess> choose_memory(MemoryAccess kept, const MemoryChoice& of_agent,
                                   const MemoryChoice& of_request) {
  TRY(check_against_agent(of_request, of_agent));
  if (of_request.store == true && !kept.store) {
    return invalid_field("memory.store",
                         "cannot be turned on again, since a reply could repeat what was said while it was "
                         "off: start a new task",
                         ErrorCode::conflict);
  }
  const std::string& scope = of_request.scope.empty() ? of_agent.scope : of_request.scope;
  if (!scope.empty() && !kept.scope.empty() && scope != kept.scope) {
    return invalid_field(of_request.scope.empty() ? "agent" : "memory.scope",
                         fmt::format("names the scope `{}`, but the task cannot leave `{}`: start a new task",
                                     scope, kept.scope),
                         ErrorCode::conflict);
  }
  kept.recall = of_agent.recall.value_or(true) && of_request.recall.value_or(kept.recall);
  kept.store = of_agent.store.value_or(true) && of_request.store.value_or(kept.store);
  if (!scope.empty()) {
    kept.scope = scope;
  }
  return kept;
}

json::object to_json(const MemoryAccess& access) {
  return to_json(MemoryChoice{.recall = access.recall, .store = access.store, .scope = access.scope});
}

json::object to_json(const MemoryChoice& choice) {
  return {{"recall", choice.recall.value_or(true)},
          {"store", choice.store.value_or(true)},
          {"scope", choice.scope.empty() ? json::value() : json::value(choice.scope)}};
}

}  // namespace engine
