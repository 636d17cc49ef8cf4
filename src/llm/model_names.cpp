#include "llm/model_names.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace engine::llm {
namespace {

bool is_digit(char character) {
  return character >= '0' && character <= '9';
}

/// Removes `shape` from the end of `name`, where `#` stands for any digit.
void remove_suffix(std::string& name, std::string_view shape) {
  const auto fits = [](char wanted, char found) { return wanted == '#' ? is_digit(found) : wanted == found; };
  if (name.size() > shape.size() && std::ranges::equal(shape, tail_of(name, shape.size()), fits)) {
    name.resize(name.size() - shape.size());
  }
}

std::optional<Provider> maker_of(std::string_view name) {
  if (name.starts_with("claude-")) {
    return Provider::anthropic;
  }
  if (name.starts_with("gemini-")) {
    return Provider::gemini;
  }
  // The digit tells OpenAI's hosted models from "gpt-oss", which anybody may serve.
  const std::size_t version = name.starts_with("gpt-") ? 4 : 1;
  const bool is_openai =
      (version > 1 || name.starts_with('o')) && name.size() > version && is_digit(name[version]);
  return is_openai ? std::optional(Provider::openai) : std::nullopt;
}

}  // namespace

QualifiedName split_model_name(std::string_view name, Provider usual) {
  const std::size_t colon = name.find(':');
  const auto provider =
      colon == std::string_view::npos ? std::nullopt : enum_named<Provider>(name.substr(0, colon));
  return provider ? QualifiedName{*provider, name.substr(colon + 1)} : QualifiedName{usual, name};
}

std::optional<CanonicalModel> canonical_model(std::string_view id) {
  constexpr std::string_view on_bedrock = "anthropic.";
  std::string name = ascii_lower(split(id, '/').back());
  if (const std::size_t vendor = name.find(on_bedrock); vendor != std::string::npos) {
    name.erase(0, vendor + on_bedrock.size());
  }
  const auto maker = maker_of(name);
  if (!maker) {
    return std::nullopt;
  }
  name.erase(std::min(name.find_first_of("@:"), name.size()));
  for (const std::string_view shape : {"-v#", "-########", "-####-##-##"}) {
    remove_suffix(name, shape);
  }
  if (maker == Provider::anthropic) {
    std::ranges::replace(name, '.', '-');
  }
  return CanonicalModel{*maker, std::move(name)};
}

}  // namespace engine::llm
