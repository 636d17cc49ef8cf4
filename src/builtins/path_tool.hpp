#pragma once

#include "builtins/tool_path.hpp"
#include "sandbox/sandbox.hpp"
#include "tools/tool.hpp"

namespace engine::builtins {

/// A tool that works on the file or folder named by its input's `path`. That is checked before `run_on` sees
/// it.
class PathTool : public tools::Tool {
 public:
  struct Kind {
    const char* name;
    const char* description;
    std::string_view schema;
    permissions::PathAccess access;
    /// Begins the question about a restricted path, as in "Read".
    std::string_view verb;
    /// See ToolTraits.
    std::string_view summary;
  };

  PathTool(sandbox::Sandbox& sandbox, const Kind& kind);

  [[nodiscard]] tools::CallReview review(const json::object& input, const Workspace& workspace) const final;
  Async<ToolOutput> run(json::object input, tools::CallContext context) final;

 protected:
  virtual void complete_review(tools::CallReview& /*review*/, const json::object& /*input*/,
                               const ToolPath& /*path*/) const {}
  virtual Async<ToolOutput> run_on(ToolPath path, json::object input, tools::CallContext context) = 0;

  /// The call's path as it is now. It fails if that is not the file which the review judged.
  [[nodiscard]] std::expected<ToolPath, ToolOutput> locate(const json::object& input,
                                                           const tools::CallContext& context) const;
  [[nodiscard]] sandbox::Sandbox& sandbox() const { return sandbox_; }

 private:
  sandbox::Sandbox& sandbox_;
  permissions::PathAccess access_;
  std::string_view verb_;
};

/// Whether the task could read the file without asking anybody.
bool is_free_to_read(const ToolPath& path, const tools::CallContext& context);

/// A member that the schema has shown to be a whole number, which JSON may spell as 5.0.
std::uint64_t count_at(const json::object& input, std::string_view key, std::uint64_t otherwise);

/// The refusal of a write that would put one of the Engine's masks into a file.
ToolOutput mask_refusal();

}  // namespace engine::builtins
