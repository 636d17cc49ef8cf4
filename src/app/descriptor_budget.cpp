#include "app/descriptor_budget.hpp"

#include <algorithm>

#include <sys/resource.h>

namespace engine::app {
namespace {

/// For the brain, the logs, connectors, refused clients and the start of a sandbox.
constexpr std::size_t reserved = 128;
/// A turn holds its provider's socket, and the pipes and sockets of a running command.
constexpr std::size_t per_turn = 12;

}  // namespace

DescriptorBudget claim_descriptors() {
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  setrlimit(RLIMIT_NOFILE, &descriptors);
  getrlimit(RLIMIT_NOFILE, &descriptors);

  const std::size_t limit = descriptors.rlim_cur;
  const std::size_t connections = limit / 4;
  const std::size_t left = limit - std::min(limit, connections + reserved);
  return {limit, connections, std::max<std::size_t>(left / per_turn, 1)};
}

}  // namespace engine::app
