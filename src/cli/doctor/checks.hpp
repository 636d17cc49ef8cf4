#pragma once

// No check takes the brain's lock, or writes in the data folder or the roots.

#include "app/settings/settings.hpp"
#include "security/secrets.hpp"
#include "types/model_facts.hpp"

namespace engine::cli::doctor {

/// Prints what the checks find as they go, since some take seconds.
class Findings {
 public:
  void ok(std::string_view subject, std::string_view text) const;
  /// The Engine runs, but not as well as it could.
  void warn(std::string_view subject, std::string_view text, std::string_view remedy) const;
  void fail(std::string_view subject, std::string_view text, std::string_view remedy);

  /// Keeps a credential out of what is printed.
  void hide(std::string_view credential) { secrets_.add(credential); }
  [[nodiscard]] bool has_failure() const { return has_failure_; }

 private:
  void print(std::string_view verdict, std::string_view subject, std::string_view text) const;

  security::Secrets secrets_;
  bool has_failure_ = false;
};

void check_folders(const app::Places& places, Findings& findings);
void check_keys(const app::Settings& settings, Findings& findings);
/// Must come before any other use of SQLite.
void check_brain(const app::Places& places, Findings& findings);
void check_sandbox(sandbox::SandboxSettings settings, Findings& findings);
void check_checkpoints(Findings& findings);
void check_provider(const app::Settings& settings, const ModelTable& models, bool offline,
                    Findings& findings);
void check_embedder(const app::Settings& settings, bool offline, Findings& findings);

}  // namespace engine::cli::doctor
