#include "base/worker_pool.hpp"
#include "journal/masking.hpp"
#include "security/result_secrets.hpp"
#include "server/routes/routes.hpp"
#include "service/service.hpp"

namespace engine::server {
namespace {

/// Like the blocks that clients see, along with what the Engine has added for the model.
void add_block(json::array& content, Role role, const Block& block, const security::Redactor& redactor) {
  if (const auto* context = std::get_if<ContextBlock>(&block)) {
    content.push_back({{"type", "context"},
                       {"source", redactor.redact(context->source)},
                       {"text", redactor.redact(context->text)}});
    return;
  }
  json::object published = journal::publish(Message{.role = role, .content = {block}}, redactor);
  for (json::value& part : published.at("content").as_array()) {
    content.push_back(std::move(part));
  }
  if (const auto* media = std::get_if<MediaBlock>(&block); media != nullptr && !media->note.empty()) {
    if (media->kind == MediaKind::document && media->is_prepared) {
      content.pop_back();
    }
    if (media->kind != MediaKind::document || media->is_prepared) {
      add_block(content, role, ContextBlock{"media", media->note}, redactor);
    }
  }
}

json::array messages_of(const agent::ModelContext& context, const security::Redactor& redactor) {
  json::array messages;
  security::ResultSecrets results;
  for (const auto& message : context.request.messages) {
    // A model is sent only its own reasoning, and none from before the history was last rewritten.
    const bool has_reasoning =
        message->origin == context.model.origin && messages.size() >= context.request.stale_reasoning_before;
    json::array content;
    for (const Block& block : message->content) {
      if (has_reasoning || !std::holds_alternative<ThinkingBlock>(block)) {
        add_block(content, message->role, block, redactor.after(results));
      }
    }
    messages.push_back({{"role", name_of(message->role)}, {"content", std::move(content)}});
    journal::add_results(results, message);
  }
  return messages;
}

Response response_for(const agent::ModelContext& context, const security::Redactor& redactor) {
  json::value tools = json::array();
  for (const auto& tool : context.request.tools) {
    tools.get_array().push_back(
        {{"name", tool->name}, {"description", tool->description}, {"input_schema", tool->input_schema}});
  }
  redactor.secrets().mask(tools);
  const std::string& origin = context.model.origin;
  return json_response({{"model", redactor.redact(context.model.name)},
                        {"provider", origin.substr(0, origin.find(':'))},
                        {"system", redactor.redact(context.request.system)},
                        {"tools", std::move(tools)},
                        {"messages", messages_of(context, redactor)},
                        {"tokens", context.tokens},
                        {"context_window", context.model.context_window}});
}

Async<Result<Response>> get_context(service::Service& service, const security::Redactor& redactor,
                                    WorkerPool& workers, Request& request) {
  const agent::ModelContext context = CO_TRY(co_await service.context_of(request.parameters["id"]));
  co_return co_await workers.run([&] { return response_for(context, redactor); });
}

}  // namespace

void add_context_route(Routes& routes, service::Service& service, const security::Redactor& redactor,
                       WorkerPool& workers) {
  routes.push_back({"GET", "/tasks/{id}/context", with(get_context, service, redactor, workers)});
}

}  // namespace engine::server
