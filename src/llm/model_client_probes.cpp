// The part of ModelClient that finds which tool or piece of media a provider refuses.

#include <functional>
#include <numeric>
#include <span>

#include "base/bytes.hpp"
#include "llm/corrections.hpp"
#include "llm/model_client.hpp"

namespace engine::llm {
namespace {

/// The lowest output limit that every provider accepts.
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

/// Sends the parts with these indexes in a small request of their own, and says whether it was refused.
using Probe = std::function<Async<bool>(std::span<const std::size_t>)>;

/// Which of `count` parts are refused by themselves. It halves the suspects, so a few bad parts among many
/// take few probes. It finds none if a request with no part at all is refused too.
Async<std::vector<std::size_t>> find_refused(std::size_t count, Probe is_refused) {
  std::vector<std::size_t> refused;
  if (co_await is_refused({})) {
    co_return refused;
  }
  std::vector<std::size_t> all(count);
  std::iota(all.begin(), all.end(), 0);
  std::vector<std::span<const std::size_t>> untried{all};
  while (!untried.empty()) {
    const auto suspects = untried.back();
    untried.pop_back();
    if (!co_await is_refused(suspects)) {
      continue;
    }
    if (suspects.size() == 1) {
      refused.push_back(suspects.front());
    } else {
      untried.push_back(suspects.subspan(suspects.size() / 2));
      untried.push_back(suspects.first(suspects.size() / 2));
    }
  }
  co_return refused;
}

}  // namespace

Async<bool> ModelClient::is_refused(ModelRequest request, const Model& model, std::stop_token stop) {
  if (stop.stop_requested()) {
    co_return false;
  }
  Call call{std::move(request), nullptr, stop};
  QuotaGate::Pass unguarded;
  const Attempted<Reply> reply = co_await ask_once(call, model, outgoing_for(call, model), unguarded);
  co_return !reply &&
      (reply.error().kind == FailureKind::invalid_request || reply.error().kind == FailureKind::media);
}

Async<bool> ModelClient::blame_tools(Call& call, const Model& model, const Failure& failure) {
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
  // If the server refuses every tool, it does not support tools, and no single one is at fault.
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

void ModelClient::leave_out_refused_tools(Call& call, const Model& model) {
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

Async<std::vector<std::size_t>> ModelClient::find_refused_media(ModelRequest blank,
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
