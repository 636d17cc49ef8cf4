#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "llm/llm_settings.hpp"
#include "llm/wire/wire.hpp"

namespace engine::llm {

struct Model {
  Provider provider;
  Wire usual_wire;
  ModelFacts facts;

  [[nodiscard]] Wire wire(const Quirks& quirks) const;
};

/// Knows what a model's name means, from the settings, the model table and what its server has revealed.
class ModelDirectory {
 public:
  ModelDirectory(LlmSettings settings, ModelTable table, const Clock& clock);

  [[nodiscard]] const LlmSettings& settings() const { return settings_; }
  void set_table(ModelTable table) { table_ = std::move(table); }

  [[nodiscard]] Model find(std::string_view name) const;
  /// What the operator must set before the model can be called. Empty if nothing.
  [[nodiscard]] std::vector<std::string> obstacles(const Model& model) const;

  /// The server showed that it takes no more than this. That holds for an hour, since a server can be
  /// restarted with a larger window and an account can reach a higher tier.
  void record_context_window(const std::string& origin, std::int64_t tokens);

 private:
  struct RevealedWindow {
    std::int64_t tokens;
    Time until;
  };

  [[nodiscard]] Model describe(Provider provider, const std::string& name) const;
  [[nodiscard]] Wire wire_of(Provider provider, std::optional<Provider> maker) const;
  void set_limits(ModelFacts& facts, const ModelEntry& entry) const;

  LlmSettings settings_;
  ModelTable table_;
  const Clock& clock_;
  /// By "provider:model".
  std::map<std::string, RevealedWindow> revealed_windows_;
};

}  // namespace engine::llm
