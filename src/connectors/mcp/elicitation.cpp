#include "connectors/mcp/elicitation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/schema/schema.hpp"
#include "base/text.hpp"

namespace engine::connectors::mcp {

namespace {

const json::object& fields_of(const json::object& params) {
  return object_at(object_at(params, "requestedSchema"), "properties");
}

bool is_form(const json::object& params) {
  return string_at(params, "mode") != "url" && !fields_of(params).empty();
}

std::vector<std::string> choices_of(const json::object& field) {
  if (string_at(field, "type") == "array") {
    return choices_of(object_at(field, "items"));
  }
  std::vector<std::string> choices;
  for (const char* keyword : {"enum", "oneOf", "anyOf"}) {
    for (const json::value& choice : array_at(field, keyword)) {
      choices.emplace_back(choice.is_string() ? std::string_view(choice.get_string())
                                              : string_at(object_or_empty(choice), "const"));
    }
  }
  return choices;
}

std::string describe_field(std::string_view name, const json::object& field, const json::array& required) {
  std::string line = fmt::format("- {} ({}", name, string_at(field, "type"));
  if (std::ranges::find(required, json::value(name)) != required.end()) {
    line += ", required";
  }
  if (const auto choices = choices_of(field); !choices.empty()) {
    line += fmt::format(", from {}", fmt::join(choices, " | "));
  }
  if (const json::value* preset = field.if_contains("default")) {
    line += ", default " + dump(*preset);
  }
  const std::string_view about = string_at(field, field.contains("description") ? "description" : "title");
  return about.empty() ? line + ")" : fmt::format("{}): {}", line, about);
}

/// A bare answer, as the field's type. What does not fit is left for the schema to refuse.
json::value value_for(const json::object& field, std::string_view text) {
  const std::string_view type = string_at(field, "type");
  const std::string word = ascii_lower(text);
  if (type == "string") {
    return json::string(text);
  }
  if (type == "boolean" && (word == "yes" || word == "no")) {
    return word == "yes";
  }
  if (type == "array" && !text.starts_with('[')) {
    json::array items;
    for (const std::string_view item : split(text, ',')) {
      items.emplace_back(trim(item));
    }
    return items;
  }
  return parse_json(type == "boolean" ? word : text).value_or(json::string(text));
}

Result<json::object> given_values(const json::object& fields, std::string_view text) {
  const auto parsed = parse_json(text);
  const bool single = fields.size() == 1;
  if (parsed && parsed->is_object() && (!single || parsed->get_object().contains(fields.begin()->key()))) {
    return parsed->get_object();
  }
  if (text.empty() || equals_ignoring_case(text, "accept")) {
    return json::object{};
  }
  if (!single) {
    return fail(ErrorCode::validation_failed, "the answer must be a JSON object");
  }
  json::object values;
  values[fields.begin()->key()] = value_for(object_or_empty(fields.begin()->value()), text);
  return values;
}

}  // namespace

Question question_for(std::string_view server, const json::object& params) {
  Question question{.text = fmt::format("The connector {} asks: {}", server, string_at(params, "message")),
                    .reason = fmt::format("requested by the connector {}", server)};
  if (string_at(params, "mode") == "url") {
    question.text +=
        fmt::format("\n\nIf you trust this address, open it, and answer yes when you are done:\n{}",
                    string_at(params, "url"));
  }
  if (!is_form(params)) {
    return question;
  }
  question.kind = QuestionKind::question;
  const json::object& fields = fields_of(params);
  const json::array& required = array_at(object_at(params, "requestedSchema"), "required");
  question.text += '\n';
  for (const auto& [name, field] : fields) {
    question.text += '\n' + describe_field(name, object_or_empty(field), required);
  }
  question.text += fmt::format("\n\nAnswer with {}, with \"accept\" for the defaults, or with \"decline\".",
                               fields.size() == 1 ? "the value" : "a JSON object");
  if (fields.size() == 1) {
    question.options = choices_of(object_or_empty(fields.begin()->value()));
  }
  return question;
}

Result<json::object> elicitation_result(const json::object& params, const Answer& answer) {
  const std::string_view text = trim(answer.text);
  if (!answer.given() || equals_ignoring_case(text, "cancel")) {
    return json::object{{"action", "cancel"}};
  }
  if (is_form(params) ? equals_ignoring_case(text, "decline") : !answer.grants_permission()) {
    return json::object{{"action", "decline"}};
  }
  if (string_at(params, "mode") == "url") {
    return json::object{{"action", "accept"}};
  }
  const auto given = TRY(is_form(params) ? given_values(fields_of(params), text) : json::object{});
  json::object content;
  for (const auto& [name, field] : fields_of(params)) {
    const json::value* value = given.if_contains(name);
    if (value == nullptr || value->is_null()) {
      value = object_or_empty(field).if_contains("default");
    }
    if (value != nullptr && !value->is_null()) {
      content[name] = *value;
    }
  }
  const auto schema = Schema::compile(object_at(params, "requestedSchema"));
  if (const auto violation = schema ? schema->first_violation(content) : std::nullopt) {
    return fail(ErrorCode::validation_failed, *violation);
  }
  return json::object{{"action", "accept"}, {"content", std::move(content)}};
}

}  // namespace engine::connectors::mcp
