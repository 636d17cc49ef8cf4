#pragma once

#include "builtins/web/web_services.hpp"

namespace engine::builtins {

std::shared_ptr<tools::Tool> make_web_search_tool(WebServices& services);
std::shared_ptr<tools::Tool> make_web_fetch_tool(WebServices& services);

/// `web_search` and `web_fetch`.
class WebTools : public tools::ToolSource {
 public:
  explicit WebTools(WebServices& services)
      : tools_{make_web_search_tool(services), make_web_fetch_tool(services)} {}

  tools::ToolList tools() override { return tools_; }

 private:
  tools::ToolList tools_;
};

}  // namespace engine::builtins
