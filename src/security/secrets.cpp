#include "security/secrets.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "security/scan/folded_text.hpp"
#include "security/scan/formats.hpp"
#include "security/scan/json_strings.hpp"
#include "security/scan/known_values.hpp"
#include "security/scan/masks.hpp"
#include "security/unicode.hpp"

namespace engine::security {
namespace {

constexpr auto not_found = std::string_view::npos;

/// Unlike std::string_view::find, this is linear on any text.
std::size_t position_of(std::string_view needle, std::string_view text, std::size_t from = 0) {
  const void* found = memmem(text.data() + from, text.size() - from, needle.data(), needle.size());
  return found == nullptr ? not_found
                          : static_cast<std::size_t>(static_cast<const char*>(found) - text.data());
}

std::string mask_in(std::string_view text, const scan::KnownValues& credentials) {
  if (text.size() < Secrets::min_length) {
    return std::string(text);
  }
  scan::FoldedText folded;
  folded.append(text);
  std::vector<std::pair<std::size_t, std::size_t>> spans;
  for (const scan::KnownValue& credential : credentials.all()) {
    const std::string& value = credential.text;
    for (auto at = position_of(value, folded.text()); at != not_found;
         at = position_of(value, folded.text(), at + value.size())) {
      spans.emplace_back(folded.original_start(at), folded.original_end(at + value.size()));
    }
  }
  std::ranges::sort(spans);
  std::string out;
  std::size_t settled = 0;
  for (const auto& [start, end] : spans) {
    if (start >= settled) {
      out += text.substr(settled, start - settled);
      scan::append_mask(out, scan::kind::credential);
    }
    settled = std::max(settled, end);
  }
  out += text.substr(settled);
  return out;
}

std::string percent_decoded(std::string_view text) {
  std::string out;
  for (std::size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<unsigned char>(text[at]);
    if (byte == '%' && at + 2 < text.size()) {
      const char* digits = &text[at + 1];
      unsigned char decoded = 0;
      if (std::from_chars(digits, digits + 2, decoded, 16).ptr == digits + 2) {
        byte = decoded;
        at += 2;
      }
    }
    out += static_cast<char>(byte);
  }
  return out;
}

/// Removes what varies between encoders: line breaks, spacing, letter case and the base64 alphabet.
std::string bare_encoding(std::string_view text) {
  std::string bare = ascii_lower(text);
  std::erase_if(bare, [](char c) { return !scan::is_printable(c); });
  std::ranges::replace(bare, '-', '+');
  std::ranges::replace(bare, '_', '/');
  return bare;
}

/// What any hex or base64 text that includes `value` contains. Base64 differs with the offset modulo three.
std::vector<std::string> encodings_of(std::string_view value) {
  std::vector<std::string> encodings{to_hex(value)};
  for (std::size_t skipped = 0; skipped < 3; ++skipped) {
    encodings.push_back(bare_encoding(to_base64(value.substr(skipped, (value.size() - skipped) / 3 * 3))));
  }
  return encodings;
}

/// Looks for credentials in any number of texts, with their encodings worked out once.
class CredentialSearch {
 public:
  explicit CredentialSearch(std::shared_ptr<const scan::KnownValues> held) : held_(std::move(held)) {}

  bool finds_in_text(std::string_view text) {
    if (text.size() < Secrets::min_length) {
      return false;
    }
    const std::string plain = scan::fold(strip_invisible(text));
    const std::string decoded = percent_decoded(plain);
    const std::string bare = bare_encoding(decoded);
    const auto is_written = [&](const scan::KnownValue& credential) {
      return position_of(credential.text, plain) != not_found ||
             position_of(credential.text, decoded) != not_found;
    };
    const auto is_encoded = [&](const std::string& encoded) {
      return position_of(encoded, bare) != not_found;
    };
    return std::ranges::any_of(held_->all(), is_written) || std::ranges::any_of(encodings(), is_encoded);
  }

  bool finds_in(const json::value& value) {
    if (const auto* array = value.if_array()) {
      return std::ranges::any_of(*array, [&](const json::value& item) { return finds_in(item); });
    }
    if (const auto* object = value.if_object()) {
      return std::ranges::any_of(*object, [&](const auto& member) {
        return finds_in_text(member.key()) || finds_in(member.value());
      });
    }
    return value.is_string() && finds_in_text(value.get_string());
  }

 private:
  const std::vector<std::string>& encodings() {
    if (encodings_.empty()) {
      for (const scan::KnownValue& credential : held_->all()) {
        std::ranges::move(encodings_of(credential.text), std::back_inserter(encodings_));
      }
    }
    return encodings_;
  }

  std::shared_ptr<const scan::KnownValues> held_;
  std::vector<std::string> encodings_;
};

}  // namespace

Secrets::Secrets() : credentials_(std::make_shared<scan::KnownValues>()), file_secrets_(credentials_) {}

void Secrets::add(std::string_view value) {
  std::string folded(trim(scan::fold(value)));
  if (folded.size() < min_length) {
    return;
  }
  const std::scoped_lock lock(mutex_);
  std::vector<scan::KnownValue> values = credentials_->all();
  values.push_back({std::move(folded), scan::kind::credential});
  credentials_ = std::make_shared<scan::KnownValues>(std::move(values));
}

void Secrets::remove(std::string_view value) {
  const std::string folded(trim(scan::fold(value)));
  const std::scoped_lock lock(mutex_);
  std::vector<scan::KnownValue> values = credentials_->all();
  std::erase_if(values, [&](const scan::KnownValue& known) { return known.text == folded; });
  credentials_ = std::make_shared<scan::KnownValues>(std::move(values));
}

std::shared_ptr<const scan::KnownValues> Secrets::credentials() const {
  const std::scoped_lock lock(mutex_);
  return credentials_;
}

void Secrets::set_file_secrets(std::shared_ptr<const scan::KnownValues> values) {
  const std::scoped_lock lock(mutex_);
  file_secrets_ = std::move(values);
}

std::shared_ptr<const scan::KnownValues> Secrets::file_secrets() const {
  const std::scoped_lock lock(mutex_);
  return file_secrets_;
}

std::string Secrets::mask(std::string_view text) const {
  return mask_in(text, *credentials());
}

void Secrets::mask(json::value& value) const {
  const auto held = credentials();
  scan::rewrite_strings(value, [&](std::string_view text, std::string_view) { return mask_in(text, *held); });
}

bool Secrets::found_in(std::string_view text) const {
  return CredentialSearch(credentials()).finds_in_text(text);
}

bool Secrets::found_in(const json::value& value) const {
  return CredentialSearch(credentials()).finds_in(value);
}

void Secrets::mask_disguised(json::value& value) const {
  CredentialSearch search(credentials());
  scan::rewrite_strings(value, [&](std::string_view text, std::string_view) {
    std::string masked = mask(text);
    if (search.finds_in_text(masked)) {
      masked.clear();
      scan::append_mask(masked, scan::kind::credential);
    }
    return masked;
  });
}

bool contains_mask(std::string_view text) {
  constexpr std::size_t max_kind = 32;
  for (auto at = text.find(scan::mask_opening); at != not_found; at = text.find(scan::mask_opening, at + 1)) {
    const std::string_view rest = text.substr(at + scan::mask_opening.size(), max_kind);
    const std::string_view kind = rest.substr(0, rest.find(']'));
    if (kind != rest && (std::ranges::count(scan::kind::all, kind) > 0 || scan::is_makers_kind(kind))) {
      return true;
    }
  }
  return false;
}

}  // namespace engine::security
