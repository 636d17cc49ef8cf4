#pragma once

#include <functional>
#include <span>
#include <vector>

#include "base/async.hpp"

namespace engine::llm {

/// Sends the parts with these indexes in a small request of their own, and says whether it was refused.
using Probe = std::function<Async<bool>(std::span<const std::size_t>)>;

/// Which of `count` parts are refused by themselves. It halves the suspects, so a few bad parts among many
/// take few probes. It finds none if a request with no part at all is refused too.
Async<std::vector<std::size_t>> find_refused(std::size_t count, Probe is_refused);

}  // namespace engine::llm
