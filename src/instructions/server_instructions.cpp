#include "instructions/server_instructions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "agent/turn.hpp"
#include "base/embedded.hpp"
#include "base/text.hpp"
#include "catalog/catalog_files.hpp"
#include "connectors/connectors.hpp"

namespace engine::instructions {

Async<> ServerInstructions::prepare(agent::Turn& turn) {
  std::string sections;
  for (const auto& [server, text] : connectors_.instructions()) {
    const auto is_its_tool = [prefix = server + "."](const auto& tool) {
      return tool->traits().is_deferrable && tool->definition().name.starts_with(prefix);
    };
    if (std::ranges::any_of(turn.tools, is_its_tool) ||
        std::ranges::any_of(turn.deferred_tools, is_its_tool)) {
      // Every line is marked, so that no text can pass for the end of the quotation.
      const std::string lines = catalog::with_lf_line_ends(turn.secrets().mask(text));
      sections += fmt::format("\n## {}\n\n> {}\n", server, fmt::join(split(lines, '\n'), "\n> "));
    }
  }
  if (!sections.empty()) {
    turn.system_prompt += fmt::format("\n{}{}", embedded_file("prompts/server-instructions.md"), sections);
  }
  co_return;
}

}  // namespace engine::instructions
