#include "catalog/prompt_template.hpp"

#include <fmt/format.h>

#include "base/regex.hpp"
#include "catalog/markdown_code.hpp"

namespace engine::catalog {
namespace {

constexpr std::size_t max_filled_bytes = 32U << 20U;

struct Placeholder {
  /// The placeholder as it is written. It points into the prompt.
  std::string_view written;
  std::string name;
  bool required;
};

void drop_those_in_code(std::vector<Placeholder>& placeholders, std::string_view prompt,
                        const std::vector<std::string>& declared) {
  const std::vector<std::string_view> code = code_in(prompt);
  std::erase_if(placeholders, [&](const Placeholder& placeholder) {
    const char* start = placeholder.written.begin();
    const auto part =
        std::ranges::upper_bound(code, start, {}, [](std::string_view each) { return each.end(); });
    return part != code.end() && part->begin() <= start &&
           std::ranges::count(declared, placeholder.name) == 0;
  });
}

std::vector<Placeholder> placeholders_in(const Skill& skill) {
  static const RE2 placeholder(R"(([$\\]?(?:\{\{ *([A-Za-z_]\w*) *\}\}|\{([A-Za-z_]\w*)\})))");
  std::vector<Placeholder> found;
  re2::StringPiece rest = for_re2(skill.prompt);
  re2::StringPiece written;
  std::string doubled;
  std::string single;
  while (RE2::FindAndConsume(&rest, placeholder, &written, &doubled, &single)) {
    if (written[0] == '{') {
      found.push_back({{written.data(), written.size()}, doubled + single, single.empty()});
    }
  }
  if (skill.declared_parameters && !found.empty()) {
    drop_those_in_code(found, skill.prompt, *skill.declared_parameters);
  }
  return found;
}

std::string as_text(const json::value& value) {
  return value.is_string() ? std::string(value.get_string()) : dump(value);
}

}  // namespace

std::map<std::string, bool> parameters_of(const Skill& skill) {
  std::map<std::string, bool> parameters;
  for (const Placeholder& placeholder : placeholders_in(skill)) {
    parameters[placeholder.name] |= placeholder.required;
  }
  return parameters;
}

Result<std::string> fill_template(const Skill& skill, const json::object& values) {
  const std::string_view prompt = skill.prompt;
  std::string filled;
  const char* copied_to = prompt.data();
  for (const Placeholder& placeholder : placeholders_in(skill)) {
    if (const json::value* value = values.if_contains(placeholder.name)) {
      filled.append(copied_to, placeholder.written.begin());
      filled += as_text(*value);
      copied_to = placeholder.written.end();
    }
    if (filled.size() > max_filled_bytes) {
      return fail(ErrorCode::too_large, "with its parameters, the skill's prompt is larger than 32 MiB");
    }
  }
  filled.append(copied_to, prompt.end());

  const auto parameters = parameters_of(skill);
  for (const auto& member : values) {
    if (!parameters.contains(member.key())) {
      filled += fmt::format("\n\n{}:\n{}", std::string_view(member.key()), as_text(member.value()));
    }
  }
  return filled;
}

}  // namespace engine::catalog
