#pragma once

// images/ exists because providers refuse large images, and photos are large. It gives the model a smaller
// copy, and leaves the original in the task.

#include "agent/extension.hpp"
#include "sandbox/sandbox.hpp"

namespace engine::images {

class ImageScaling : public agent::Extension {
 public:
  explicit ImageScaling(sandbox::Sandbox& sandbox) : sandbox_(sandbox) {}

  Async<> before_model(agent::Turn& turn) override;

 private:
  sandbox::Sandbox& sandbox_;
};

}  // namespace engine::images
