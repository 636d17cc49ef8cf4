#include "cli/doctor/doctor.hpp"

#include <csignal>
#include <cstdio>

#include <fmt/format.h>

#include "app/policy_settings.hpp"
#include "base/text.hpp"
#include "cli/doctor/checks.hpp"
#include "security/redactor.hpp"
#include "security/unicode.hpp"
#include "service/catalog_reloader.hpp"

namespace engine::cli::doctor {
namespace {

void check_settings(const app::Settings& settings, Findings& findings) {
  for (const std::string& credential : settings.credentials) {
    findings.hide(credential);
  }
  findings.ok("settings", "every value is usable");
  for (const std::string& warning : settings.warnings) {
    findings.warn("settings", warning, "Start the Engine from a folder outside ALLOWED_ROOTS.");
  }
}

/// Returns the table of models, which is the stock one if the catalog is unusable.
ModelTable check_catalog(const app::Settings& settings, Findings& findings) {
  auto catalog = service::load_checked_catalog(app::catalog_source(settings));
  if (!catalog) {
    findings.fail("catalog", catalog.error().message, "Correct that, or point CATALOG_DIR elsewhere.");
    return service::load_checked_catalog({}).value().models;
  }
  findings.ok("catalog", fmt::format("{} agents, {} tools and {} skills", catalog->agents.size(),
                                     catalog->tools.size(), catalog->skills.size()));
  for (const std::string& warning : catalog->warnings) {
    findings.warn("catalog", warning, "Correct or move that file; docs/reference/catalog.md has the rules.");
  }
  return std::move(catalog->models);
}

}  // namespace

void Findings::ok(std::string_view subject, std::string_view text) const {
  print("ok", subject, text);
}

void Findings::warn(std::string_view subject, std::string_view text, std::string_view remedy) const {
  print("warn", subject, fmt::format("{}\nRemedy: {}", text, remedy));
}

void Findings::fail(std::string_view subject, std::string_view text, std::string_view remedy) {
  has_failure_ = true;
  print("FAIL", subject, fmt::format("{}\nRemedy: {}", text, remedy));
}

void Findings::print(std::string_view verdict, std::string_view subject, std::string_view text) const {
  // A server's own words may repeat a key, or hold a terminal's escapes.
  const std::string safe = security::escape_invisible(security::Redactor(secrets_).redact(text));
  for (const std::string_view line : split(safe, '\n')) {
    fmt::print("{:5} {:9} {}\n", std::exchange(verdict, ""), std::exchange(subject, ""), line);
  }
  std::fflush(stdout);
}

int run(const app::Variables& environment, bool offline) {
  std::signal(SIGPIPE, SIG_IGN);
  Findings findings;
  const auto settings = app::load_settings(environment);
  if (!settings) {
    findings.fail("settings", settings.error().message,
                  "Correct that in the environment or in .env. The other checks need the settings.");
    return 1;
  }
  check_settings(*settings, findings);
  check_keys(*settings, findings);
  const ModelTable models = check_catalog(*settings, findings);
  check_folders(settings->places, findings);
  check_brain(settings->places, findings);
  check_sandbox(settings->sandbox, findings);
  check_checkpoints(findings);
  check_provider(*settings, models, offline, findings);
  check_embedder(*settings, offline, findings);
  return findings.has_failure() ? 1 : 0;
}

}  // namespace engine::cli::doctor
