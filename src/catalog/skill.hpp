#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/fields.hpp"

namespace engine::catalog {

inline constexpr std::size_t max_skill_files = 500;

/// Starts the result of a call that gives a skill's text to its caller.
inline constexpr std::string_view skill_text_heading = "# Instructions of the skill ";

struct Skill {
  std::string name;
  std::string description;
  std::string category;
  /// A template. Empty if the skill is only its scripts.
  std::string prompt;
  /// Scripts, references and assets, as bytes. Every name is a path that stays inside the skill's folder.
  std::map<std::string, std::string, std::less<>> files;
  std::vector<std::string> capabilities;
  /// Names and patterns of what it may call, within its caller's tools.
  std::vector<std::string> tools;
  /// Deny rules for its sub-agent.
  std::vector<std::string> denied;

  /// Its text is given to the agent that calls it. Otherwise it runs as a sub-agent.
  bool joins_conversation = false;
  bool requires_permission = false;
  /// Set for a skill from a file: braces in its code are plain text, unless they name one of these.
  std::optional<std::vector<std::string>> declared_parameters;

  /// The files that can be run: they start with `#!`, or their names end in a known language's extension.
  [[nodiscard]] std::vector<std::string> scripts() const;
};

/// The name under which a skill is a tool.
inline std::string skill_tool_name(std::string_view skill) {
  return "skill." + std::string(skill);
}

/// The program that runs a script without a `#!` line. Empty if there is none.
std::string_view interpreter_of(std::string_view name);

/// Whether it is up to 64 lower-case letters and digits, with single hyphens between them.
bool is_skill_name(std::string_view name);

/// Reads the body of `POST /skills/create`. An error names the field.
Result<Skill> parse_skill(const json::value& document);

/// Writes the form that `parse_skill` reads. Files that are not text are left out.
json::object to_json(const Skill& skill);

}  // namespace engine::catalog
