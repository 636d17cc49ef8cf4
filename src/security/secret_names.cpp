#include "security/secret_names.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "base/regex.hpp"
#include "base/text.hpp"
#include "security/scan/probe.hpp"

namespace engine::security {
namespace {

/// Splits a name into lower-case words, and drops its digits.
std::vector<std::string> words_of(std::string_view name) {
  static const RE2 word("([A-Z]?[a-z]+|[A-Z]+)");
  std::vector<std::string> words;
  re2::StringPiece rest(for_re2(name));
  for (std::string found; RE2::FindAndConsume(&rest, word, &found);) {
    words.push_back(ascii_lower(found));
  }
  return words;
}

bool is_password_word(const std::string& word) {
  static const RE2 password(".*(?:password|passwd|passphrase|pass|pwd)|(?:db)?pw");
  static const RE2 other_pass(
      ".*(?:by|com|sur|over|under|tres|low|high|band|multi|single|one|two|first|render|sub)pass");
  return RE2::FullMatch(word, password) && !RE2::FullMatch(word, other_pass);
}

bool is_secret_word(const std::string& word) {
  static const RE2 secret(
      ".*(?:secret|token|credentials?|(?:api|access|secret|private|auth|master|license|app)key)|secrets|keys?"
      "|"
      "auth|authorization|bearer|cookie|jwt|pat|sig|signature|salt|pepper");
  return RE2::FullMatch(word, secret) || is_password_word(word);
}

bool is_switch_or_reference(std::string_view value) {
  static const RE2 pattern(
      R"((?i)true|false|yes|no|on|off|none|null|nil|~|enabled|disabled|[01]|)"
      R"(\$\{.*\}|\$\(.*\)|(?-i:\$[A-Z_][A-Z0-9_]*)|\{\{.*\}\}|<.*>|[|>][+-]?|[\[\]{}]*)");
  return RE2::FullMatch(for_re2(value), pattern);
}

/// A key may start with a slash too, but has many capitals, the signs of base64, or digits among its letters.
bool is_path(std::string_view value) {
  static const RE2 file_name(R"([\w./-]+\.(?:json|ya?ml|txt|pem|key|crt|p12|pfx))");
  static const RE2 key(R"(.*\+.*|.*=|/[^/.]*\d[A-Za-z][^/.]*\d[^/.]*)");
  return RE2::FullMatch(for_re2(value), file_name) || value.starts_with("./") || value.starts_with("../") ||
         value.starts_with("~/") ||
         (value.starts_with('/') && std::ranges::count_if(value, scan::is_upper) < 4 &&
          !RE2::FullMatch(for_re2(value), key));
}

}  // namespace

NameMeaning meaning_of(std::string_view name) {
  static const RE2 qualifier("prod|production|live|dev|development|test|staging|old|new|base|b|hex|value|v");
  static const RE2 ordinary_ending(
      "ids?|uuid|name|username|user|email|url|uri|host|domain|endpoint|path|file|dir|region|type|method|mode|"
      "provider|header|prefix|version|sha|commit|algorithm|issuer|audience|scopes?|keyspace|bucket|address|"
      "arn");
  static const RE2 ordinary_key(
      "partition|sort|primary|foreign|project|space|issue|cache|routing|row|hash|range|"
      "object|group|idempotency");
  std::vector<std::string> words = words_of(name);
  while (!words.empty() && RE2::FullMatch(words.back(), qualifier)) {
    words.pop_back();
  }
  if (words.empty()) {
    return NameMeaning::unknown;
  }
  const std::string& last = words.back();
  const std::string before = words.size() > 1 ? words[words.size() - 2] : "";
  // To Vault a secret's id is a password, and to AWS it is a name.
  if (last == "id" && before == "secret") {
    return NameMeaning::perhaps_secret;
  }
  if (RE2::FullMatch(last, ordinary_ending) ||
      (last == "key" && (before == "public" || before == "publishable"))) {
    return NameMeaning::ordinary;
  }
  if (is_password_word(last)) {
    return NameMeaning::password;
  }
  if (is_secret_word(last) && !(last.starts_with("key") && RE2::FullMatch(before, ordinary_key))) {
    return NameMeaning::secret;
  }
  return std::ranges::any_of(words, is_secret_word) ? NameMeaning::perhaps_secret : NameMeaning::unknown;
}

bool is_secret_setting(std::string_view name, std::string_view value) {
  static const RE2 digits_among_letters(R"(\S*[A-Za-z]\d+[A-Za-z]\S*\d\S*|\S*[A-Za-z]\S*[!#%^*&]\S*)");
  if (is_switch_or_reference(value) || is_path(value)) {
    return false;
  }
  switch (meaning_of(name)) {
    case NameMeaning::unknown:
    case NameMeaning::ordinary:
      return false;
    case NameMeaning::perhaps_secret:
      return value.size() >= 8 && RE2::FullMatch(for_re2(value), digits_among_letters);
    case NameMeaning::secret:
    case NameMeaning::password:
      return true;
  }
  std::unreachable();
}

bool is_token_shaped(std::string_view value) {
  static const RE2 unbroken(R"([\w+=-]{24,})");
  static const RE2 mixed(R"((?:\d[A-Za-z].*){3})");
  return RE2::FullMatch(for_re2(value), unbroken) && RE2::PartialMatch(for_re2(value), mixed);
}

bool is_stock_value(std::string_view value) {
  static const RE2 stock(
      "(?i)pass|passwd|password|secret|token|key|root|admin|user|guest|test|testing|dev|development|local|"
      "demo|"
      "default|example|sample|dummy|todo|placeholder|change[-_ ]?(?:me|it|this)|postgres|postgresql|mysql|"
      "mariadb|mongo|mongodb|redis|rabbitmq|elastic|minioadmin|basic|bearer|jwt|oauth2?|x+|\\*+|\\.+|your[-_ "
      "].*");
  return RE2::FullMatch(for_re2(value), stock);
}

}  // namespace engine::security
