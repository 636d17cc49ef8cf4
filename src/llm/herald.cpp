#include "llm/herald.hpp"

#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/files.hpp"
#include "llm/dispatcher.hpp"
#include "llm/wire/media.hpp"
#include "llm/wire/schemas.hpp"

namespace engine {
namespace {

Result<llm::ScriptedModel> load_script(const std::string& path) {
  if (path.empty()) {
    return llm::ScriptedModel();
  }
  const Result<std::string> text = read_whole_file(path);
  return text ? llm::ScriptedModel::from_script(*text) : std::unexpected(text.error());
}

}  // namespace

Result<std::unique_ptr<Herald>> Herald::create(LlmSettings settings, ModelTable table, Services services) {
  llm::ModelDirectory directory(std::move(settings), std::move(table), services.clock);
  const LlmSettings& given = directory.settings();
  std::set<std::string> problems;
  for (const std::string& name :
       {given.model, given.planner_model, given.light_model, given.fallback_model}) {
    const std::vector<std::string> obstacles = directory.obstacles(directory.find(name));
    problems.insert(obstacles.begin(), obstacles.end());
  }
  Result<llm::ScriptedModel> scripted = load_script(given.script_path);
  if (!scripted) {
    problems.insert(fmt::format("LLM_SCRIPT {}: {}", given.script_path, scripted.error().message));
  }
  if (!problems.empty()) {
    return fail(ErrorCode::validation_failed, fmt::to_string(fmt::join(problems, "; ")));
  }
  return std::unique_ptr<Herald>(
      new Herald(std::make_unique<llm::Dispatcher>(std::move(directory), std::move(*scripted), services)));
}

Herald::Herald(std::unique_ptr<llm::Dispatcher> dispatcher) : dispatcher_(std::move(dispatcher)) {}

Herald::~Herald() = default;

Async<Result<Reply>> Herald::complete(ModelRequest request, ReplyObserver* observer, std::stop_token stop) {
  return dispatcher_->complete(std::move(request), observer, std::move(stop));
}

ModelFacts Herald::facts(std::string_view model) const {
  return dispatcher_->directory().find(model).facts;
}

std::string Herald::planner_model() const {
  return dispatcher_->directory().settings().planner_model;
}

std::string Herald::light_model() const {
  return dispatcher_->directory().settings().light_model;
}

bool Herald::supports_native_output(std::string_view model, const json::object& schema) const {
  const llm::Model found = dispatcher_->directory().find(model);
  return found.facts.native_output && llm::can_enforce(dispatcher_->wire_of(found), schema);
}

Result<> Herald::check_media(std::string_view model, const MediaBlock& media) const {
  const llm::Model found = dispatcher_->directory().find(model);
  if (const auto obstacle = llm::media_obstacle(dispatcher_->wire_of(found), found.facts, media)) {
    return fail(ErrorCode::validation_failed, fmt::format("{} {}", found.facts.origin, *obstacle));
  }
  return {};
}

Result<> Herald::check_options(const ModelRequest& request) const {
  const llm::Model model = dispatcher_->directory().find(request.model);
  const ModelFacts& facts = model.facts;
  const auto refuse = [&](std::string_view field, std::string_view problem) {
    return fail(ErrorCode::validation_failed, fmt::format("`{}` {}", field, problem), {{"field", field}});
  };
  if (const auto obstacles = dispatcher_->directory().obstacles(model); !obstacles.empty()) {
    return refuse("model", fmt::format("cannot be used: {}", fmt::join(obstacles, "; ")));
  }
  const llm::Outgoing outgoing{.request = request, .model = facts, .wire = dispatcher_->wire_of(model)};
  if (const auto obstacle = outgoing.temperature_obstacle()) {
    return refuse("temperature", fmt::format("is refused: {} {}", facts.origin, *obstacle));
  }
  const std::int64_t lowest = outgoing.wire == llm::Wire::responses ? llm::min_responses_output : 1;
  const std::int64_t highest =
      std::min(facts.max_output_tokens.value_or(facts.context_window), facts.context_window);
  if (request.max_tokens && (request.max_tokens < lowest || request.max_tokens > highest)) {
    return refuse("max_output_tokens",
                  fmt::format("must be from {} to {} for {}", lowest, highest, facts.origin));
  }
  return {};
}

Async<std::vector<std::size_t>> Herald::find_refused_media(ModelRequest blank, std::vector<MediaBlock> media,
                                                           std::stop_token stop) {
  return dispatcher_->find_refused_media(std::move(blank), std::move(media), std::move(stop));
}

void Herald::note_window(std::string_view model, std::int64_t tokens) {
  dispatcher_->directory().note_window(facts(model).origin, tokens);
}

Result<> Herald::check_embedding(std::string_view model) {
  const llm::Model found = dispatcher_->directory().find(model);
  // A server of the operator's own charges nothing, unless the table says that it does.
  if (dispatcher_->directory().settings().max_usd_per_day && !found.facts.prices &&
      found.provider != Provider::openai_compatible) {
    return fail(
        ErrorCode::budget_exceeded,
        fmt::format("MAX_USD_PER_DAY needs the prices of {}: add them to the catalog's models.json", model));
  }
  return dispatcher_->check_daily_cap();
}

void Herald::record_embedding(std::string_view model, std::int64_t tokens, Duration took) {
  const ModelFacts found = facts(model);
  Usage usage{.input_tokens = tokens};
  usage.cost_usd = cost_of(usage, found.prices);
  dispatcher_->account({.purpose = "embedding"}, found.origin, usage, nullptr, took);
}

ProviderStatus Herald::status() const {
  const llm::Model main = dispatcher_->directory().find("");
  ProviderStatus status{.provider = std::string(name_of(main.provider)), .model = main.facts.name};
  if (const auto outage = dispatcher_->outage()) {
    status.state = "degraded";
    status.reason = name_of(*outage);
  }
  return status;
}

void Herald::set_model_table(ModelTable table) {
  dispatcher_->directory().set_table(std::move(table));
}

}  // namespace engine
