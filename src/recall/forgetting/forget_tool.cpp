#include "recall/forgetting/forget_tool.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "memory/profile.hpp"
#include "recall/forgetting/eraser.hpp"
#include "recall/memory_lines.hpp"
#include "recall/memory_tool.hpp"
#include "recall/soul_prompt.hpp"

namespace engine::recall {
namespace {

constexpr std::size_t bytes_per_item_to_forget = 300;

constexpr std::string_view forget_schema = R"({"type": "object", "required": ["ids"], "properties": {
  "ids": {"type": "array", "items": {"type": "string"}, "minItems": 1, "maxItems": 100}}})";

class ForgetTool : public MemoryTool {
 public:
  ForgetTool(memory::Memory& memory, journal::Journal& journal, Eraser& eraser)
      : MemoryTool(memory, journal, forget_tool_name,
                   "Erase memories for good when the user asks. Search first, and give the id "
                   "of every entry that holds it.",
                   forget_schema,
                   {.summary = "memory_forget(ids): erase memories when the user asks; search first",
                    .needs_recall = true}),
        eraser_(eraser) {}

  [[nodiscard]] tools::CallReview review(const json::object& input,
                                         const Workspace& /*workspace*/) const override {
    std::string lines;
    for (const json::value& id : array_at(input, "ids")) {
      lines += find(id.as_string()).line;
    }
    if (lines.empty()) {
      return {};
    }
    return {.action = permissions::action::Forget{std::move(lines)}, .irreversible = true};
  }

  /// The question would show the items, so a call that names one of another scope is refused before it.
  [[nodiscard]] std::optional<ToolOutput> refusal_for(const json::object& input,
                                                      const tools::CallContext& call) const override {
    if (auto refusal = MemoryTool::refusal_for(input, call)) {
      return refusal;
    }
    for (const json::value& id : array_at(input, "ids")) {
      const Found item = find(id.as_string());
      if (!memory::is_seen_from(call.memory.scope, item.scope)) {
        return no_such_item();
      }
      if (!item.line.empty() && item.scope != call.memory.scope) {
        return tool_failure(
            Reason::permission_denied,
            fmt::format("nothing was erased: {} is shared with other conversations, and this one can only "
                        "change its own scope. Tell the user to forget it from outside the scope",
                        std::string_view(id.as_string())));
      }
    }
    return std::nullopt;
  }

  Async<ToolOutput> run(json::object input, tools::CallContext call) override {
    auto ids = json::value_to<std::vector<std::string>>(input.at("ids"));
    std::erase_if(ids, [&](const std::string& id) {
      const Found item = find(id);
      return item.line.empty() || item.scope != call.memory.scope;
    });
    if (ids.empty()) {
      co_return no_such_item();
    }
    note_shown(call, ids);
    ForgetRequest request{.ids = ids, .asking_task_id = call.task_id};
    const auto changes = co_await eraser_.forget(std::move(request));
    if (!changes) {
      co_return tool_failure(Reason::unavailable, changes.error().message);
    }
    ToolOutput output{.text = fmt::format("Erased: {}. Do not repeat it.", fmt::join(ids, ", "))};
    for (const LeftMessage& message : changes->left) {
      output.text += fmt::format(" Tell the user that a message of theirs in the task {} may still say it.",
                                 message.task_id);
      if (!message.episode_id.empty()) {
        output.text += fmt::format(" Forgetting {} would erase that whole message.", message.episode_id);
      }
    }
    if (!changes->brain.rules_left.empty()) {
      output.text += fmt::format(" Tell the user that these stored permission rules still quote it: {}.",
                                 fmt::join(changes->brain.rules_left, ", "));
    }
    for (const CopyChanges& copy : changes->copies) {
      if (!copy.error.empty()) {
        output.text +=
            fmt::format(" Tell the user that {} may still hold it: {}.", copy.file_name, copy.error);
      }
    }
    co_return output;
  }

 private:
  struct Found {
    /// Empty if there is no such item.
    std::string line;
    std::string scope;
  };

  static ToolOutput no_such_item() {
    return tool_failure(Reason::not_found, "no memory has such an id: find the ids with memory_search");
  }

  [[nodiscard]] Found find(std::string_view id) const {
    const auto describe = [](const auto& item) {
      return Found{line_of(item, bytes_per_item_to_forget), item.provenance.scope};
    };
    if (const auto episode = memory_.episodes().find(id)) {
      return describe(*episode);
    }
    if (const auto fact = memory_.knowledge().find(id)) {
      return describe(*fact);
    }
    // An entry takes its facts with it, and the owner may have reworded an unscoped one within a scope.
    const auto entry = memory_.profile().find(id);
    const auto is_of_same_scope = [&](const std::string& fact_id) {
      return find(fact_id).scope == entry->provenance.scope;
    };
    if (entry && std::ranges::all_of(entry->provenance.origins, is_of_same_scope)) {
      return {line_of(*entry), entry->provenance.scope};
    }
    const auto person = memory_.people().find(id);
    return person ? describe(*person) : Found();
  }

  Eraser& eraser_;
};

}  // namespace

std::shared_ptr<tools::Tool> make_forget_tool(memory::Memory& memory, journal::Journal& journal,
                                              Eraser& eraser) {
  return std::make_shared<ForgetTool>(memory, journal, eraser);
}

}  // namespace engine::recall
