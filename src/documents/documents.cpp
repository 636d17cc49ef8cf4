#include "documents/documents.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "sandbox/command_report.hpp"
#include "sandbox/sandbox.hpp"

namespace engine::documents {
namespace {

constexpr auto time_limit = std::chrono::minutes(1);
constexpr std::size_t max_output_bytes = std::size_t{32} << 20U;

constexpr std::string_view selection_parameters = R"({
  "pages": {"type": "string", "maxLength": 200,
            "description": "Pages, parts, slides or notebook cells, such as \"7\" or \"2-5,9\"."},
  "sheet": {"type": "string", "maxLength": 200, "description": "The name of one sheet."},
  "cells": {"type": "string", "maxLength": 200,
            "description": "A range of a sheet or CSV file, such as \"B2:F40\", \"C:C\" or \"100:120\"."},
  "query": {"type": "string", "maxLength": 1000,
            "description": "Return only the lines of a document that hold this text, in any letter case."},
  "image": {"type": "boolean",
            "description": "Show the PDF pages, or the notebook cells' plots, in `pages` as pictures."}
})";

/// Reads what extractor/main.cpp prints.
class Fields {
 public:
  explicit Fields(std::string_view output) : rest_(output) {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }

  std::string_view bytes() {
    const std::string_view size = take(rest_.find('\n'));
    take(1);
    return take(static_cast<std::size_t>(parse_integer(size).value_or(0)));
  }
  std::string text() { return to_valid_utf8(bytes()); }
  std::int64_t number() { return parse_integer(bytes()).value_or(0); }

 private:
  std::string_view take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view rest_;
};

ToolError error_of(const Result<sandbox::CommandResult>& result) {
  if (result && result->ending == sandbox::Ending::timed_out) {
    return {Reason::too_large, "the document took more than a minute to read"};
  }
  if (result && result->ending == sandbox::Ending::output_full) {
    return {Reason::too_large, "the document has more than 32 MiB of text"};
  }
  if (!result || result->ending != sandbox::Ending::exited) {
    return sandbox::to_tool_output(result).error.value();
  }
  const std::string errors(trim(result->errors.text()));
  if (result->exit_code == 1) {
    return parse_tool_error(errors);
  }
  return {Reason::unavailable,
          fmt::format("engine-document ended with exit code {}: {}", result->exit_code, errors)};
}

Async<std::expected<std::string, ToolError>> run_extractor(sandbox::Sandbox& sandbox, Source source,
                                                           std::string operation, json::object options,
                                                           std::stop_token stop) {
  const fs::path program = program_folder() / "engine-document";
  options["media_type"] = head_of(source.media_type, 1000);
  sandbox::Launch& launch = source.launch;
  launch.arguments = {program, std::move(operation), dump(options), source.path};
  launch.file_operation = false;
  launch.read_paths.push_back(program);
  launch.grant_roots = !source.path.empty();
  launch.limits.roots_are_read_only = true;
  launch.git = sandbox::GitAccess::mounts_only;
  launch.writes = nullptr;
  sandbox::Command command{.launch = std::move(launch),
                           .input = std::move(source.bytes),
                           .timeout = time_limit,
                           .limit = {.head = max_output_bytes, .tail = 0},
                           .end_when_full = true};
  auto result = co_await sandbox.run(std::move(command), std::move(stop));
  if (result && result->output.omitted > 0) {
    result->ending = sandbox::Ending::output_full;
  }
  if (!result || result->ending != sandbox::Ending::exited || result->exit_code != 0) {
    co_return std::unexpected(error_of(result));
  }
  co_return std::move(result->output.head);
}

}  // namespace

bool has_document_name(const fs::path& path) {
  constexpr auto extensions = std::to_array<std::string_view>(
      {".docm", ".docx", ".dotx", ".ipynb", ".pdf", ".ppsx", ".pptm", ".pptx", ".xlsm", ".xlsx", ".xltx"});
  return std::ranges::count(extensions, ascii_lower(path.extension().native())) > 0;
}

Async<std::expected<std::vector<Page>, ToolError>> extract(sandbox::Sandbox& sandbox, Source source,
                                                           std::stop_token stop) {
  const std::string output = CO_TRY(co_await run_extractor(sandbox, std::move(source), "pages", {}, stop));
  std::vector<Page> pages;
  for (Fields fields(output); !fields.at_end();) {
    pages.push_back({.label = fields.text(), .text = fields.text()});
  }
  co_return pages;
}

Async<std::expected<Excerpt, ToolError>> read_excerpt(sandbox::Sandbox& sandbox, Source source,
                                                      ExcerptRequest request, std::stop_token stop) {
  json::object options{{"max_bytes", request.max_bytes}, {"preview_bytes", request.preview_bytes}};
  for (const char* name : {"pages", "sheet", "cells", "query", "image", "offset", "limit"}) {
    options[name] = request.selection[name];
  }
  const std::string output =
      CO_TRY(co_await run_extractor(sandbox, std::move(source), "excerpt", std::move(options), stop));
  Fields fields(output);
  Excerpt excerpt{.summary = fields.text(),
                  .text = fields.text(),
                  .next_offset = fields.number(),
                  .page_count = fields.number(),
                  .has_unshown_pictures = fields.number() != 0};
  while (!fields.at_end()) {
    std::string type = fields.text();
    const bool is_base64 = fields.number() != 0;
    const std::string_view data = fields.bytes();
    const std::string bytes = is_base64 ? from_base64(data).value_or("") : std::string(data);
    excerpt.pictures.push_back(
        {.media_type = std::move(type), .base64 = std::make_shared<std::string>(to_base64(bytes))});
  }
  co_return excerpt;
}

void add_selection_parameters(json::object& schema) {
  const json::value parameters = parse_stored_json(selection_parameters);
  for (const auto& [name, parameter] : parameters.as_object()) {
    schema["properties"].as_object()[name] = parameter;
  }
}

bool has_selection(const json::object& input) {
  // Some models give every parameter, and leave empty those that they do not want.
  const auto is_given = [&](std::string_view name) { return !trim(string_at(input, name)).empty(); };
  return is_given("pages") || is_given("sheet") || is_given("cells") || is_given("query");
}

ToolOutput to_tool_output(std::expected<Excerpt, ToolError> excerpt) {
  if (!excerpt) {
    return {.error = std::move(excerpt.error())};
  }
  std::string note = excerpt->summary;
  if (excerpt->has_unshown_pictures) {
    note += " To see a scan or a plot, give `pages` and image=true.";
  }
  if (excerpt->next_offset > 0) {
    note += fmt::format(" There is more. Continue with the same input and offset={}.", excerpt->next_offset);
  }
  return {.text = fmt::format("{}[{}]", excerpt->text, note), .media = std::move(excerpt->pictures)};
}

}  // namespace engine::documents
