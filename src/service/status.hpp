#pragma once

#include "agent/coordinator.hpp"
#include "brain/disk_reserve.hpp"
#include "connectors/connectors.hpp"
#include "learning/learning_centre.hpp"
#include "llm/model_client.hpp"
#include "observability/metrics.hpp"
#include "sandbox/sandbox.hpp"

namespace engine::webhooks {
class Webhooks;
}

namespace engine::service {

/// Answers the questions that concern several parts of the Engine at once.
class Status : public brain::SpaceReclaimer {
 public:
  Status(brain::Brain& brain, llm::ModelClient& models, sandbox::Sandbox& sandbox, memory::Memory& memory,
         connectors::Connectors& connectors, const agent::Coordinator& coordinator,
         const learning::LearningCentre& learning, webhooks::Webhooks& webhooks)
      : brain_(brain),
        models_(models),
        sandbox_(sandbox),
        memory_(memory),
        connectors_(connectors),
        coordinator_(coordinator),
        learning_(learning),
        webhooks_(webhooks) {}

  /// The state of each part, for /health.
  [[nodiscard]] json::object subsystems() const;
  [[nodiscard]] std::vector<observability::Reading> readings() const;
  /// Names what keeps the Engine from being idle, if anything does. It would leave after `idle_time`.
  [[nodiscard]] std::optional<std::string_view> work_under_way(Duration idle_time) const;
  [[nodiscard]] bool can_reclaim_space() const override;

 private:
  brain::Brain& brain_;
  llm::ModelClient& models_;
  sandbox::Sandbox& sandbox_;
  memory::Memory& memory_;
  connectors::Connectors& connectors_;
  const agent::Coordinator& coordinator_;
  const learning::LearningCentre& learning_;
  webhooks::Webhooks& webhooks_;
};

}  // namespace engine::service
