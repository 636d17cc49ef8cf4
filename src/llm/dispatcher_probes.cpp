// The part of Dispatcher that finds which tool or piece of media a provider refuses.

#include <algorithm>

#include "base/bytes.hpp"
#include "llm/bisect.hpp"
#include "llm/corrections.hpp"
#include "llm/dispatcher.hpp"

namespace engine::llm {
namespace {

/// The least that every provider takes as an output limit.
constexpr std::int64_t probe_tokens = 16;

std::string digest_of(const ToolDefinition& tool) {
  return sha256(tool.name + tool.description + dump(tool.input_schema));
}

ModelRequest probe_with(const ModelRequest& original, SharedTools tools, std::vector<Block> content) {
  content.emplace_back(TextBlock{"Say ok."});
  return {.model = original.model,
          .messages = {std::make_shared<Message>(Message{.content = std::move(content)})},
          .tools = std::move(tools),
          .max_tokens = probe_tokens,
          .task_id = original.task_id,
          .parent_span = original.parent_span,
          .purpose = "probe"};
}

}  // namespace

Async<bool> Dispatcher::is_refused(ModelRequest request, const Model& model, std::stop_token stop) {
  if (stop.stop_requested()) {
    co_return false;
  }
  Call call{std::move(request), nullptr, stop};
  QuotaGate::Pass unguarded;
  const Attempted<Reply> reply = co_await ask_once(call, model, outgoing_for(call, model), unguarded);
  co_return !reply &&
      (reply.error().kind == FailureKind::invalid_request || reply.error().kind == FailureKind::media);
}

Async<bool> Dispatcher::blame_tools(Call& call, const Model& model, const Failure& failure) {
  const SharedTools& tools = call.request.tools;
  std::vector<std::size_t> refused;
  if (const auto named = tool_named_in(failure, tools)) {
    refused.push_back(*named);
  } else {
    refused = co_await find_refused(tools.size(), [&](std::span<const std::size_t> indexes) {
      SharedTools some;
      for (const std::size_t index : indexes) {
        some.push_back(tools[index]);
      }
      return is_refused(probe_with(call.request, std::move(some), {}), model, call.stop);
    });
  }
  // A server that takes no tool at all has no quarrel with any one of them.
  if (refused.empty() || (refused.size() == tools.size() && tools.size() > 1)) {
    co_return false;
  }
  for (const std::size_t index : refused) {
    models_[model.facts.origin].refused_tools[digest_of(*tools[index])] = failure.message;
    services_.sink.report(
        {"tool_refused",
         log::Level::warning,
         call.request.task_id,
         {{"model", model.facts.origin}, {"tool", tools[index]->name}, {"message", failure.message}}});
  }
  leave_out_refused_tools(call, model);
  co_return true;
}

void Dispatcher::leave_out_refused_tools(Call& call, const Model& model) {
  const auto& refused = models_[model.facts.origin].refused_tools;
  if (refused.empty()) {
    return;
  }
  std::erase_if(call.request.tools, [&](const auto& tool) {
    const auto found = refused.find(digest_of(*tool));
    if (found != refused.end() && call.observer != nullptr) {
      call.observer->on_left_out(
          {"tool", tool->name, "the provider refused its definition: " + found->second});
    }
    return found != refused.end();
  });
}

Async<std::vector<std::size_t>> Dispatcher::find_refused_media(ModelRequest blank,
                                                               std::vector<MediaBlock> media,
                                                               std::stop_token stop) {
  const Model model = directory_.find(blank.model);
  co_return co_await find_refused(media.size(), [&](std::span<const std::size_t> indexes) {
    std::vector<Block> some;
    for (const std::size_t index : indexes) {
      some.emplace_back(media[index]);
    }
    return is_refused(probe_with(blank, {}, std::move(some)), model, stop);
  });
}

}  // namespace engine::llm
