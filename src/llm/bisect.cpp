#include "llm/bisect.hpp"

#include <numeric>

namespace engine::llm {

Async<std::vector<std::size_t>> find_refused(std::size_t count, Probe is_refused) {
  std::vector<std::size_t> refused;
  if (co_await is_refused({})) {
    co_return refused;
  }
  std::vector<std::size_t> all(count);
  std::iota(all.begin(), all.end(), 0);
  std::vector<std::span<const std::size_t>> untried{all};
  while (!untried.empty()) {
    const auto suspects = untried.back();
    untried.pop_back();
    if (!co_await is_refused(suspects)) {
      continue;
    }
    if (suspects.size() == 1) {
      refused.push_back(suspects.front());
    } else {
      untried.push_back(suspects.subspan(suspects.size() / 2));
      untried.push_back(suspects.first(suspects.size() / 2));
    }
  }
  co_return refused;
}

}  // namespace engine::llm
