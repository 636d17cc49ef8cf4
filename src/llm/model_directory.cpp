#include "llm/model_directory.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "llm/endpoints.hpp"
#include "llm/model_names.hpp"

namespace engine::llm {
namespace {

constexpr std::int64_t default_context_window = 128'000;
/// Rate limits count the output limit of a call before it is used, so the first try does not ask for all that
/// the largest models can write.
constexpr std::int64_t max_default_output = 64'000;
/// For a model whose limit is unknown.
constexpr std::int64_t usual_output = 16'384;
constexpr std::int64_t small_output = 4096;
constexpr std::int64_t min_window = 256;

Provider maker_behind(Wire wire) {
  if (wire == Wire::anthropic) {
    return Provider::anthropic;
  }
  return wire == Wire::gemini ? Provider::gemini : Provider::openai;
}

/// What holds for a maker's model even behind another company's router, which has its own prices and formats.
ModelEntry portable_part(const ModelEntry& entry) {
  return {.context_window = entry.context_window,
          .max_output_tokens = entry.max_output_tokens,
          .thinking = entry.thinking,
          .efforts = entry.efforts,
          .temperature = entry.temperature};
}

std::set<Effort> efforts_of(const ModelEntry& entry) {
  using enum Effort;
  switch (entry.thinking.value_or(ThinkingStyle::none)) {
    case ThinkingStyle::none:
      return {};
    case ThinkingStyle::budget:
      return entry.efforts.value_or(std::set{none, low, medium, high, max});
    case ThinkingStyle::effort:
      return entry.efforts.value_or(std::set{low, medium, high});
  }
  std::unreachable();
}

}  // namespace

Wire Model::wire(const Quirks& quirks) const {
  if (usual_wire == Wire::anthropic || usual_wire == Wire::gemini) {
    return usual_wire;
  }
  const bool wants_responses = usual_wire == Wire::responses || quirks.needs_responses;
  return wants_responses && !quirks.lacks_responses ? Wire::responses : Wire::chat;
}

ModelDirectory::ModelDirectory(LlmSettings settings, ModelTable table, const Clock& clock)
    : settings_(std::move(settings)), table_(std::move(table)), clock_(clock) {}

Model ModelDirectory::find(std::string_view name) const {
  if (!settings_.replayed_script.empty()) {
    return describe(Provider::scripted, "scripted");
  }
  auto [provider, model] = split_model_name(name.empty() ? settings_.model : name, settings_.provider);
  if (const auto usual = table_.default_models.find(std::string(name_of(provider)));
      model.empty() && usual != table_.default_models.end()) {
    model = usual->second;
  }
  return describe(provider, std::string(model));
}

Wire ModelDirectory::wire_of(Provider provider, std::optional<Provider> maker) const {
  switch (provider) {
    case Provider::anthropic:
    case Provider::bedrock:
      return Wire::anthropic;
    case Provider::gemini:
      return Wire::gemini;
    case Provider::openai:
      return Wire::responses;
    case Provider::vertex:
      return maker == Provider::anthropic ? Wire::anthropic : Wire::gemini;
    case Provider::azure:
      return maker == Provider::anthropic || azure_address_is_anthropics(settings_) ? Wire::anthropic
                                                                                    : Wire::responses;
    default:
      return Wire::chat;
  }
}

Model ModelDirectory::describe(Provider provider, const std::string& name) const {
  const ModelEntry own = table_.describe(name_of(provider), {name});
  const auto family =
      provider == Provider::scripted ? std::nullopt : canonical_model(own.base_model.value_or(name));
  const Wire wire =
      wire_of(provider, family.transform([](const CanonicalModel& known) { return known.maker; }));
  const std::string makers_name = family ? family->name : own.base_model.value_or(name);

  ModelEntry entry;
  if (wire != Wire::chat) {
    entry = table_.describe(name_of(maker_behind(wire)), {makers_name, name});
  } else if (family) {
    entry = portable_part(table_.describe(name_of(family->maker), {makers_name}));
  }
  if (wire == Wire::chat || provider != maker_behind(wire)) {
    entry.overlay(own);
  }

  const bool has_own_format = wire == Wire::anthropic || wire == Wire::gemini;
  ModelFacts facts{
      .origin = fmt::format("{}:{}", name_of(provider), name),
      .name = name,
      .is_claude = wire == Wire::anthropic || (family && family->maker == Provider::anthropic),
      .max_output_tokens = entry.max_output_tokens,
      .prices = provider == Provider::scripted ? Prices{} : entry.prices_at(clock_.now()),
      .thinking = entry.thinking.value_or(ThinkingStyle::none),
      .efforts = efforts_of(entry),
      .takes_temperature = entry.temperature.value_or(true),
      .takes_tool_choice = has_own_format || family,
      .drops_old_messages = entry.drops_old_messages.value_or(!has_own_format && !family),
      .replays_reasoning_text = entry.replays_reasoning_text.value_or(false),
      .native_output = entry.native_output.value_or(false),
      .media = entry.media.value_or(std::set<MediaKind>()),
  };
  set_limits(facts, entry);
  return {provider, wire, std::move(facts)};
}

void ModelDirectory::set_limits(ModelFacts& facts, const ModelEntry& entry) const {
  std::int64_t window =
      settings_.context_window.value_or(entry.context_window.value_or(default_context_window));
  if (const auto revealed = revealed_windows_.find(facts.origin);
      revealed != revealed_windows_.end() && clock_.now() < revealed->second.until) {
    window = std::min(window, revealed->second.tokens);
  }
  facts.context_window = window;
  // Servers count the output limit against the window, so half of that is always left for the input, and by
  // default three quarters.
  facts.output_ceiling = std::min(window / 2, entry.max_output_tokens.value_or(window));
  const std::int64_t usual = std::min(entry.max_output_tokens ? max_default_output : usual_output,
                                      std::max(window / 4, small_output));
  facts.output_allowance = std::min(settings_.max_tokens.value_or(usual), facts.output_ceiling);
  const std::int64_t extra = facts.thinking == ThinkingStyle::none ? 0 : extra_thinking_tokens;
  facts.thinking_output_allowance = std::min(facts.output_allowance + extra, facts.output_ceiling);
}

void ModelDirectory::record_context_window(const std::string& origin, std::int64_t tokens) {
  revealed_windows_[origin] = {std::max(tokens, min_window), clock_.now() + std::chrono::hours(1)};
}

std::vector<std::string> ModelDirectory::obstacles(const Model& model) const {
  if (model.provider == Provider::scripted) {
    return {};
  }
  std::vector<std::string> found = missing_access(settings_, model.provider);
  if (model.facts.name.empty()) {
    found.push_back(fmt::format("{} has no default model: set LLM_MODEL{}", name_of(model.provider),
                                model.provider == Provider::azure ? " to the name of a deployment" : ""));
  } else if (settings_.max_usd_per_day && !model.facts.prices) {
    found.push_back(fmt::format(
        "MAX_USD_PER_DAY needs the prices of {}: add them to the catalog's models.json", model.facts.origin));
  }
  return found;
}

}  // namespace engine::llm
