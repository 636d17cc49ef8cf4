#pragma once

#include "catalog/catalog.hpp"
#include "tools/tool.hpp"

namespace engine {

/// Offers `delegate`, which gives a task to one of the catalog's agents.
class DelegateSource : public ToolSource {
 public:
  explicit DelegateSource(const Catalog& catalog) { follow(catalog); }

  ToolList tools() override { return {tool_}; }
  /// For a reloaded catalog. Running turns keep the agents that they began with.
  void follow(const Catalog& catalog);

 private:
  std::shared_ptr<Tool> tool_;
};

}  // namespace engine
