#pragma once

// images/ exists because providers refuse large images, and photos are large. It gives the model a smaller
// copy, and leaves the original in the task.

#include "agent/extension.hpp"

namespace engine {

class Sandbox;

class ImageScaling : public Extension {
 public:
  explicit ImageScaling(Sandbox& sandbox) : sandbox_(sandbox) {}

  Async<> before_model(Turn& turn) override;

 private:
  Sandbox& sandbox_;
};

}  // namespace engine
