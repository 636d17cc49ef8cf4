#include "security/file_secrets.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/json.hpp"
#include "base/regex.hpp"
#include "base/text.hpp"
#include "security/redactor.hpp"
#include "security/scan/masks.hpp"
#include "security/secret_names.hpp"

namespace engine::security {
namespace {

/// A shorter value is masked only after its label.
constexpr std::size_t min_length_alone = 6;
constexpr std::size_t min_digits_alone = 8;
constexpr std::size_t min_key_line = 16;
constexpr std::size_t max_label = 32;
/// Only the start of a longer value is kept, which bounds the work at each byte of a text.
constexpr std::size_t max_file_value_bytes = 8192;

struct Setting {
  std::string_view name;
  std::string_view value;
};

/// Strips a value's quotes or, if it has none, a trailing comment.
std::string_view bare_value(std::string_view written) {
  static const RE2 quoted(R"re(^(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|`([^`]*)`))re", RE2::Latin1);
  if (re2::StringPiece whole;
      quoted.Match(for_re2(written), 0, written.size(), RE2::ANCHOR_START, &whole, 1)) {
    return written.substr(1, whole.size() - 2);
  }
  return trim(written.substr(0, std::min(written.find(" #"), written.find("\t#"))));
}

std::optional<Setting> setting_in(std::string_view line) {
  static const RE2 assignment(
      R"re((?:(?:export|set|-|#+)\s*)?["']?(?://\S*:)?([\w.-]+)["']?\s*[=:]\s*(.*))re", RE2::Latin1);
  re2::StringPiece name;
  re2::StringPiece value;
  if (!RE2::FullMatch(for_re2(line), assignment, &name, &value)) {
    return std::nullopt;
  }
  return Setting{{name.data(), name.size()}, bare_value({value.data(), value.size()})};
}

/// Matches a word such as `orders` or `accessToken`, but not a random run of letters.
bool is_single_word(std::string_view value) {
  constexpr std::size_t max_size = 20;
  static const RE2 word("[A-Z]?[a-z]+(?:[A-Z][a-z]{2,})*(?:Id|ID)?|[A-Z]{1,12}", RE2::Latin1);
  return value.size() <= max_size && RE2::FullMatch(for_re2(value), word);
}

class SecretReader {
 public:
  explicit SecretReader(std::string_view content) : content_(content) {}

