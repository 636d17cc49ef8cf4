#include "llm/model_client.hpp"

#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/files.hpp"
#include "llm/wire/media.hpp"
#include "llm/wire/schemas.hpp"

namespace engine::llm {
namespace {

Result<ScriptedModel> load_script(const LlmSettings& settings) {
  if (!settings.replayed_script.empty()) {
    return ScriptedModel::from_script(settings.replayed_script);
  }
  if (settings.script_path.empty()) {
    return ScriptedModel();
  }
  return ScriptedModel::from_script(TRY(read_whole_file(settings.script_path)));
}

}  // namespace

Result<std::unique_ptr<ModelClient>> ModelClient::create(LlmSettings settings, ModelTable table,
                                                         Services services) {
  ModelDirectory directory(std::move(settings), std::move(table), services.clock);
  const LlmSettings& given = directory.settings();
  std::set<std::string> problems;
  for (const std::string& name :
       {given.model, given.planner_model, given.light_model, given.fallback_model}) {
    const std::vector<std::string> obstacles = directory.obstacles(directory.find(name));
    problems.insert(obstacles.begin(), obstacles.end());
  }
  Result<ScriptedModel> scripted = load_script(given);
  if (!scripted) {
    problems.insert(fmt::format("LLM_SCRIPT {}: {}", given.script_path, scripted.error().message));
  }
  if (!problems.empty()) {
    return fail(ErrorCode::validation_failed, fmt::to_string(fmt::join(problems, "; ")));
  }
  return std::unique_ptr<ModelClient>(new ModelClient(std::move(directory), std::move(*scripted), services));
}

ModelClient::ModelClient(ModelDirectory directory, ScriptedModel scripted, Services services)
    : directory_(std::move(directory)),
      scripted_(std::move(scripted)),
      services_(services),
      ledger_(services.database, services.clock),
      jitter_(to_microseconds(services.clock.now())) {}

ModelFacts ModelClient::facts(std::string_view model) const {
  return directory_.find(model).facts;
}

std::string ModelClient::planner_model() const {
  return directory_.settings().planner_model;
}

std::string ModelClient::light_model() const {
  return directory_.settings().light_model;
}

bool ModelClient::supports_native_output(std::string_view model, const json::object& schema) const {
  const Model found = directory_.find(model);
  return found.facts.native_output && can_enforce(wire_of(found), schema);
}

Result<> ModelClient::check_media(std::string_view model, const MediaBlock& media) const {
  const Model found = directory_.find(model);
  if (const auto obstacle = media_obstacle(wire_of(found), found.facts, media)) {
    return fail(ErrorCode::validation_failed, fmt::format("{} {}", found.facts.origin, *obstacle));
  }
  return {};
}

Result<> ModelClient::check_options(const ModelRequest& request) const {
  const Model model = directory_.find(request.model);
  const ModelFacts& facts = model.facts;
  if (const auto obstacles = directory_.obstacles(model); !obstacles.empty()) {
    return invalid_field("model", fmt::format("cannot be used: {}", fmt::join(obstacles, "; ")));
  }
  const Outgoing outgoing{.request = request, .model = facts, .wire = wire_of(model)};
  if (const auto obstacle = outgoing.temperature_obstacle()) {
    return invalid_field("temperature", fmt::format("is refused: {} {}", facts.origin, *obstacle));
  }
  const std::int64_t min_output = outgoing.wire == Wire::responses ? min_responses_output : 1;
  const std::int64_t max_output =
      std::min(facts.max_output_tokens.value_or(facts.context_window), facts.context_window);
  if (request.max_tokens && (request.max_tokens < min_output || request.max_tokens > max_output)) {
    return invalid_field("max_output_tokens",
                         fmt::format("must be from {} to {} for {}", min_output, max_output, facts.origin));
  }
  return {};
}

void ModelClient::record_context_window(std::string_view model, std::int64_t tokens) {
  directory_.record_context_window(facts(model).origin, tokens);
}

Result<> ModelClient::check_embedding(std::string_view model) {
  const Model found = directory_.find(model);
  // A server of the operator's own charges nothing, unless the table says that it does.
  if (directory_.settings().max_usd_per_day && !found.facts.prices &&
      found.provider != Provider::openai_compatible) {
    return fail(
        ErrorCode::budget_exceeded,
        fmt::format("MAX_USD_PER_DAY needs the prices of {}: add them to the catalog's models.json", model));
  }
  return check_daily_cap();
}

void ModelClient::record_embedding(std::string_view model, std::int64_t tokens, Duration took) {
  const ModelFacts found = facts(model);
  Usage usage{.input_tokens = tokens};
  usage.cost_usd = cost_of(usage, found.prices);
  const ModelRequest request{.purpose = "embedding"};
  account(begin_attempt(request, found.origin), request, usage, Reply(), took);
}

ProviderStatus ModelClient::status() const {
  const Model main = directory_.find("");
  ProviderStatus status{.provider = std::string(name_of(main.provider)), .model = main.facts.name};
  if (outage_) {
    status.state = "degraded";
    status.reason = name_of(*outage_);
  }
  return status;
}

void ModelClient::set_model_table(ModelTable table) {
  directory_.set_table(std::move(table));
}

}  // namespace engine::llm
