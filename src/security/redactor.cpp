#include "security/redactor.hpp"

#include "base/text.hpp"
#include "security/result_secrets.hpp"
#include "security/scan/json_strings.hpp"
#include "security/scan/masks.hpp"
#include "security/scan/scanner.hpp"

namespace engine::security {
namespace {

/// Redacts `text` as if it followed `context`.
using Pass = std::string (*)(std::string_view context, std::string_view text, const scan::Rules& rules);

std::string whole_pass(std::string_view context, std::string_view text, const scan::Rules& rules) {
  std::string out;
  scan::Scanner(context).scan(text, true, rules, out);
  return out;
}

bool is_private_key_line(std::string_view word) {
  constexpr std::size_t min_size = 40;
  return word.size() >= min_size && std::ranges::all_of(word, scan::is_base64);
}

std::string word_pass(std::string_view context, std::string_view text, const scan::Rules& rules) {
  const std::string whole = std::string(context).append(text);
  const std::size_t private_key = whole.find("PRIVATE KEY-----");
  std::string out;
  for (std::size_t at = context.size(); at < whole.size();) {
    const std::size_t end = std::min(whole.find_first_of(" \t\r\n;&|$()<>`'\"\\", at), whole.size());
    const auto word = std::string_view(whole).substr(at, end - at);
    if (at > private_key && is_private_key_line(word)) {
      scan::append_mask(out, scan::kind::private_key);
    } else if (!word.empty()) {
      out += whole_pass(tail_of({whole.data(), at}, scan::Probe::max_behind), word, rules);
    }
    out.append(whole, end, 1);
    at = end + 1;
  }
  return out;
}

void redact_strings(json::value& value, Pass pass, const scan::Rules& rules) {
  scan::rewrite_strings(value, [&](std::string_view text, std::string_view name) {
    std::string assignment(tail_of(name, scan::Probe::max_behind));
    assignment += ":\"";
    return pass(assignment, text, rules);
  });
}

}  // namespace

Redactor Redactor::for_memory() const {
  Redactor changed = *this;
  changed.use_ = Use::memory;
  return changed;
}

Redactor Redactor::for_prose() const {
  Redactor changed = *this;
  changed.use_ = Use::prose;
  return changed;
}

Redactor Redactor::after(const ResultSecrets& results) const {
  Redactor changed = *this;
  changed.results_ = &results;
  return changed;
}

scan::Rules Redactor::rules() const {
  scan::Rules rules{.values = {secrets_->credentials(), secrets_->file_secrets()}, .makers_formats = true};
  if (use_ == Use::view) {
    rules.accepts_guess = [](std::string_view, std::string_view) { return true; };
  } else if (use_ == Use::memory) {
    rules.accepts_guess = [](std::string_view kind, std::string_view) {
      return kind == scan::kind::password;
    };
  } else if (results_ != nullptr) {
    rules.values.push_back(results_->distinctive());
    rules.accepts_guess = [results = results_](std::string_view, std::string_view value) {
      return results->holds(value);
    };
  }
  return rules;
}

std::vector<scan::Match> Redactor::find(std::string_view text) const {
  scan::Scanner scanner;
  std::string redacted;
  scanner.scan(text, true, rules(), redacted);
  return scanner.matches();
}

std::string Redactor::redact(std::string_view text) const {
  return whole_pass("", text, rules());
}

void Redactor::redact(json::value& value) const {
  redact_strings(value, whole_pass, rules());
}

std::string Redactor::redact_words(std::string_view text) const {
  return word_pass("", secrets_->mask(text), rules());
}

void Redactor::redact_words(json::value& value) const {
  secrets_->mask(value);
  redact_strings(value, word_pass, rules());
}

std::string mask_values(std::string_view text, std::shared_ptr<const scan::KnownValues> values) {
  return whole_pass("", text, {.values = {std::move(values)}});
}

}  // namespace engine::security