  std::vector<scan::KnownValue> read(const fs::path& path) {
    const std::string file_name = path.filename();
    const auto document = parse_json(content_);
    if (document && document->is_structured()) {
      read_json("", *document);
    } else {
      read_lines(path);
    }
    read_matches(R"(://[^\s:/@]*:([^\s/"']+)@)", scan::kind::password);
    // A password may hold a slash, but in `http://host:80/a@b` a port and a path stand in its place.
    read_matches(R"(://[^\s:/@]*:((?:/|\d*[^\d\s/:,@"'])[^\s:,@"']*)@)", scan::kind::password);
    read_matches(R"((?:postgres|sql|mongodb|redis|amqp)[\w+]*://[^\s:/@]*:([^\s:,?@"']+)@)",
                 scan::kind::password);
    read_matches(R"(\w:([^\s/"'][^\s"']*)@(?:tcp[46]?|unix)\()", scan::kind::password);
    read_matches(R"(jdbc:oracle:\w+:[^\s:/@]+/([^\s@]+)@)", scan::kind::password);
    read_matches(R"(://([\w+=-]{24,}):?@)", scan::kind::secret);
    read_matches(R"((?i)[?&;](?:password|pwd)=([^\s&;"']+))", scan::kind::password);
    read_matches(R"((?i)[?&;]\w*(?:token|secret|key|sig)=([^\s&;"']{12,}))", scan::kind::secret);
    read_matches(R"(://([^\s:/@]+):)", "");
    if (file_name.ends_with("netrc")) {
      read_matches(R"(\bpassword\s+(\S+))", scan::kind::password);
    } else if (file_name == ".pgpass") {
      read_matches(R"((?m)^(?:[^:\n#]*:){4}([^\r\n]+))", scan::kind::password);
    } else if (file_name == "settings.xml") {
      read_matches(R"(<(?:password|passphrase)>([^<$]+)<)", scan::kind::password);
    }
    read_redactor_matches();
    return known_values();
  }

 private:
  void read_json(std::string_view name, const json::value& value) {
    if (const auto* text = value.if_string()) {
      read_setting({name, *text});
    } else if (const auto* array = value.if_array()) {
      for (const json::value& item : *array) {
        read_json(name, item);
      }
    } else if (const auto* object = value.if_object()) {
      for (const auto& member : *object) {
        read_json(member.key(), member.value());
      }
    }
  }

  void read_lines(const fs::path& path) {
    static const RE2 one_value(R"([^\s=:]+=*)", RE2::Latin1);
    const std::string_view whole = trim(content_);
    const NameMeaning meaning = meaning_of(path.filename().native());
    const bool is_named_secret =
        meaning >= NameMeaning::perhaps_secret ||
        (meaning == NameMeaning::unknown && path.parent_path().native().ends_with("secrets"));
    if ((is_named_secret || is_token_shaped(whole)) && RE2::FullMatch(for_re2(whole), one_value)) {
      add(whole, scan::kind::secret);
      return;
    }
    for (const std::string_view line : split(content_, '\n')) {
      if (const auto setting = setting_in(trim(line))) {
        read_setting(*setting);
      }
    }
  }

  void read_setting(const Setting& setting) {
    if (setting.value.contains("://")) {
      read_url_path(setting.value);
    } else if (!is_secret_setting(setting.name, setting.value)) {
      ordinary_.emplace(setting.value);
    } else if (!setting.value.contains("-----BEGIN ")) {
      add(setting.value,
          meaning_of(setting.name) == NameMeaning::password ? scan::kind::password : scan::kind::secret);
      if (is_single_word(setting.value)) {
        words_.emplace(setting.value);
      }
    }
  }

  /// A webhook's address holds its key in the path. A UUID there is more often the id of a tenant.
  void read_url_path(std::string_view url) {
    static const RE2 uuid("[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}", RE2::Latin1);
    url.remove_prefix(url.find("://"));
    for (const std::string_view segment : split(url.substr(0, url.find_first_of("?# ")), '/')) {
      if (is_token_shaped(segment) && (url.contains("hook") || !RE2::FullMatch(for_re2(segment), uuid))) {
        add(segment, scan::kind::secret);
      }
    }
  }

  /// Without a kind, what the pattern captures is an ordinary value.
  void read_matches(const char* pattern, std::string_view kind) {
    const RE2 compiled(pattern, RE2::Latin1);
    re2::StringPiece rest(for_re2(content_));
    for (re2::StringPiece found; RE2::FindAndConsume(&rest, compiled, &found);) {
      const std::string_view value(found.data(), found.size());
      if (kind.empty()) {
        ordinary_.emplace(value);
      } else if (is_secret_setting("password", value)) {
        add_in_place(value, kind);
      }
    }
  }

  void read_redactor_matches() {
    static const RE2 key_line(R"((?:\\n)?([A-Za-z0-9+/=]+))", RE2::Latin1);
    const Secrets none;
    for (const scan::Match& match : Redactor(none).find(content_)) {
      re2::StringPiece rest(for_re2(content_.substr(match.start, match.size)));
      if (match.kind != scan::kind::private_key) {
        add_in_place({rest.data(), rest.size()}, match.kind);
        continue;
      }
      // A search may print single lines of a key without its BEGIN line, so each is a secret.
      for (std::string line; RE2::FindAndConsume(&rest, key_line, &line);) {
        if (line.size() >= min_key_line) {
          add(line, match.kind);
        }
      }
    }
  }

  void add(std::string_view value, std::string_view kind) {
    if (value.empty() || is_stock_value(value)) {
      return;
    }
    // A maker's name says more than a guess, and "password" more than "secret".
    std::string_view& known = found_[std::string(head_of(value, max_file_value_bytes))];
    if (known.empty() || known == scan::kind::secret || !scan::kind::is_guess(kind)) {
      known = kind;
    }
  }

  /// For a part of the content that the text before it marks as a secret.
  void add_in_place(std::string_view value, std::string_view kind) {
    announced_.insert(static_cast<std::size_t>(value.data() - content_.data()));
    add(value, kind);
  }

  /// A password that is also the user's or the database's name would otherwise hide that name everywhere.
  [[nodiscard]] bool needs_label(const std::string& value) const {
    const std::size_t min_size =
        std::ranges::all_of(value, scan::is_digit) ? min_digits_alone : min_length_alone;
    return value.size() < min_size ||
           (ordinary_.contains(value) && std::ranges::none_of(value, scan::is_digit));
  }

  [[nodiscard]] std::vector<scan::KnownValue> known_values() const {
    std::vector<scan::KnownValue> values;
    for (const auto& [value, kind] : found_) {
      const bool is_word = kind == scan::kind::secret && words_.contains(value);
      const auto labels = is_word || needs_label(value) ? labels_of(value) : std::vector<std::string_view>{};
      for (const std::string_view label : labels) {
        values.push_back({value, kind, std::string(label)});
      }
      if (labels.empty() && !needs_label(value)) {
        values.push_back({value, kind});
      }
    }
    return values;
  }

  [[nodiscard]] std::vector<std::string_view> labels_of(const std::string& value) const {
    std::vector<std::string_view> labels;
    for (auto at = content_.find(value); at != std::string_view::npos; at = content_.find(value, at + 1)) {
      if (const std::string_view label = label_before(at); !label.empty()) {
        labels.push_back(label);
      }
    }
    return labels;
  }

  /// What announces a secret at `at`, or nothing if the same text stands there for something else.
  [[nodiscard]] std::string_view label_before(std::size_t at) const {
    static const RE2 announcement(R"re((://[^\s:/@]*:|([\w.-]+)["']?\s*[=:\s]\s*["']?)$)re", RE2::Latin1);
    std::string_view before = tail_of(content_.substr(0, at), max_label);
    before.remove_prefix(before.rfind('\n') + 1);
    re2::StringPiece label;
    std::string name;
    const bool announces = RE2::PartialMatch(for_re2(before), announcement, &label, &name) &&
                           (name.empty() || meaning_of(name) >= NameMeaning::perhaps_secret);
    if (announces) {
      return {label.data(), label.size()};
    }
    return announced_.contains(at) ? before : "";
  }

  std::string_view content_;
  /// The kind of each secret.
  std::map<std::string, std::string_view> found_;
  std::set<std::string> ordinary_;
  /// Single words under a name that is no password's, as in `AUTH=google`. Source code is full of them.
  std::set<std::string> words_;
  /// Where the secrets start that were found by the text before them.
  std::set<std::size_t> announced_;
};

}  // namespace

std::vector<scan::KnownValue> secrets_in_file(const fs::path& path, std::string_view content) {
  return SecretReader(without_bom(content)).read(path);
}

}  // namespace engine::security
