#include "planning/planning.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "agent/context/plain_text.hpp"
#include "agent/context/shown_history.hpp"
#include "agent/sub_agent.hpp"
#include "base/embedded.hpp"
#include "catalog/builtin_names.hpp"
#include "planning/plan.hpp"
#include "recall/call_sources.hpp"
#include "recall/working_notes.hpp"

namespace engine::planning {
namespace {

constexpr std::string_view note_key = "plan";
constexpr std::size_t earlier_messages_shown = 6;
constexpr std::size_t bytes_of_earlier_message = 1000;

constexpr const char* description =
    "Keep a plan for work with several steps. Write or revise it with `goals`, or give an `objective` to "
    "have a "
    "planner write it. `done` ticks off goals of the plan in your working memory, which you should do as "
    "each is finished.";

constexpr std::string_view input_schema = R"({
  "type": "object",
  "properties": {
    "goals": {"type": "array", "items": {"type": "string", "pattern": "\\S"}, "minItems": 1,
              "description": "The whole plan, in order. A goal with an unchanged title keeps its tick."},
    "objective": {"type": "string", "pattern": "\\S", "description": "What to plan, with its constraints"},
    "done": {"type": "array", "items": {"type": "integer", "minimum": 1}, "description": "Goal numbers"}
  }
})";

Async<std::expected<Plan, ToolOutput>> ask_planner(const llm::Models& models, tools::Delegator& delegator,
                                                   std::string request, std::stop_token stop) {
  ToolOutput answer =
      co_await delegator.delegate({.name = "planner",
                                   .system_prompt = std::string(embedded_file("prompts/planner.md")),
                                   .task = std::move(request),
                                   .model = models.planner_model()},
                                  stop);
  if (answer.error) {
    co_return std::unexpected(std::move(answer));
  }
  Plan plan = parse_plan(answer.text);
  if (plan.empty()) {
    co_return std::unexpected(
        tool_failure(Reason::planning_failed, "the planner wrote no goals: go on without a plan"));
  }
  co_return plan;
}

/// The newest message, with what the planner needs to make sense of it.
std::string briefing(agent::Turn& turn) {
  std::vector<std::string_view> tools;
  for (const auto& tool : turn.tools) {
    tools.push_back(tool->definition().name);
  }
  for (const auto& tool : turn.deferred_tools) {
    if (!tool->traits().summary.empty()) {
      tools.push_back(tool->definition().name);
    }
  }
  const auto& entries = turn.log->history().entries;
  std::string earlier;
  const std::size_t first = entries.size() - std::min(entries.size(), earlier_messages_shown + 1);
  for (std::size_t index = first; index + 1 < entries.size(); ++index) {
    const std::string text = agent::as_plain_text(*entries[index].message, bytes_of_earlier_message);
    earlier += agent::with_middle_cut(text, bytes_of_earlier_message, "[...]");
  }
  return fmt::format(
      "The assistant's tools: {}\n\n<earlier_messages>\n{}</earlier_messages>\n\n<request>\n{}\n</request>",
      fmt::join(tools, ", "), earlier, text_of(*entries.back().message));
}

bool wants_plan(agent::Turn& turn) {
  const journal::TurnState& state = turn.state();
  const bool has_begun =
      !state.recalled_for.empty() || !state.last_reply_id.empty() || state.cancel_requested;
  if (has_begun || turn.options().direct || turn.find_tool(catalog::plan_tool_name) == nullptr) {
    return false;
  }
  // A script has no reply for a planner.
  const bool is_scripted = turn.models.facts(turn.agent.model).origin.starts_with("scripted:");
  return !is_scripted && plainly_has_several_steps(text_of(*turn.log->history().entries.back().message));
}

}  // namespace

class Planning::PlanTool : public tools::ReplayableTool {
 public:
  PlanTool(journal::Journal& journal, memory::Memory& memory, llm::Models& models)
      : ReplayableTool(
            {std::string(catalog::plan_tool_name), description, parse_stored_json(input_schema).as_object()},
            {.summary = "plan(goals?, done?): keep a plan for work with several steps",
             .is_inheritable = false}),
        journal_(journal),
        memory_(memory),
        models_(models) {}

  [[nodiscard]] bool is_needed_by(const std::string& task_id) const override {
    return !stored_plan(task_id).empty();
  }

  Async<ToolOutput> run(json::object input, tools::CallContext call) override {
    if (call.task_id.empty()) {
      co_return tool_failure(Reason::unavailable, "a plan belongs to a turn");
    }
    if (!input.contains("objective")) {
      co_return update(input, call);
    }
    if (input.contains("goals")) {
      co_return tool_failure(Reason::invalid_input, "give `goals` or an `objective`, and not both");
    }
    if (is_direct(call.task_id)) {
      co_return tool_failure(Reason::unavailable,
                             "planning is turned off for this request: go on without a plan");
    }
    const auto plan =
        co_await ask_planner(models_, *call.delegator, std::string(string_at(input, "objective")), call.stop);
    co_return plan ? store_plan(call.task_id, call.events, *plan) : plan.error();
  }

  ToolOutput store_plan(const std::string& task_id, TurnEvents& events, const Plan& plan) const {
    const memory::Note note{.key = std::string(note_key),
                            .value = as_checklist(plan),
                            .message_id = recall::newest_request_id(journal_.brain.database(), task_id)};
    recall::write_note(memory_.working(), events, task_id, note, memory_.now());
    events.emit(to_event(plan));
    return {.text = note.value};
  }

 private:
  [[nodiscard]] Plan stored_plan(const std::string& task_id) const {
    const std::vector<memory::Note> notes = memory_.working().notes(task_id);
    const auto note = std::ranges::find(notes, note_key, &memory::Note::key);
    return note == notes.end() ? Plan() : parse_plan(note->value);
  }

  [[nodiscard]] bool is_direct(const std::string& task_id) const {
    return journal_.turns.latest(journal_.tasks.find(task_id).value().key).value().options.direct;
  }

  [[nodiscard]] ToolOutput update(const json::object& input, const tools::CallContext& call) const {
    Plan plan = stored_plan(call.task_id);
    if (input.contains("goals")) {
      auto written = revised(plan, json::value_to<std::vector<std::string>>(input.at("goals")));
      if (!written) {
        return tool_failure(Reason::invalid_input, written.error().message);
      }
      plan = std::move(*written);
    }
    if (plan.empty()) {
      return tool_failure(Reason::not_found, "there is no plan: give `goals` or an `objective` to make one");
    }
    for (const json::value& number : array_at(input, "done")) {
      if (number.to_number<double>() > static_cast<double>(plan.size())) {
        return tool_failure(Reason::invalid_input, fmt::format("the plan has {} goals", plan.size()));
      }
      plan[number.to_number<std::size_t>() - 1].done = true;
    }
    return store_plan(call.task_id, call.events, plan);
  }

  journal::Journal& journal_;
  memory::Memory& memory_;
  llm::Models& models_;
};

Planning::Planning(journal::Journal& journal, memory::Memory& memory, llm::Models& models)
    : tool_(std::make_shared<PlanTool>(journal, memory, models)) {}

tools::ToolList Planning::tools() {
  return {tool_};
}

Async<> Planning::prepare(agent::Turn& turn) {
  if (!wants_plan(turn)) {
    co_return;
  }
  agent::SubAgent planner(turn, std::string(catalog::plan_tool_name), turn.span);
  if (const auto plan = co_await ask_planner(turn.models, planner, briefing(turn), turn.stop.token())) {
    tool_->store_plan(turn.task_id(), *turn.log, *plan);
  }
}

}  // namespace engine::planning
