#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "security/scan/rules.hpp"
#include "security/secrets.hpp"

namespace engine::security {

class ResultSecrets;

/// Replaces secrets with `[REDACTED:kind]`. It compares normalised Unicode and leaves all other text byte for
/// byte. Free to construct and to copy, linear in the text, and safe on any thread.
///
/// It always masks the Engine's credentials, the secrets of restricted files, and keys in a maker's format.
/// A guess from a name, as in `password=...`, may be wrong, so which guesses it masks depends on what the
/// text is for. A payload, which a program acts on, gets `Secrets::mask` and no Redactor.
class Redactor {
 public:
  /// For a view: logs, telemetry and the tool results that a client is shown. It masks every guess.
  explicit Redactor(const Secrets& secrets) : secrets_(&secrets) {}

  /// For long-term memory. It masks a guessed password, but not a guessed token, which is as often an id.
  [[nodiscard]] Redactor for_memory() const;
  /// For what the model writes. It masks a guess only if the value came from the results given to `after`.
  [[nodiscard]] Redactor for_prose() const;
  /// For text that follows these tool results, which must outlive the Redactor and stay on one thread.
  [[nodiscard]] Redactor after(const ResultSecrets& results) const;

  [[nodiscard]] std::string redact(std::string_view text) const;
  /// Redacts every string and member name. A member counts as an assignment of its value to its name.
  void redact(json::value& value) const;
  /// What `redact` would replace.
  [[nodiscard]] std::vector<scan::Match> find(std::string_view text) const;

  /// For what a person is asked to approve. No mask covers white space or a character that means something to
  /// a shell, so a command cannot hide inside what looks like a secret. Part of a secret may show instead.
  [[nodiscard]] std::string redact_words(std::string_view text) const;
  void redact_words(json::value& value) const;

  [[nodiscard]] const Secrets& secrets() const { return *secrets_; }
  [[nodiscard]] scan::Rules rules() const;

 private:
  enum class Use { view, memory, prose };

  const Secrets* secrets_;
  const ResultSecrets* results_ = nullptr;
  Use use_ = Use::view;
};

/// Masks these values and nothing else.
std::string mask_values(std::string_view text, std::shared_ptr<const scan::KnownValues> values);

}  // namespace engine::security
