#include "sandbox/network/secret_swap.hpp"

#include <algorithm>
#include <set>

#include <boost/algorithm/string/replace.hpp>

#include "base/bytes.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace engine::sandbox {
namespace {

constexpr std::uint16_t https_port = 443;

void add_spellings(std::set<std::string>& spellings, std::string_view value) {
  const std::string quoted = dump(json::value(value));
  const std::string in_json = quoted.substr(1, quoted.size() - 2);
  const std::string in_url = net::percent_encoded(value);
  spellings.insert({std::string(value), to_hex(value), in_json, boost::replace_all_copy(in_json, "/", "\\/"),
                    in_url, boost::replace_all_copy(in_url, "%2F", "/"),
                    boost::replace_all_copy(in_url, "%20", "+")});
  // What base64 makes of the value depends on its offset, modulo three, in the text that is encoded.
  for (std::size_t skipped = 0; skipped < 3; ++skipped) {
    const std::string_view whole_groups = value.substr(skipped, (value.size() - skipped) / 3 * 3);
    spellings.insert({to_base64(whole_groups), to_base64url(whole_groups)});
  }
}

/// The length of the longest end of `text` with which `spelling` starts.
std::size_t overhang_of(std::string_view text, std::string_view spelling) {
  std::string_view end = text.substr(text.size() - std::min(text.size(), spelling.size() - 1));
  while (!spelling.starts_with(end)) {
    end.remove_prefix(1);
  }
  return end.size();
}

}  // namespace

bool BoundSecret::may_go_to(const net::Url& url) const {
  if (url.scheme == "https" || net::is_loopback_host(url.host)) {
    return hosts.contains(url.host, url.port);
  }
  return url.port != https_port && hosts.names_port(url.host, url.port);
}

const BoundSecret* find_secret(const BoundSecrets& secrets, std::string_view name) {
  const auto found = std::ranges::find(secrets, name, &BoundSecret::name);
  return found == secrets.end() ? nullptr : &*found;
}

SecretSwap::SecretSwap(const BoundSecrets& secrets, const net::Url& url) {
  std::set<std::string> spellings;
  for (const BoundSecret& secret : secrets) {
    // The host may repeat what an earlier request sent it, also where this one may carry nothing.
    if (secret.hosts.contains(url.host, url.port)) {
      add_spellings(spellings, secret.value);
    }
    if (secret.may_go_to(url)) {
      usable_.push_back(secret);
    }
  }
  spellings_.assign(spellings.begin(), spellings.end());
  std::ranges::sort(spellings_, std::greater(), &std::string::size);
}

std::string SecretSwap::fill(std::string header_value) const {
  constexpr std::string_view basic = "Basic ";
  if (equals_ignoring_case(std::string_view(header_value).substr(0, basic.size()), basic)) {
    const std::string credentials = from_base64(trim(header_value.substr(basic.size()))).value_or("");
    if (const std::string filled = fill_plain(credentials); filled != credentials) {
      return std::string(basic) + to_base64(filled);
    }
  }
  return fill_plain(std::move(header_value));
}

std::string SecretSwap::fill_plain(std::string text) const {
  for (const BoundSecret& secret : usable_) {
    boost::replace_all(text, secret.placeholder, secret.value);
  }
  return text;
}

std::string SecretSwap::mask(std::string text) const {
  for (const std::string& spelling : spellings_) {
    for (std::size_t at = text.find(spelling); at != std::string::npos; at = text.find(spelling, at + 1)) {
      text.replace(at, spelling.size(), spelling.size(), '*');
    }
  }
  return text;
}

std::string SecretSwap::mask_piece(std::string_view piece) {
  std::string text = mask(std::exchange(held_, {}).append(piece));
  std::size_t overhang = 0;
  for (const std::string& spelling : spellings_) {
    overhang = piece.empty() ? 0 : std::max(overhang, overhang_of(text, spelling));
  }
  held_ = text.substr(text.size() - overhang);
  text.resize(text.size() - overhang);
  return text;
}

}  // namespace engine::sandbox
