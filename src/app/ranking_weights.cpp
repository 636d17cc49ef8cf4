#include "app/ranking_weights.hpp"

#include "app/boot_failure.hpp"

namespace engine::app {

std::shared_ptr<const memory::RankingWeights> ranking_weights(const MemorySettings& settings) {
  if (!settings.ranking_file) {
    return nullptr;
  }
  const std::string setting = "MEMORY_RANKING_FILE: ";
  const std::string text = value_or_throw(read_text_file(*settings.ranking_file), setting);
  return std::make_shared<memory::RankingWeights>(value_or_throw(memory::parse_weights(text), setting));
}

}  // namespace engine::app
