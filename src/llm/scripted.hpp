#pragma once

#include <memory>
#include <string_view>

#include "llm/model_call.hpp"

namespace engine::llm {

/// The provider that needs no model. Its answer depends on the request alone, so it holds across restarts and
/// tasks. docs/reference/providers.md gives the script's format.
class ScriptedModel {
 public:
  struct Script;

  /// Without a script, it runs a message that starts with `!` through `bash` and reports the result.
  ScriptedModel() = default;
  static Result<ScriptedModel> from_script(std::string_view json_text);

  /// The reply has no origin or model yet, and its calls no ids.
  Reply answer(const ModelRequest& request, ReplyObserver* observer) const;

 private:
  std::shared_ptr<const Script> script_;
};

}  // namespace engine::llm
