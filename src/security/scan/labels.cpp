#include "security/scan/labels.hpp"

#include <array>
#include <string>

#include "base/regex.hpp"
#include "base/text.hpp"
#include "security/scan/masks.hpp"

namespace engine::security::scan {
namespace {

constexpr std::size_t max_inspected_size = 64;
constexpr std::size_t min_password_size = 6;
constexpr std::size_t min_secret_size = 12;

// Endings of names, in lower case and without separators.
constexpr auto password_names = std::to_array<std::string_view>({"password", "passwd", "passphrase", "pwd"});
constexpr auto secret_names = std::to_array<std::string_view>(
    {"secret", "token", "credential", "credentials", "apikey", "accesskey", "accountkey", "authkey",
     "enginekey", "encryptionkey", "masterkey", "privatekey", "secretkey", "secretkeybase", "signingkey"});
constexpr auto harmless_names = std::to_array<std::string_view>(
    {"pagetoken", "nexttoken", "continuationtoken", "paginationtoken", "progresstoken", "idempotencytoken"});

constexpr bool is_blank(char c) {
  return c == ' ' || c == '\t';
}
constexpr bool is_quote(char c) {
  return c == '"' || c == '\'' || c == '`';
}
constexpr bool is_quoting(char c) {
  return is_quote(c) || c == '\\';
}
constexpr bool is_operator(char c) {
  return c == '=' || c == ':' || c == '>';
}
constexpr bool is_in_quoted_value(char c) {
  return is_in_word(c) && !is_quoting(c);
}
constexpr bool is_in_bare_value(char c) {
  return is_in_quoted_value(c) && !std::string_view(",;&|)]}>").contains(c);
}
constexpr bool is_in_token(char c) {
  return is_base64(c) || std::string_view("-_~=").contains(c);
}
constexpr bool is_in_authority(char c) {
  return is_in_quoted_value(c) && !std::string_view("/?<>[]{},").contains(c);
}

/// Removes from the end of `text` what `accepts` takes, and returns it.
std::string_view take_last(std::string_view& text, bool (*accepts)(char)) {
  const std::string_view run = last_run(text, accepts);
  text.remove_suffix(run.size());
  return run;
}

struct Assignment {
  std::string_view name;
  /// The text that leads up to the name.
  std::string_view before;
  /// The mark that opens the value, or NUL.
  char quote = 0;
  /// The value cannot be a variable or an expression.
  bool literal = false;
  /// Written as in a settings file or a URL rather than as a statement.
  bool setting = false;
  /// White space follows the sign.
  bool spaced = false;

