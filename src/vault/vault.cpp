#include "vault/vault.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/bytes.hpp"
#include "base/regex.hpp"
#include "base/text.hpp"
#include "brain/transaction.hpp"

namespace engine::vault {
namespace {

constexpr std::size_t max_secrets = 200;
constexpr std::size_t max_hosts = 50;
constexpr std::size_t max_value_bytes = 8192;

/// It depends on the name alone, so that one which a command has saved, as in a git remote, goes on working.
std::string placeholder_for(std::string_view name) {
  return "ENGINE-PLACEHOLDER-" + to_hex(sha256(name).substr(0, 8));
}

Result<> check_value(std::string_view value) {
  if (value.size() < security::Secrets::min_length || value.size() > max_value_bytes) {
    return invalid_field("value",
                         fmt::format("must have from {} to {} bytes; a shorter one could not be told from "
                                     "ordinary text, and so could not be masked",
                                     security::Secrets::min_length, max_value_bytes));
  }
  if (std::ranges::any_of(value, [](unsigned char byte) { return std::iscntrl(byte) != 0; })) {
    return invalid_field("value",
                         "must be one line without control characters, since it is sent in a header");
  }
  return {};
}

std::vector<std::string> hosts_from(std::string_view stored) {
  return json::value_to<std::vector<std::string>>(parse_stored_json(stored));
}

}  // namespace

Result<> check_binding(std::string_view name, const std::vector<std::string>& hosts) {
  static const RE2 variable("[A-Za-z_][A-Za-z0-9_]{0,63}");
  static const RE2 taken(
      "PATH|HOME|USER|SHELL|TERM|LANG|TZ|TMPDIR|PWD|IFS|PAGER|(LD|LC|BASH|SSL_CERT|GIT_CONFIG)_.*|.*_(PROXY|"
      "proxy)|"
      ".*_(CA_BUNDLE|CAINFO|CA_CERTS)|PIP_CERT|WGETRC|GIT_EDITOR|GIT_TERMINAL_PROMPT|CLAUDE_(PROJECT_DIR|"
      "PLUGIN_"
      "ROOT)");
  if (!RE2::FullMatch(for_re2(name), variable)) {
    return invalid_field("name", "must be up to 64 letters, digits and `_`, and not start with a digit");
  }
  if (RE2::FullMatch(for_re2(name), taken)) {
    return invalid_field("name", "is that of a variable which commands need for themselves");
  }
  if (hosts.empty() || hosts.size() > max_hosts) {
    return invalid_field("hosts", fmt::format("must list from 1 to {} hosts", max_hosts));
  }
  for (const std::string& host : hosts) {
    static const RE2 too_wide(R"(\s*(\*(\.[^.]*\.?)?(:\d+)?)?\s*|.*,.*)");
    if (const auto parsed = net::HostList::parse(host); !parsed) {
      return invalid_field("hosts", "is not usable: " + parsed.error().message);
    }
    if (RE2::FullMatch(host, too_wide) && !host.starts_with("*.localhost")) {
      return invalid_field("hosts", "must each be one host, or the names below one, such as *.example.com");
    }
  }
  return {};
}

Vault::Vault(brain::Database& database, security::Fernet fernet, security::Secrets& masked,
             const Clock& clock)
    : database_(database), fernet_(std::move(fernet)), masked_(masked), clock_(clock) {
  for (brain::Rows rows = database_.query("SELECT name, sealed, hosts FROM secrets"); rows.next();) {
    if (auto value = fernet_.decrypt(rows.view(1))) {
      bind(rows.text(0), std::move(*value), hosts_from(rows.view(2)));
    }
  }
  // Encrypting them again with the newest key lets the operator drop an old one after one start.
  if (fernet_.has_older_keys()) {
    for (const sandbox::BoundSecret& secret : bound_) {
      database_.execute("UPDATE secrets SET sealed = ? WHERE name = ?",
                        {fernet_.encrypt(secret.value, clock_.now()), secret.name});
    }
  }
}

Result<SecretInfo> Vault::put(const std::string& name, std::string_view value,
                              const std::vector<std::string>& hosts) {
  value = trim(value);
  TRY(check_binding(name, hosts));
  TRY(check_value(value));
  const auto others = database_.query_integer("SELECT count(*) FROM secrets WHERE name != ?", {name});
  if (std::cmp_greater_equal(others.value(), max_secrets)) {
    return fail(ErrorCode::too_large,
                fmt::format("The brain keeps at most {} secrets: delete one first", max_secrets));
  }
  const Time now = clock_.now();
  brain::Transaction transaction(database_, brain::Durability::synced);
  database_.execute("INSERT OR REPLACE INTO secrets VALUES (?, ?, ?, ?)",
                    {name, dump(json::value_from(hosts)), fernet_.encrypt(value, now), now});
  transaction.commit();
  bind(name, std::string(value), hosts);
  return SecretInfo{name, hosts, now};
}

Result<> Vault::remove(const std::string& name) {
  brain::Transaction transaction(database_, brain::Durability::synced);
  if (database_.execute("DELETE FROM secrets WHERE name = ?", {name}) == 0) {
    return fail(ErrorCode::not_found, "There is no such secret");
  }
  transaction.commit();
  std::erase_if(bound_, [&](const sandbox::BoundSecret& secret) { return secret.name == name; });
  return {};
}

std::vector<SecretInfo> Vault::list() const {
  std::vector<SecretInfo> secrets;
  for (brain::Rows rows = database_.query("SELECT name, hosts, updated_at FROM secrets ORDER BY name");
       rows.next();) {
    secrets.push_back({rows.text(0), hosts_from(rows.view(1)), rows.time(2),
                       sandbox::find_secret(bound_, rows.view(0)) == nullptr});
  }
  return secrets;
}

void Vault::bind(const std::string& name, std::string value, const std::vector<std::string>& hosts) {
  masked_.add(value);
  std::erase_if(bound_, [&](const sandbox::BoundSecret& secret) { return secret.name == name; });
  bound_.push_back({name, placeholder_for(name), std::move(value), hosts,
                    net::HostList::parse(fmt::to_string(fmt::join(hosts, ","))).value()});
  std::ranges::sort(bound_, {}, &sandbox::BoundSecret::name);
}

Result<net::HttpHeaders> fill_headers(const json::object& headers, const sandbox::BoundSecrets& secrets,
                                      const net::Url& url,
                                      const std::map<std::string, std::string>& variables) {
  static const RE2 reference(R"((?s)(.*?)\$\{(\w+)\})");
  net::HttpHeaders filled;
  for (const auto& header : headers) {
    std::string& value = filled.emplace_back(std::string(header.key())).value;
    re2::StringPiece rest = for_re2(header.value().as_string());
    std::string before;
    std::string name;
    while (RE2::Consume(&rest, reference, &before, &name)) {
      const sandbox::BoundSecret* secret = sandbox::find_secret(secrets, name);
      if (secret == nullptr && !variables.contains(name)) {
        return fail(ErrorCode::not_found, fmt::format("no secret named {} is stored", name));
      }
      if (secret != nullptr && !secret->may_go_to(url)) {
        return fail(ErrorCode::permission_denied,
                    fmt::format("the secret {} may not go to {}", name, url.origin()));
      }
      value += before + (secret != nullptr ? secret->value : variables.at(name));
    }
    value.append(rest.data(), rest.size());
  }
  return filled;
}

}  // namespace engine::vault
