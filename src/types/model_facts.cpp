#include "types/model_facts.hpp"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "base/text.hpp"

namespace engine {
namespace {

template <class T>
void take_if_set(std::optional<T>& member, const std::optional<T>& other) {
  if (other) {
    member = other;
  }
}

void multiply(Rates& rates, double factor) {
  const auto scaled = [factor](double rate) { return rate * factor; };
  rates = {scaled(rates.input), scaled(rates.output), rates.cache_read.transform(scaled),
           rates.cache_write.transform(scaled)};
}

/// An exact name beats every pattern; otherwise, the more that a pattern says of the model's name the better.
/// On a tie a bare name wins, because the stock entries all name their provider.
std::pair<bool, std::size_t> specificity(std::string_view pattern, std::string_view provider) {
  const std::size_t of_provider = pattern.starts_with(fmt::format("{}:", provider)) ? provider.size() + 2 : 0;
  return {!pattern.contains('*'), pattern.size() - std::min(of_provider, pattern.size())};
}

}  // namespace

std::optional<Prices> ModelEntry::prices_at(Time time) const {
  std::optional<Prices> current;
  for (const Prices& dated : prices.value_or(std::vector<Prices>())) {
    if (dated.from <= time) {
      current = dated;
    }
  }
  if (current && price_factor) {
    multiply(current->rates, *price_factor);
    if (current->long_rates) {
      multiply(*current->long_rates, *price_factor);
    }
  }
  return current;
}

void ModelEntry::overlay(const ModelEntry& other) {
  if (other.prices) {
    // A factor applies to the less specific prices under it, not to those that replace them.
    price_factor.reset();
  }
  take_if_set(base_model, other.base_model);
  take_if_set(context_window, other.context_window);
  take_if_set(max_output_tokens, other.max_output_tokens);
  take_if_set(prices, other.prices);
  take_if_set(price_factor, other.price_factor);
  take_if_set(thinking, other.thinking);
  take_if_set(efforts, other.efforts);
  take_if_set(temperature, other.temperature);
  take_if_set(replays_reasoning_text, other.replays_reasoning_text);
  take_if_set(native_output, other.native_output);
  take_if_set(drops_old_messages, other.drops_old_messages);
  take_if_set(media, other.media);
}

void ModelTable::overlay(const ModelTable& other) {
  for (const auto& [pattern, entry] : other.models) {
    models[pattern].overlay(entry);
  }
  for (const auto& [provider, model] : other.default_models) {
    default_models[provider] = model;
  }
}

ModelEntry ModelTable::describe(std::string_view provider, const std::vector<std::string>& names) const {
  std::vector<std::string> matching;
  for (const std::string& name : names) {
    const std::string origin = fmt::format("{}:{}", provider, name);
    for (const auto& [pattern, entry] : models) {
      const bool matches = pattern.contains('*')
                               ? matches_pattern(pattern, origin) || matches_pattern(pattern, name)
                               : pattern == origin || pattern == name;
      if (matches) {
        matching.push_back(pattern);
      }
    }
  }
  std::ranges::sort(matching, {},
                    [&](const auto& pattern) { return std::pair(specificity(pattern, provider), pattern); });

  ModelEntry described;
  for (const std::string& pattern : matching) {
    described.overlay(models.at(pattern));
  }
  return described;
}

}  // namespace engine
