#include "security/scan/formats.hpp"

#include <array>
#include <span>
#include <utility>

#include "base/regex.hpp"
#include "security/scan/masks.hpp"

namespace engine::security::scan {
namespace {

struct Alphabet {
  bool (*accepts)(char);
  Segment (*rest)(Probe&);
};

constexpr bool is_capital_or_digit(char c) {
  return is_upper(c) || is_digit(c);
}
constexpr bool is_path(char c) {
  return is_base64url(c) || c == '/';
}

constexpr Alphabet capitals{is_capital_or_digit, rest_of<is_capital_or_digit>};
constexpr Alphabet plain{is_alphanumeric, rest_of<is_alphanumeric>};
constexpr Alphabet dashed{is_base64url, rest_of<is_base64url>};
constexpr Alphabet dotted{is_base64url, dotted_rest_of<is_base64url>};
constexpr Alphabet path{is_path, rest_of<is_path>};

/// What else must hold of a key, beyond its prefix, alphabet and length.
enum class Shape {
  any,
  exact_length,
  /// Its alphabet could spell a name, such as `sk-proj-Budget-2031-Final-Draft`, and the key must not be one.
  not_words,
  starts_with_digit,
  /// A full stop and a longer second part follow.
  two_parts,
  /// Its prefix is so common that the key must not be the name of a file.
  no_extension,
};

struct KeyFormat {
  std::string_view prefix;
  std::string_view kind;
  Alphabet alphabet;
  /// After the prefix. Makers lengthen their keys from time to time, so most formats have no upper limit.
  std::size_t min_length;
  Shape shape = Shape::any;
};

constexpr auto key_formats = std::to_array<KeyFormat>({
    {"sk-ant-", "anthropic-key", dashed, 30, Shape::not_words},
    {"sk-or-v1-", "openrouter-key", plain, 32},
    {"sk-proj-", "openai-key", dashed, 32, Shape::not_words},
    {"sk-svcacct-", "openai-key", dashed, 32, Shape::not_words},
    {"sk-admin-", "openai-key", dashed, 32, Shape::not_words},
    {"sk-None-", "openai-key", dashed, 32, Shape::not_words},
    {"sk-", "openai-key", plain, 32, Shape::no_extension},
    {"AIza", "google-key", dashed, 35, Shape::exact_length},
    {"GOCSPX-", "google-key", dashed, 28, Shape::not_words},
    {"ya29.", "google-key", dotted, 40, Shape::not_words},
    {"AKIA", "aws-key", capitals, 16, Shape::exact_length},
    {"ASIA", "aws-key", capitals, 16, Shape::exact_length},
    {"ghp_", "github-token", plain, 36},
    {"gho_", "github-token", plain, 36},
    {"ghu_", "github-token", plain, 36},
    {"ghs_", "github-token", plain, 36},
    {"ghr_", "github-token", plain, 36},
    {"github_pat_", "github-token", dashed, 60, Shape::not_words},
    {"glpat-", "gitlab-token", dotted, 20, Shape::not_words},
    {"xoxb-", "slack-token", dashed, 24, Shape::starts_with_digit},
    {"xoxp-", "slack-token", dashed, 24, Shape::starts_with_digit},
    {"xoxa-", "slack-token", dashed, 24, Shape::starts_with_digit},
    {"xoxr-", "slack-token", dashed, 24, Shape::starts_with_digit},
    {"xoxs-", "slack-token", dashed, 24, Shape::starts_with_digit},
    {"xoxe-", "slack-token", dashed, 24, Shape::starts_with_digit},
    {"xapp-", "slack-token", dashed, 24, Shape::starts_with_digit},
    {"hooks.slack.com/services/T", "slack-token", path, 42},
    {"discord.com/api/webhooks/", "discord-token", path, 60, Shape::starts_with_digit},
    {"discordapp.com/api/webhooks/", "discord-token", path, 60, Shape::starts_with_digit},
    {"sk_live_", "stripe-key", plain, 24},
    {"sk_test_", "stripe-key", plain, 24},
    {"rk_live_", "stripe-key", plain, 24},
    {"rk_test_", "stripe-key", plain, 24},
    {"whsec_", "stripe-key", plain, 32},
    {"npm_", "npm-token", plain, 36},
    {"pypi-AgE", "pypi-token", dashed, 50},
    {"hf_", "huggingface-token", plain, 34},
    {"gsk_", "groq-key", plain, 48},
    {"xai-", "xai-key", plain, 48},
    {"tvly-", "tavily-key", dashed, 32, Shape::not_words},
    {"SG.", "sendgrid-key", dotted, 22, Shape::two_parts},
    {"dop_v1_", "digitalocean-token", plain, 64},
    {"shpat_", "shopify-token", plain, 32},
    {"engt_", "engine-token", plain, 64},
    {"AGE-SECRET-KEY-1", kind::private_key, capitals, 58},
});

/// By first byte, the shortest run of `key_formats` that has all those which start with it.
constexpr auto formats_by_start = [] {
  std::array<std::span<const KeyFormat>, 256> table{};
  for (const KeyFormat& format : key_formats) {
    std::span<const KeyFormat>& run = table[static_cast<unsigned char>(format.prefix.front())];
    run = {run.empty() ? &format : run.data(), &format + 1};
  }
  return table;
}();

bool is_words(std::string_view body) {
  static const RE2 words(R"((?:(?:[A-Z]?[a-z]{1,15}|[A-Z]{1,15})?\d{0,8}(?:[-_]+|$))+)");
  return RE2::FullMatch(for_re2(body), words);
}

/// `body` follows the prefix.
bool has_shape(const KeyFormat& format, std::string_view body, Probe& probe) {
  constexpr std::size_t second_part = 43;
  const std::size_t end = format.prefix.size() + body.size();
  switch (format.shape) {
    case Shape::any:
      return true;
    case Shape::exact_length:
      return body.size() == format.min_length;
    case Shape::not_words:
      return !is_words(body);
    case Shape::starts_with_digit:
      return is_digit(body.front());
    case Shape::two_parts:
      return probe.peek(end) == '.' && probe.run(end + 1, is_base64url, second_part).size() == second_part;
    case Shape::no_extension:
      return probe.peek(end) != '.' || !is_lower(probe.peek(end + 1));
  }
  std::unreachable();
}

std::optional<Finding> find_makers_key(Probe& probe) {
  constexpr std::size_t max_inspected_size = 80;
  const char first = probe.peek(0);
  for (const KeyFormat& format : formats_by_start[static_cast<unsigned char>(first)]) {
    if (format.prefix.front() != first || !probe.has(0, format.prefix)) {
      continue;
    }
    const auto body = probe.run(format.prefix.size(), format.alphabet.accepts, max_inspected_size);
    // A long run of base64, such as an image, can contain any prefix by chance.
    const bool inside_encoded_data = last_run(probe.behind(), is_base64).size() == Probe::max_behind;
    if (body.size() >= format.min_length && !inside_encoded_data && has_shape(format, body, probe)) {
      return Finding{format.kind, {format.prefix.size() + body.size(), format.alphabet.rest}};
    }
  }
  return std::nullopt;
}

std::optional<Finding> find_jwt(Probe& probe) {
  constexpr std::size_t min_part = 8;
  constexpr std::size_t max_header = 512;
  if (!probe.has(0, "eyJ")) {
    return std::nullopt;
  }
  const std::size_t header = probe.run(0, is_base64url, max_header).size();
  if (header < min_part || probe.peek(header) != '.') {
    return std::nullopt;
  }
  const bool has_more_parts = probe.has(header, ".e30.") || probe.has(header, "..") ||
                              probe.run(header + 1, is_base64url, min_part).size() == min_part;
  return has_more_parts ? std::optional(Finding{kind::jwt, {header, dotted.rest}}) : std::nullopt;
}

/// The size of a line such as "-----BEGIN RSA PRIVATE KEY-----" at `offset`, or 0.
std::size_t armour_size(Probe& probe, std::size_t offset, std::string_view opening) {
  constexpr std::string_view dashes = "-----";
  constexpr std::size_t max_label = 40;
  if (!probe.has(offset, opening)) {
    return 0;
  }
  const auto label = probe.run(
      offset + opening.size(), [](char c) { return is_capital_or_digit(c) || c == ' '; }, max_label);
  const std::size_t size = opening.size() + label.size();
  return label.contains("PRIVATE KEY") && probe.has(offset + size, dashes) ? size + dashes.size() : 0;
}

/// The size of a line of base64 at `offset`, or 0 for a word or a name.
std::size_t key_line_size(Probe& probe, std::size_t offset) {
  constexpr std::size_t min_size = 16;
  constexpr std::size_t max_size = 128;
  const auto line = probe.run(offset, [](char c) { return is_base64(c) || c == '='; }, max_size);
  const auto not_lower = line.size() - static_cast<std::size_t>(std::ranges::count_if(line, is_lower));
  return line.size() >= min_size && not_lower * 3 >= line.size() ? line.size() : 0;
}

Segment rest_of_private_key(Probe& probe);

/// Up to the end of the next line of the key, across what may lie between: headers, quotes, escapes and line
/// numbers. A key with no closing line ends with its last line of base64.
Segment next_key_line(Probe& probe, std::size_t from) {
  constexpr std::size_t max_gap = 160;
  for (std::size_t at = from; at < from + max_gap && probe.peek(at) != '\0'; ++at) {
    if (const std::size_t size = armour_size(probe, at, "-----END ")) {
      return {.size = at + size};
    }
    if (const std::size_t size = key_line_size(probe, at)) {
      return {.size = at + size, .more = rest_of_private_key};
    }
  }
  return {};
}

Segment rest_of_private_key(Probe& probe) {
  return next_key_line(probe, 0);
}

std::optional<Finding> find_private_key(Probe& probe) {
  const std::size_t opening = armour_size(probe, 0, "-----BEGIN ");
  if (opening == 0) {
    return std::nullopt;
  }
  const Segment first_line = next_key_line(probe, opening);
  const bool has_key_material = first_line.more != nullptr;
  return has_key_material ? std::optional(Finding{kind::private_key, first_line}) : std::nullopt;
}

}  // namespace

std::optional<Finding> find_formatted(Probe& probe) {
  switch (probe.peek(0)) {
    case '-':
      return find_private_key(probe);
    case 'e':
      return probe.peek(1) == 'y' ? find_jwt(probe) : find_makers_key(probe);
    default:
      return find_makers_key(probe);
  }
}

bool is_makers_kind(std::string_view kind) {
  return std::ranges::find(key_formats, kind, &KeyFormat::kind) != key_formats.end();
}

}  // namespace engine::security::scan
