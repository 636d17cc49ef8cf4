#pragma once

#include "catalog/custom_tool.hpp"
#include "sandbox/network/gateway.hpp"
#include "tools/tool.hpp"

namespace engine::skills {

/// A custom tool that calls the product's own API, with the gateway's secrets and under its address policy.
std::shared_ptr<tools::Tool> make_http_tool(const catalog::CustomTool& custom,
                                            catalog::implementation::Http http, sandbox::Gateway& gateway);

}  // namespace engine::skills
