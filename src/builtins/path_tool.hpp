#pragma once

#include "builtins/tool_path.hpp"
#include "sandbox/sandbox.hpp"
#include "tools/tool.hpp"

namespace engine {

/// A tool that works on the file or folder named by its input's `path`. That is checked before `run_on` sees
/// it.
class PathTool : public Tool {
 public:
  struct Kind {
    const char* name;
    const char* description;
    std::string_view schema;
    PathAccess access;
    /// Begins the question about a restricted path, as in "Read".
    std::string_view verb;
  };

  PathTool(Sandbox& sandbox, const Kind& kind);

  [[nodiscard]] CallReview review(const json::object& input) const final;
  Async<ToolOutput> run(json::object input, CallContext context) final;

 protected:
  virtual Async<ToolOutput> run_on(ToolPath path, json::object input, CallContext context) = 0;
  [[nodiscard]] Sandbox& sandbox() const { return sandbox_; }

 private:
  Sandbox& sandbox_;
  PathAccess access_;
  std::string_view verb_;
};

/// A member that the schema has shown to be a whole number, which JSON may spell as 5.0.
std::uint64_t count_at(const json::object& input, std::string_view key, std::uint64_t otherwise);

}  // namespace engine
