#include "service/catalog_reloader.hpp"

#include <fmt/format.h>

#include "catalog/builtin_names.hpp"
#include "catalog/catalog_files.hpp"
#include "connectors/server_entry.hpp"
#include "memory/item_json.hpp"
#include "memory/soul.hpp"
#include "permissions/tool_names.hpp"

namespace engine::service {
namespace {

/// This is only a warning, since the tool may be stored in the brain, or be a client's.
void warn_of_unknown_tools(const std::vector<permissions::Rule>& rules, catalog::Catalog& catalog) {
  for (const permissions::Rule& rule : rules) {
    const bool names_tool = std::holds_alternative<permissions::EveryCall>(rule.specifier) ||
                            std::holds_alternative<permissions::ParameterPattern>(rule.specifier);
    const bool may_be_connector =
        rule.tool.find_first_of("*.") != std::string::npos || rule.tool.starts_with("mcp__");
    if (names_tool && !may_be_connector && !permissions::is_sdk_tool(rule.tool) &&
        !catalog::is_builtin_tool(rule.tool) && !catalog.tools.contains(rule.tool)) {
      catalog.warnings.push_back(fmt::format(
          "the rule {} in {} names a tool that is neither built in nor in tools/", rule.text, rule.origin));
    }
  }
}

Result<> check_rules(catalog::Catalog& catalog) {
  const auto rules = permissions::parse_rules(catalog.permissions, "permissions.json");
  if (!rules) {
    return catalog::error_in_file("permissions.json", rules.error());
  }
  warn_of_unknown_tools(**rules, catalog);
  for (const auto& [name, agent] : catalog.agents) {
    const auto own = permissions::parse_rules(agent.permissions, "the agent " + name);
    if (!own) {
      return catalog::error_in_file("of the agent " + name, own.error());
    }
    warn_of_unknown_tools(**own, catalog);
  }
  return {};
}

Result<> check_hooks(catalog::Catalog& catalog) {
  const auto file = hooks::read_hook_file(catalog.hooks, catalog.folder);
  if (!file) {
    return catalog::error_in_file("hooks.json", file.error());
  }
  catalog.warnings.insert(catalog.warnings.end(), file->warnings.begin(), file->warnings.end());
  // The agent must not be able to rewrite its own guard.
  for (const std::string& script : file->workspace_scripts) {
    catalog.permissions.deny.push_back(fmt::format("Edit(/{})", script));
  }
  return {};
}

/// Such an entry stays in the catalog, so that an attempt to connect it is told the cause.
void warn_of_flawed_servers(catalog::Catalog& catalog) {
  for (const auto& server : catalog.mcp_servers) {
    const std::string_view name = server.key();
    if (const auto checked = connectors::check_catalog_entry(name, server.value()); !checked) {
      catalog.warnings.push_back(
          fmt::format("mcp.json: the server {} is skipped: {}", name, checked.error().message));
    }
  }
}

}  // namespace

Result<catalog::Catalog> load_checked_catalog(const CatalogSource& source) {
  auto catalog = TRY(catalog::load_catalog(source.folder, source.roots, source.reads_hooks));
  TRY(check_hooks(catalog));
  TRY(check_rules(catalog));
  warn_of_flawed_servers(catalog);
  if (const auto soul = memory::soul_from_json(catalog.core_soul); !soul) {
    return catalog::error_in_file("core_soul.json", soul.error());
  }
  return catalog;
}

void log_warnings(const catalog::Catalog& catalog) {
  for (const std::string& warning : catalog.warnings) {
    log::warning("catalog", warning);
  }
}

CatalogReloader::CatalogReloader(catalog::Catalog& catalog, CatalogSource source, CatalogFollowers followers,
                                 WorkerPool& workers, EventSink& sink)
    : catalog_(catalog), source_(std::move(source)), followers_(followers), workers_(workers), sink_(sink) {
  apply_policy();
}

void CatalogReloader::apply_policy() {
  followers_.policy.set_catalog_rules(catalog_.permissions);
  followers_.hooks.follow(catalog_);
}

Async<Result<>> CatalogReloader::reload() {
  const auto lock = co_await mutex_.lock();
  auto catalog = co_await workers_.run([this] { return load_checked_catalog(source_); });
  if (!catalog) {
    sink_.report(
        {.kind = "catalog_reload_failed", .level = log::Level::warning, .fields = to_json(catalog.error())});
    co_return std::unexpected(catalog.error());
  }
  catalog_ = std::move(*catalog);
  log_warnings(catalog_);
  followers_.models.set_model_table(catalog_.models);
  followers_.delegate.follow(catalog_);
  apply_policy();
  sink_.report({.kind = "catalog_reload", .fields = {{"warnings", catalog_.warnings.size()}}});
  co_return Result<>();
}

}  // namespace engine::service
