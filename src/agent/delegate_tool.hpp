#pragma once

#include "catalog/catalog.hpp"
#include "tools/tool.hpp"

namespace engine::agent {

/// Offers `delegate`, which gives a task to one of the catalog's agents.
class DelegateSource : public tools::ToolSource {
 public:
  explicit DelegateSource(const catalog::Catalog& catalog) { follow(catalog); }

  tools::ToolList tools() override { return {tool_}; }
  /// For a reloaded catalog. Running turns keep the agents that they began with.
  void follow(const catalog::Catalog& catalog);

 private:
  std::shared_ptr<tools::Tool> tool_;
};

}  // namespace engine::agent
