#include "agent/intake.hpp"

#include <boost/algorithm/hex.hpp>
#include <fmt/format.h>

#include "agent/context/token_estimate.hpp"
#include "agent/task_workspace.hpp"
#include "base/bytes.hpp"
#include "base/off_loop.hpp"
#include "base/text.hpp"
#include "base/time_zone.hpp"
#include "journal/branches.hpp"
#include "permissions/rule.hpp"
#include "security/unicode.hpp"

namespace engine::agent {
namespace {

Result<> check_options(const TurnRequest& request, const catalog::AgentDefinition& agent,
                       const llm::Models& models) {
  const journal::TurnOptions& options = request.options;
  TRY(permissions::parse_rules(options.permissions, ""));
  TRY(permissions::parse_rules(agent.permissions, ""));
  if (!options.model.empty() || options.temperature || options.max_output_tokens) {
    TRY(models.check_options({.model = agent.model,
                              .max_tokens = options.max_output_tokens,
                              .effort = options.effort ? options.effort : agent.effort,
                              .temperature = options.temperature}));
  }
  if (request.timezone && !is_time_zone(*request.timezone)) {
    return fail(ErrorCode::validation_failed, "`timezone` must be an IANA name, such as Europe/Paris",
                {{"field", "timezone"}});
  }
  const ModelFacts model = models.facts(agent.model);
  // It is never summarised, so it must leave room for the conversation.
  if (estimate_tokens(request.context) > model.context_window / 2) {
    return fail(ErrorCode::context_overflow,
                fmt::format("`context` is larger than half of the window of {}, which is {} tokens",
                            model.name, model.context_window),
                {{"field", "context"}, {"context_window", model.context_window}});
  }
  if (options.budget.max_usd && !model.prices) {
    return fail(ErrorCode::validation_failed,
                fmt::format("`budget.max_usd` needs the price of {}: add it to the catalog's models.json",
                            model.name),
                {{"field", "budget.max_usd"}});
  }
  if (options.output_schema) {
    if (const auto schema = Schema::compile(*options.output_schema); !schema) {
      return fail(ErrorCode::validation_failed,
                  "`output_schema` is not a usable schema: " + schema.error().message,
                  {{"field", "output_schema"}});
    }
  }
  return {};
}

json::value requested_agent(const TurnRequest& request, const std::optional<journal::Task>& task) {
  return request.agent.value_or(task ? task->agent : json::value(catalog::default_agent));
}

/// An edit replaces a user's message. A retry answers a user's message again, or asks again for one reply.
Result<std::optional<journal::Branch>> branch_of(const TurnRequest& request,
                                                 const std::optional<journal::Task>& task,
                                                 journal::Journal& journal) {
  const bool is_edit = request.edit_message_id.has_value();
  if (!is_edit && !request.retry_message_id && !request.after_message_id) {
    return std::nullopt;
  }
  if (!task) {
    return journal::no_such_task(request.task_id);
  }
  if (request.after_message_id) {
    const auto last = TRY(journal::find_message(journal, *task, *request.after_message_id, "messages"));
    return journal::Branch{.leaf = last.key};
  }
  const std::string_view field = is_edit ? "edit_message_id" : "retry_message_id";
  const auto found = TRY(journal::find_message(
      journal, *task, is_edit ? *request.edit_message_id : *request.retry_message_id, field));
  const Role role = found.message.role;
  if (role == Role::tool || (is_edit && role != Role::user)) {
    return fail(
        ErrorCode::validation_failed,
        fmt::format("`{}` must name {}", field, is_edit ? "a user's message" : "a user's message or a reply"),
        {{"field", field}});
  }
  const bool stays = !is_edit && role == Role::user;
  return journal::Branch{.leaf = stays ? found.key : found.parent, .message_id = found.message.id};
}

}  // namespace

std::string digest_of(const TurnRequest& request) {
  std::string parts = sha256(request.message);
  for (const MediaBlock& media : request.media) {
    parts += media.digest.empty() ? sha256(media.base64 ? *media.base64 : media.url)
                                  : boost::algorithm::unhex(media.digest);
  }
  return to_hex(
      sha256(parts + request.edit_message_id.value_or("") + "/" + request.retry_message_id.value_or("")));
}

std::string cleaned(std::string_view text, const security::Secrets& secrets) {
  return secrets.mask(security::strip_invisible(text));
}

Result<> check_media(const llm::Models& models, std::string_view model, const MediaBlock& media) {
  const bool has_bytes = media.base64 ? !media.base64->empty() : !media.digest.empty();
  return media.kind == MediaKind::document && has_bytes ? Result<>() : models.check_media(model, media);
}

ContextBlock time_of_sending(journal::Journal& journal, const AgentSettings& settings,
                             std::optional<std::int64_t> task, const std::optional<std::string>& given) {
  const std::optional<std::string> zone = !given && task ? journal.tasks.timezone(*task) : given;
  return {std::string(time_source),
          fmt::format("[Sent {}]", local_time_of(journal.clock.now(), zone.value_or(settings.timezone)))};
}

Async<> Intake::prepare(TurnRequest& request) const {
  co_await off_loop(request.message.size() + request.context.size(), [&] {
    const security::Secrets& secrets = journal_.redactor.secrets();
    request.digest = digest_of(request);
    request.message = cleaned(request.message, secrets);
    request.context = std::string(trim(cleaned(request.context, secrets)));
  });
}

Result<> Intake::check_message(std::string_view message, std::string_view model) const {
  const ModelFacts facts = models_.facts(model);
  if (const auto tokens = estimate_tokens(message); tokens > facts.context_window) {
    return fail(ErrorCode::context_overflow,
                fmt::format("`message` is about {} tokens, and the window of {} is {}", tokens, facts.name,
                            facts.context_window),
                {{"field", "message"}, {"context_window", facts.context_window}});
  }
  if (trim(message).empty()) {
    return fail(ErrorCode::validation_failed, "`message` must not be blank", {{"field", "message"}});
  }
  return {};
}

std::string Intake::model_for(const TurnRequest& request) const {
  const auto agent = catalog_.agent_for(requested_agent(request, journal_.tasks.find(request.task_id)));
  return request.options.model.empty() && agent ? agent->model : request.options.model;
}

std::string Intake::model_for(const journal::TurnLog& log) const {
  return model_for({.task_id = log.task().id, .options = {.model = log.turn().options.model}});
}

Result<> Intake::check_media(const MediaBlock& media, const TurnRequest& request) const {
  return agent::check_media(models_, model_for(request), media);
}

Result<std::vector<Block>> Intake::content_of(const TurnRequest& request, std::string_view model) const {
  std::vector<Block> content;
  if (request.retry_message_id) {
    return content;
  }
  if (request.media.empty() || !trim(request.message).empty()) {
    TRY(check_message(request.message, model));
    content.emplace_back(TextBlock{request.message});
  }
  for (const MediaBlock& media : request.media) {
    TRY(agent::check_media(models_, model, media));
    content.emplace_back(media);
  }
  return content;
}

Result<journal::NewTurn> Intake::accept(const TurnRequest& request,
                                        const std::optional<journal::Task>& task) const {
  if (request.precondition) {
    TRY(request.precondition());
  }
  json::value agent_given = requested_agent(request, task);
  journal_.redactor.secrets().mask(agent_given);
  auto agent = TRY(catalog_.agent_for(agent_given));
  if (!request.options.model.empty()) {
    agent.model = request.options.model;
  }
  TRY(check_options(request, agent, models_));
  auto workspace = TRY(choose_workspace(request.workspace, task ? task->workspace : WorkspaceChoice(),
                                        settings_.allowed_roots));
  auto memory = TRY(choose_memory(task ? task->memory : MemoryAccess(), agent.memory, request.memory));
  if (request.keeps_task_settings && task &&
      (agent_given != task->agent || workspace != task->workspace || memory != task->memory)) {
    return fail(
        ErrorCode::permission_denied,
        "Since this token was made, the task was given another `agent`, `roots`, `cwd` or `memory` than "
        "the token has: get a new one");
  }
  auto content = TRY(content_of(request, agent.model));
  auto branch = TRY(branch_of(request, task, journal_));
  if (request.earlier_task && task && task->leaf) {
    return fail(ErrorCode::conflict,
                "The task was given another conversation while these `messages` were being stored");
  }
  if (!content.empty()) {
    content.emplace_back(time_of_sending(journal_, settings_,
                                         task.transform([](const journal::Task& known) { return known.key; }),
                                         request.timezone));
  }
  journal::TurnOptions options = request.options;
  for (json::value& tool : options.client_tools) {
    journal_.redactor.secrets().mask(tool);
  }
  const json::object policy{{"rules", to_json(options.permissions)},
                            {"check", options.outcome ? or_null(options.outcome->check_command) : nullptr},
                            {"rubric", options.outcome ? or_null(options.outcome->rubric) : nullptr}};
  if (journal_.redactor.secrets().found_in(json::value(policy))) {
    return fail(ErrorCode::permission_denied,
                "`permissions` or `outcome` holds one of the Engine's own credentials");
  }
  std::optional<journal::Labels> labels;
  if (!request.labels.empty()) {
    labels = TRY(
        journal::changed(task ? journal::labels_of(journal_.brain.database(), task->key) : journal::Labels(),
                         request.labels, journal_.redactor.secrets()));
  }
  std::optional<BranchChange> change;
  if (branch) {
    change = BranchChange{task->leaf, branch->leaf, !request.retry_message_id, task->key};
  }
  std::function<void()> in_same_commit = [this, change, other_writes = request.in_same_commit] {
    if (change) {
      for (Extension* extension : extensions_) {
        extension->on_branch(*change);
      }
    }
    if (other_writes) {
      other_writes();
    }
  };
  return journal::NewTurn{.task_id = request.task_id,
                          .agent = std::move(agent_given),
                          .earlier_task = request.earlier_task,
                          .left_out = request.left_out,
                          .content = std::move(content),
                          .context = request.context,
                          .timezone = request.timezone,
                          .workspace = std::move(workspace),
                          .memory = std::move(memory),
                          .labels = std::move(labels),
                          .branch = std::move(branch),
                          .options = std::move(options),
                          .idempotency_key = request.idempotency_key,
                          .request_digest = request.digest,
                          .in_same_commit = std::move(in_same_commit)};
}

}  // namespace engine::agent
