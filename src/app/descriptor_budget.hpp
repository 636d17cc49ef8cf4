#pragma once

#include <cstddef>

namespace engine::app {

/// How the process's file descriptors are shared out, so that a turn which was accepted never runs out of
/// them.
struct DescriptorBudget {
  std::size_t limit = 0;
  std::size_t connections = 0;
  std::size_t turns = 0;
};

/// Raises the limit on descriptors as far as it goes, and shares them out.
DescriptorBudget claim_descriptors();

}  // namespace engine::app
