#include "llm/model_client.hpp"

#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/files.hpp"
#include "llm/dispatcher.hpp"
#include "llm/wire/media.hpp"
#include "llm/wire/schemas.hpp"

namespace engine::llm {
namespace {

Result<ScriptedModel> load_script(const std::string& path) {
  if (path.empty()) {
    return ScriptedModel();
  }
  const Result<std::string> text = read_whole_file(path);
  return text ? ScriptedModel::from_script(*text) : std::unexpected(text.error());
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
  Result<ScriptedModel> scripted = load_script(given.script_path);
  if (!scripted) {
    problems.insert(fmt::format("LLM_SCRIPT {}: {}", given.script_path, scripted.error().message));
  }
  if (!problems.empty()) {
    return fail(ErrorCode::validation_failed, fmt::to_string(fmt::join(problems, "; ")));
  }
  return std::unique_ptr<ModelClient>(
      new ModelClient(std::make_unique<Dispatcher>(std::move(directory), std::move(*scripted), services)));
}

ModelClient::ModelClient(std::unique_ptr<Dispatcher> dispatcher) : dispatcher_(std::move(dispatcher)) {}

ModelClient::~ModelClient() = default;

Async<Result<Reply>> ModelClient::complete(ModelRequest request, ReplyObserver* observer,
                                           std::stop_token stop) {
  return dispatcher_->complete(std::move(request), observer, std::move(stop));
}

ModelFacts ModelClient::facts(std::string_view model) const {
  return dispatcher_->directory().find(model).facts;
}

std::string ModelClient::planner_model() const {
  return dispatcher_->directory().settings().planner_model;
}

std::string ModelClient::light_model() const {
  return dispatcher_->directory().settings().light_model;
}

bool ModelClient::supports_native_output(std::string_view model, const json::object& schema) const {
  const Model found = dispatcher_->directory().find(model);
  return found.facts.native_output && can_enforce(dispatcher_->wire_of(found), schema);
}

Result<> ModelClient::check_media(std::string_view model, const MediaBlock& media) const {
  const Model found = dispatcher_->directory().find(model);
  if (const auto obstacle = media_obstacle(dispatcher_->wire_of(found), found.facts, media)) {
    return fail(ErrorCode::validation_failed, fmt::format("{} {}", found.facts.origin, *obstacle));
  }
  return {};
}

Result<> ModelClient::check_options(const ModelRequest& request) const {
  const Model model = dispatcher_->directory().find(request.model);
  const ModelFacts& facts = model.facts;
  const auto refuse = [&](std::string_view field, std::string_view problem) {
    return fail(ErrorCode::validation_failed, fmt::format("`{}` {}", field, problem), {{"field", field}});
  };
  if (const auto obstacles = dispatcher_->directory().obstacles(model); !obstacles.empty()) {
    return refuse("model", fmt::format("cannot be used: {}", fmt::join(obstacles, "; ")));
  }
  const Outgoing outgoing{.request = request, .model = facts, .wire = dispatcher_->wire_of(model)};
  if (const auto obstacle = outgoing.temperature_obstacle()) {
    return refuse("temperature", fmt::format("is refused: {} {}", facts.origin, *obstacle));
  }
  const std::int64_t lowest = outgoing.wire == Wire::responses ? min_responses_output : 1;
  const std::int64_t highest =
      std::min(facts.max_output_tokens.value_or(facts.context_window), facts.context_window);
  if (request.max_tokens && (request.max_tokens < lowest || request.max_tokens > highest)) {
    return refuse("max_output_tokens",
                  fmt::format("must be from {} to {} for {}", lowest, highest, facts.origin));
  }
  return {};
}

Async<std::vector<std::size_t>> ModelClient::find_refused_media(ModelRequest blank,
                                                                std::vector<MediaBlock> media,
                                                                std::stop_token stop) {
  return dispatcher_->find_refused_media(std::move(blank), std::move(media), std::move(stop));
}

void ModelClient::note_window(std::string_view model, std::int64_t tokens) {
  dispatcher_->directory().note_window(facts(model).origin, tokens);
}

Result<> ModelClient::check_embedding(std::string_view model) {
  const Model found = dispatcher_->directory().find(model);
  // A server of the operator's own charges nothing, unless the table says that it does.
  if (dispatcher_->directory().settings().max_usd_per_day && !found.facts.prices &&
      found.provider != Provider::openai_compatible) {
    return fail(
        ErrorCode::budget_exceeded,
        fmt::format("MAX_USD_PER_DAY needs the prices of {}: add them to the catalog's models.json", model));
  }
  return dispatcher_->check_daily_cap();
}

void ModelClient::record_embedding(std::string_view model, std::int64_t tokens, Duration took) {
  const ModelFacts found = facts(model);
  Usage usage{.input_tokens = tokens};
  usage.cost_usd = cost_of(usage, found.prices);
  dispatcher_->account({.purpose = "embedding"}, found.origin, usage, nullptr, took);
}

ProviderStatus ModelClient::status() const {
  const Model main = dispatcher_->directory().find("");
  ProviderStatus status{.provider = std::string(name_of(main.provider)), .model = main.facts.name};
  if (const auto outage = dispatcher_->outage()) {
    status.state = "degraded";
    status.reason = name_of(*outage);
  }
  return status;
}

void ModelClient::set_model_table(ModelTable table) {
  dispatcher_->directory().set_table(std::move(table));
}

}  // namespace engine::llm