  [[nodiscard]] bool is_quoted() const { return quote != '\0'; }
};

/// Reads `NAME=`, `name = "`, `"name": "`, `name => '` or `--name ` backwards.
std::optional<Assignment> assignment_ending(std::string_view text) {
  const std::string_view quoting = take_last(text, is_quoting);
  const bool quoted = !quoting.empty();
  const char quote = quoted ? quoting.back() : '\0';
  const bool spaced = !take_last(text, is_blank).empty();
  const std::string_view sign = take_last(text, is_operator);
  if (sign.empty()) {
    const std::string_view name = last_run(text, is_base64url);
    const bool is_option = spaced && name.starts_with("--");
    return is_option ? std::optional(Assignment{.name = name,
                                                .before = text.substr(0, text.size() - name.size()),
                                                .quote = quote,
                                                .literal = true,
                                                .spaced = true})
                     : std::nullopt;
  }
  if (sign != "=" && sign != ":" && sign != ":=" && sign != "=>") {
    return std::nullopt;
  }
  take_last(text, is_blank);
  take_last(text, [](char c) { return is_quoting(c) || c == ']'; });
  const std::string_view name = last_run(text, is_base64url);
  const bool is_shell_word = !spaced && (name.starts_with("--") || std::ranges::none_of(name, is_lower));
  return Assignment{.name = name,
                    .before = text.substr(0, text.size() - name.size()),
                    .quote = quote,
                    .literal = quoted || is_shell_word,
                    .setting = sign == ":" || !spaced,
                    .spaced = spaced};
}

/// Names such as `DB_PASSWORD_PROD` and `db_pass`. In `first_pass` the word means something else.
bool is_other_password_name(std::string_view name) {
  static const RE2 pattern(
      "(?i)(?:passw(?:or)?d|(?:db|database|pg|sql|redis|mongo|smtp|mail|ftp|ssh|ldap|proxy|admin|root|user)[-"
      "_]?pass)"
      "(?:[-_](?:prod|production|live|dev|development|test|staging|local|old|new|\\d+))*$");
  return RE2::PartialMatch(for_re2(name), pattern);
}

/// The kind of secret that a name announces, or empty.
std::string_view kind_named(std::string_view name) {
  std::string letters = ascii_lower(name);
  std::erase_if(letters, [](char c) { return !is_alphanumeric(c); });
  const auto ends_it = [&](std::string_view ending) { return letters.ends_with(ending); };
  if (std::ranges::any_of(password_names, ends_it) || name.ends_with("_PASS") ||
      (letters.contains("pass") && is_other_password_name(name))) {
    return kind::password;
  }
  const bool is_secret =
      std::ranges::any_of(secret_names, ends_it) && std::ranges::none_of(harmless_names, ends_it);
  return is_secret ? kind::secret : "";
}

/// Whether the value is a placeholder, a template, a path, an address or an expression.
bool is_indirect_value(std::string_view value, bool quoted) {
  return value.find_first_of("$%[*~") == 0 ||
         value.find_first_of(quoted ? "{<" : "{<([") != std::string::npos || value.starts_with("./") ||
         value.starts_with("../") || value.contains("://") || value.contains("::") ||
         (value.starts_with('/') && std::ranges::count_if(value, is_upper) < 4);
}

/// Whether digits and letter case alternate as they do in random text, and rarely in names.
bool looks_generated(std::string_view value) {
  std::size_t digit_changes = 0;
  std::size_t case_changes = 0;
  for (std::size_t at = 1; at < value.size(); ++at) {
    const char left = value[at - 1];
    const char right = value[at];
    digit_changes +=
        is_alphanumeric(left) && is_alphanumeric(right) && is_digit(left) != is_digit(right) ? 1 : 0;
    case_changes += is_lower(left) && is_upper(right) ? 1 : 0;
  }
  const bool is_long_and_mixed =
      value.size() >= 20 && !value.contains('.') &&
      (case_changes * 5 >= value.size() || std::ranges::count_if(value, is_digit) >= 8 ||
       (value.size() >= 32 && digit_changes > 0 && case_changes > 3));
  return (value.size() >= 12 && digit_changes >= 3) || is_long_and_mixed;
}

bool looks_secret(std::string_view value, std::string_view kind, const Assignment& assignment) {
  const bool is_password = kind == kind::password;
  if (value.size() < (is_password ? min_password_size : min_secret_size) ||
      is_indirect_value(value, assignment.is_quoted())) {
    return false;
  }
  const auto digits = std::ranges::count_if(value, is_digit);
  const bool has_symbol = value.find_first_of("!@#%^*") < value.size() - 1;
  const bool has_letter = std::ranges::any_of(value, is_letter);
  if (assignment.literal && (digits > 0 || has_symbol) && (has_letter || is_password)) {
    return true;
  }
  const bool is_chosen_password = is_password && assignment.setting && has_letter &&
                                  (digits > 0 || has_symbol) &&
                                  value.find_first_of("._") == std::string::npos &&
                                  !ascii_lower(value.substr(0, value.size() - 1)).ends_with("password");
  return is_chosen_password || looks_generated(value);
}

/// What code, schemas and messages put after the word "password".
bool describes_a_password(std::string_view value) {
  static const RE2 description(
      "(?i)string|boolean|bool|object|number|integer|bytes|buffer|text|char|unknown|undefined|null|none|true|"
      "false|required|optional|missing|invalid|incorrect|wrong|expired|hidden|masked|redacted|enabled|"
      "disabled|"
      "unchanged|empty|prompt|option|options|argument|parameter|flag|instead|value|secretstr|x+|\\.+|your[-_ "
      "].*");
  static const RE2 variable(R"([A-Z]+(?:_[A-Z]+)+)");
  return RE2::FullMatch(for_re2(value), description) || RE2::FullMatch(for_re2(value), variable);
}

/// The size of the value if it is closed by its quote on the same line, or by the end of a JSON member's
/// text.
std::size_t quoted_size(Probe& probe, char quote) {
  constexpr std::size_t max_size = 128;
  for (std::size_t size = 0; size <= max_size; ++size) {
    const char next = probe.peek(size);
    if (next == quote || next == '\0' || (next == '\\' && probe.peek(size + 1) == quote)) {
      return size;
    }
    if (next == '\n' || next == '\r') {
      break;
    }
  }
  return 0;
}

/// Whether the quote before the probe is sure to open a string, because those before it on its line are
/// paired.
bool follows_opening_quote(const Probe& probe, char quote) {
  const std::string_view line = last_run(probe.behind(), [](char c) { return c != '\n'; });
  return line.size() < Probe::max_behind && std::ranges::count(line, quote) % 2 == 1;
}

/// Several words that are no template, whatever signs they hold. A shell expands nothing in single quotes.
bool is_phrase(std::string_view value, char quote) {
  static const RE2 template_text(R"(^[{<\[%*~/]|\$[{(]|\{\{|://)", RE2::Latin1);
  return value.contains(' ') && (quote == '\'' || !value.starts_with('$')) &&
         !RE2::PartialMatch(for_re2(value), template_text);
}

/// A password in quotes may be any text, spaces included.
std::optional<Finding> find_quoted_password(Probe& probe, const Assignment& assignment) {
  // In `input("Password: ")` the quote closes a string, and code follows.
  const bool opens = follows_opening_quote(probe, assignment.quote);
  if (!opens && std::string_view(",;.+)]}").contains(probe.peek(0))) {
    return std::nullopt;
  }
  const std::string_view value = probe.ahead(quoted_size(probe, assignment.quote));
  const bool is_caption = std::ranges::any_of(assignment.name, is_lower) &&
                          (value.contains(' ') ? ascii_lower(value).contains("password")
                                               : equals_ignoring_case(value, assignment.name));
  const bool is_placeholder =
      is_indirect_value(value, true) && !(opens && is_phrase(value, assignment.quote));
  if (value.size() < min_password_size || is_placeholder || describes_a_password(value) || is_caption) {
    return std::nullopt;
  }
  return Finding{kind::password, {.size = value.size()}};
}

/// `word` without the code, the query or the sentence that goes on after a value.
std::string_view without_trailing_text(std::string_view word, const Assignment& assignment) {
  static const RE2 trailer(R"([,;&|][\w.-]+[=:].|&&|\|\||</)", RE2::Latin1);
  if (re2::StringPiece found; trailer.Match(for_re2(word), 0, word.size(), RE2::UNANCHORED, &found, 1)) {
    word = word.substr(0, static_cast<std::size_t>(found.data() - word.data()));
  }
  // The names in a connection string may hold spaces, so the next one may not show its sign in this word.
  if (!assignment.literal) {
    word = word.substr(0, word.find(';'));
  }
  const bool has_bracket = word.find_first_of("([{<") != std::string_view::npos;
  return word.substr(0, word.find_last_not_of(has_bracket ? ",;&|." : ",;&|.)]}>") + 1);
}

/// A password without quotes that holds signs which elsewhere end a value, as `ab,cd&12` and `a(1)b` do.
std::optional<Finding> find_punctuated_password(Probe& probe, const Assignment& assignment) {
  static const RE2 code(R"(^[$%*~/.(\[{<]|[)\]}>]($|[.,;(\[])|[(\[{<][^)\]}>]*$|://|::|->|\$\{)",
                        RE2::Latin1);
  // In a query or a list of arguments those signs do end it.
  if (!assignment.before.empty() && std::string_view("?&;,({").contains(assignment.before.back())) {
    return std::nullopt;
  }
  const std::string_view word = probe.run(0, is_in_quoted_value, max_inspected_size);
  const std::string_view value = without_trailing_text(word, assignment);
  const bool is_punctuated =
      value.find_first_of(assignment.spaced ? ",&|" : ",;&|)]}>") != std::string_view::npos;
  if (!is_punctuated || value.size() < min_password_size || RE2::PartialMatch(for_re2(value), code) ||
      (!assignment.literal && std::ranges::none_of(value, is_digit))) {
    return std::nullopt;
  }
  return Finding{kind::password,
                 {value.size(), value.size() == max_inspected_size ? rest_of<is_in_quoted_value> : nullptr}};
}

/// Matches a property such as `spring.datasource.password=`, but not `self.password=`.
bool is_property(const Assignment& assignment) {
  static const RE2 start(R"((?:^|[\n:]|-D)([a-z][\w-]*)(?:\.[\w-]+)*\.$)", RE2::Latin1);
  std::string first;
  return !assignment.spaced && RE2::PartialMatch(for_re2(assignment.before), start, &first) &&
         first != "self" && first != "this";
}

/// What follows "Reset your password:" is an instruction, not a password.
bool is_advice(const Assignment& assignment) {
  static const RE2 verb(
      R"((?i)\b(?:reset|change|recover|update|forgot|lost) (?:(?:your|the|my|a|their|his|her) )?$)",
      RE2::Latin1);
  return assignment.spaced && RE2::PartialMatch(for_re2(assignment.before), verb);
}

bool starts_comment(Probe& probe, std::size_t offset) {
  const std::size_t blanks = probe.run(offset, is_blank, max_inspected_size).size();
  return blanks > 0 && probe.peek(offset + blanks) == '#';
}

/// A password without quotes or digits, which only its place tells from a variable or a word of a sentence.
bool is_plain_password(Probe& probe, std::string_view value, const Assignment& assignment) {
  if (value.size() < min_password_size || is_indirect_value(value, false) || describes_a_password(value) ||
      value == assignment.name || is_advice(assignment)) {
    return false;
  }
  if (assignment.literal) {
    return true;
  }
  const std::string lower = ascii_lower(value);
  const bool is_variable = (value.find_first_of("._") != std::string::npos && !is_property(assignment)) ||
                           lower == "password" ||
                           (lower.contains("passw") && (lower != value || !assignment.setting));
  const char next = probe.peek(value.size());
  const bool ends_line =
      next == '\0' || next == '\n' || next == '\r' || next == '.' || starts_comment(probe, value.size());
  return !is_variable && (ends_line || (!assignment.spaced && next != ',' && next != ')'));
}

std::optional<Finding> find_assigned(Probe& probe) {
  const auto assignment = assignment_ending(probe.behind());
  const std::string_view kind = assignment ? kind_named(assignment->name) : "";
  if (kind.empty() || is_operator(probe.peek(0))) {
    return std::nullopt;
  }
  const bool is_password = kind == kind::password;
  if (auto finding = is_password && is_quote(assignment->quote) ? find_quoted_password(probe, *assignment)
                                                                : std::nullopt) {
    return finding;
  }
  const bool may_be_plain = is_password && !assignment->is_quoted();
  if (auto finding = may_be_plain ? find_punctuated_password(probe, *assignment) : std::nullopt) {
    return finding;
  }
  auto value =
      probe.run(0, assignment->is_quoted() ? is_in_quoted_value : is_in_bare_value, max_inspected_size);
  if (!assignment->is_quoted() && value.ends_with('.')) {
    value.remove_suffix(1);
  }
  const bool is_secret = looks_secret(value, kind, *assignment) ||
                         (may_be_plain && is_plain_password(probe, value, *assignment));
  if (!is_secret) {
    return std::nullopt;
  }
  constexpr auto is_in_sentence = [](char c) { return is_in_bare_value(c) && c != '.'; };
  return Finding{kind,
                 {value.size(),
                  assignment->is_quoted() ? rest_of<is_in_quoted_value> : dotted_rest_of<+is_in_sentence>}};
}

std::optional<Finding> find_password_element(Probe& probe) {
  if (!equals_ignoring_case(tail_of(probe.behind(), std::string_view("<password>").size()), "<password>")) {
    return std::nullopt;
  }
  const auto value = probe.run(0, [](char c) { return is_in_word(c) && c != '<'; }, max_inspected_size);
  if (value.size() < min_password_size || !probe.has(value.size(), "</") || is_indirect_value(value, true) ||
      describes_a_password(value)) {
    return std::nullopt;
  }
  return Finding{kind::password, {.size = value.size()}};
}

/// This fast path skips nearly every word of prose without trying each rule.
bool follows_plain_word(std::string_view behind) {
  if (take_last(behind, is_blank).empty()) {
    return false;
  }
  const std::string_view word = take_last(behind, is_base64url);
  const bool may_be_scheme =
      (word.size() == 5 || word.size() == 6) && std::string_view("BbTt").contains(word[0]);
  return !word.empty() && !word.starts_with("--") && !may_be_scheme;
}

std::optional<Finding> find_authorization(Probe& probe) {
  std::string_view behind = probe.behind();
  if (take_last(behind, is_blank).empty()) {
    return std::nullopt;
  }
  const std::string_view scheme = take_last(behind, is_letter);
  const bool is_bearer = equals_ignoring_case(scheme, "bearer");
  if (!is_bearer && !equals_ignoring_case(scheme, "basic") && !equals_ignoring_case(scheme, "token")) {
    return std::nullopt;
  }
  const auto header = assignment_ending(behind);
  const bool in_header = header && ascii_lower(header->name).ends_with("authorization");
  if (!is_bearer && !in_header) {
    return std::nullopt;
  }
  const auto value = probe.run(0, [](char c) { return is_in_token(c) || c == '.'; }, max_inspected_size);
  const auto token = value.substr(0, value.find_last_not_of('.') + 1);
  const bool is_mixed =
      std::ranges::any_of(token, is_digit) ||
      (in_header && std::ranges::count_if(token, is_upper) > 1 && std::ranges::any_of(token, is_lower));
  const bool is_plausible = is_mixed && token.size() >= (in_header ? 8U : 16U);
  if (!is_plausible && !looks_generated(token)) {
    return std::nullopt;
  }
  return Finding{kind::authorization, {token.size(), dotted_rest_of<is_in_token>}};
}

std::optional<Finding> find_url_password(Probe& probe) {
  constexpr std::size_t max_authority = 256;
  std::string_view behind = probe.behind();
  if (!behind.ends_with(':')) {
    return std::nullopt;
  }
  behind.remove_suffix(1);
  take_last(behind, [](char c) { return is_in_authority(c) && c != ':'; });
  if (!behind.ends_with("://")) {
    return std::nullopt;
  }
  const auto authority = probe.run(0, is_in_authority, max_authority);
  const std::size_t size = authority.rfind('@');
  if (size == std::string::npos || size == 0 || authority.find_first_of("$*") == 0 ||
      authority.starts_with("%s@")) {
    return std::nullopt;
  }
  return Finding{kind::password, {.size = size}};
}

}  // namespace

std::optional<Finding> find_labelled(Probe& probe) {
  const std::string_view behind = probe.behind();
  if (behind.empty() || !(is_blank(behind.back()) || is_operator(behind.back()) || is_quote(behind.back()))) {
    return std::nullopt;
  }
  if (follows_plain_word(behind)) {
    return std::nullopt;
  }
  for (const auto rule : {find_url_password, find_authorization, find_password_element, find_assigned}) {
    if (auto finding = rule(probe)) {
      return finding;
    }
  }
  return std::nullopt;
}

}  // namespace engine::security::scan
