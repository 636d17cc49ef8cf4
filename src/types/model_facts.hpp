#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "types/effort.hpp"
#include "types/message.hpp"

namespace engine {

/// US dollars for a million tokens. Cached input without a price of its own costs as much as other input.
struct Rates {
  double input = 0;
  double output = 0;
  std::optional<double> cache_read;
  std::optional<double> cache_write;
};

struct Prices {
  Rates rates;
  /// For the whole of a call whose input is longer than `long_above` tokens.
  std::optional<Rates> long_rates;
  std::int64_t long_above = 0;
  /// When they come into force.
  Time from = Time::min();
};

/// How a model is asked to think.
enum class ThinkingStyle {
  /// It takes no such parameter.
  none,
  /// By a number of tokens.
  budget,
  /// By a level of effort.
  effort,
};
BOOST_DESCRIBE_ENUM(ThinkingStyle, none, budget, effort)

/// One entry of the catalog's model table. What it leaves out comes from less specific entries.
struct ModelEntry {
  /// The maker's name for a model whose own name does not show it, such as a deployment.
  std::optional<std::string> base_model;
  std::optional<std::int64_t> context_window;
  std::optional<std::int64_t> max_output_tokens;
  /// In the order of their dates.
  std::optional<std::vector<Prices>> prices;
  /// Multiplies the prices, for a cloud region that charges more than the maker.
  std::optional<double> price_factor;
  std::optional<ThinkingStyle> thinking;
  std::optional<std::set<Effort>> efforts;
  std::optional<bool> temperature;
  std::optional<bool> replays_reasoning_text;
  std::optional<bool> native_output;
  std::optional<bool> drops_old_messages;
  std::optional<std::set<MediaKind>> media;

  [[nodiscard]] std::optional<Prices> prices_at(Time time) const;

  /// Takes every member that `other` sets.
  void overlay(const ModelEntry& other);
};

struct ModelTable {
  /// By "provider:model" or by "model"; `*` stands for any text.
  std::map<std::string, ModelEntry> models;
  /// By provider: the model used when LLM_MODEL is not set.
  std::map<std::string, std::string> default_models;

  /// Lays `other` over this table, member by member.
  void overlay(const ModelTable& other);
  /// Every entry that matches one of a model's names, the more specific laid over the less.
  [[nodiscard]] ModelEntry describe(std::string_view provider, const std::vector<std::string>& names) const;
};

/// A model as the Engine uses it: the table's entry with the settings applied.
struct ModelFacts {
  /// "provider:model", as in Message::origin.
  std::string origin;
  /// As the provider knows it.
  std::string name;
  /// Claude has the same limits on tools, and the same cache, whoever serves it.
  bool is_claude = false;
  std::int64_t context_window = 0;
  /// The most that the model can write in one call, if known.
  std::optional<std::int64_t> max_output_tokens;
  /// What a call asks for unless the request names a limit. It counts against the window.
  std::int64_t output_allowance = 0;
  /// The same when the request asks for thinking.
  std::int64_t thinking_output_allowance = 0;
  /// What a call asks for when the allowance was used up before the answer began.
  std::int64_t output_ceiling = 0;
  /// Those in force now. Empty if unknown.
  std::optional<Prices> prices;
  ThinkingStyle thinking = ThinkingStyle::none;
  /// Empty for a model that takes no parameter for thinking.
  std::set<Effort> efforts;
  bool takes_temperature = true;
  /// Whether the server can show the model its tools and yet forbid their use.
  bool takes_tool_choice = false;
  /// Whether the server may cut a long request to its window without saying so, as Ollama does.
  bool drops_old_messages = false;
  /// Whether every assistant message must carry `reasoning_content`, as DeepSeek requires.
  bool replays_reasoning_text = false;
  /// Whether the provider can hold its answer to a JSON Schema.
  bool native_output = false;
  std::set<MediaKind> media;

  /// The output limit of a call that names none.
  [[nodiscard]] std::int64_t allowance_for(std::optional<Effort> effort) const {
    return effort > Effort::none ? thinking_output_allowance : output_allowance;
  }
};

}  // namespace engine
