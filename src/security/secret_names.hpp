#pragma once

// Judges settings, such as a connector's variables and the lines of a `.env` file. What is found this way is
// masked wherever its value appears, so an ordinary word must not be taken for a secret.

#include <string_view>

namespace engine::security {

enum class NameMeaning {
  /// The name says nothing either way, as with `ODD`.
  unknown,
  /// It names something that is not secret, as `AUTH_USERNAME` and `TENANT_ID` do.
  ordinary,
  /// It mentions a secret without ending in one, as `TOKEN_FOR_CI` and `SORT_KEY` do.
  perhaps_secret,
  secret,
  password,
};

/// Goes by whole words, in any of the spellings `API_KEY`, `--api-key` and `apiKey`.
NameMeaning meaning_of(std::string_view name);

/// Whether the name and the value together make a secret. A path, a switch or a reference to another variable
/// does not.
bool is_secret_setting(std::string_view name, std::string_view value);

/// Long, unbroken, and with digits scattered among letters.
bool is_token_shaped(std::string_view value);

/// A value that samples and defaults use in place of a secret, such as `changeme` or `postgres`.
bool is_stock_value(std::string_view value);

}  // namespace engine::security
