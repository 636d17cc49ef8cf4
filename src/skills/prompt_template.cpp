#include "skills/prompt_template.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

namespace engine::skills {
namespace {

constexpr std::size_t max_filled_bytes = 32U << 20U;

struct Placeholder {
  /// The placeholder as it is written. It points into the prompt.
  std::string_view written;
  std::string name;
  bool required;
};

std::vector<Placeholder> placeholders_in(std::string_view prompt) {
  static const RE2 placeholder(R"(([$\\]?(?:\{\{ *([A-Za-z_]\w*) *\}\}|\{([A-Za-z_]\w*)\})))");
  std::vector<Placeholder> found;
  re2::StringPiece rest(prompt.data(), prompt.size());
  re2::StringPiece written;
  std::string doubled;
  std::string single;
  while (RE2::FindAndConsume(&rest, placeholder, &written, &doubled, &single)) {
    if (written[0] == '{') {
      found.push_back({{written.data(), written.size()}, doubled + single, single.empty()});
    }
  }
  return found;
}

std::string as_text(const json::value& value) {
  return value.is_string() ? std::string(value.get_string()) : dump(value);
}

}  // namespace

std::map<std::string, bool> parameters_of(std::string_view prompt) {
  std::map<std::string, bool> parameters;
  for (const Placeholder& placeholder : placeholders_in(prompt)) {
    parameters[placeholder.name] |= placeholder.required;
  }
  return parameters;
}

Result<std::string> fill_template(std::string_view prompt, const json::object& values) {
  std::string filled;
  const char* copied_to = prompt.data();
  for (const Placeholder& placeholder : placeholders_in(prompt)) {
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

  const auto parameters = parameters_of(prompt);
  for (const auto& member : values) {
    if (!parameters.contains(member.key())) {
      filled += fmt::format("\n\n{}:\n{}", std::string_view(member.key()), as_text(member.value()));
    }
  }
  return filled;
}

}  // namespace engine::skills
