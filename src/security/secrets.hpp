#pragma once

// security/ exists to keep secrets and hidden text out of what the Engine shows, stores and sends. It finds
// and masks secrets, encrypts stored credentials, and strips or escapes invisible Unicode.

#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "base/json.hpp"

namespace engine::security {

namespace scan {
class KnownValues;
}  // namespace scan

/// The secrets whose exact values are known: above all the Engine's own credentials, which are its API key,
/// provider keys and connector tokens. Safe on any thread.
class Secrets {
 public:
  /// A shorter value, such as the "ollama" or "not-needed" that a local server takes for a key, cannot be
  /// told from ordinary text.
  static constexpr std::size_t min_length = 12;

  Secrets();

  /// Ignores white space around `value`, and a value of fewer than `min_length` bytes.
  void add(std::string_view value);
  /// For a credential that is long out of use, so that rotating tokens do not pile up.
  void remove(std::string_view value);

  /// Replaces each credential with `[REDACTED:engine-credential]` and leaves every other byte as it was.
  [[nodiscard]] std::string mask(std::string_view text) const;
  /// The same in every string and member name.
  void mask(json::value& value) const;

  /// The write guard. Also sees a credential through invisible characters, Unicode compatibility forms, and
  /// base64, hex and percent encoding.
  [[nodiscard]] bool found_in(std::string_view text) const;
  [[nodiscard]] bool found_in(const json::value& value) const;
  /// Resolves the overload for a literal or a std::string, which convert to both of the above.
  template <std::convertible_to<std::string_view> Text>
  [[nodiscard]] bool found_in(const Text& text) const {
    return found_in(std::string_view(text));
  }

  /// Like `mask`, and a string in which `found_in` still sees a credential is replaced as a whole.
  void mask_disguised(json::value& value) const;

  /// The credentials as they are now. Later additions do not change the list.
  [[nodiscard]] std::shared_ptr<const scan::KnownValues> credentials() const;

  /// The secrets of restricted files. A Redactor masks them, but they are the user's own, so `mask` and
  /// `found_in` let them pass.
  void set_file_secrets(std::shared_ptr<const scan::KnownValues> values);
  [[nodiscard]] std::shared_ptr<const scan::KnownValues> file_secrets() const;

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const scan::KnownValues> credentials_;
  std::shared_ptr<const scan::KnownValues> file_secrets_;
};

/// Whether `text` holds a mask that Secrets or Redactor writes. Look-alikes, such as `[REDACTED]` and
/// `[REDACTED:{kind}]`, do not count.
bool contains_mask(std::string_view text);

}  // namespace engine::security
