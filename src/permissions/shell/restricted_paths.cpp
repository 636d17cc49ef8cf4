#include "permissions/shell/restricted_paths.hpp"

#include <algorithm>
#include <span>

#include <fnmatch.h>
#include <re2/re2.h>

#include "base/text.hpp"

namespace engine::permissions {
namespace {

/// Patterns are lower case and separated by spaces. One that starts with a slash is anchored at the root, and
/// one that ends with a slash covers all below it.
struct Restriction {
  std::string_view what;
  bool covers_reading = false;
  std::string_view patterns;
  std::string_view exceptions;
};

constexpr std::string_view templates =
    "*.example *.sample *.template *.tmpl *.tpl *.dist *.defaults *.schema *.example.* *.sample.* "
    "*.template.* *-example *-sample *-template *_example *_sample *.md *.d.ts example.env sample.env "
    "template.env";

constexpr Restriction restrictions[] = {
    {"a secrets file", true,
     ".env .env.* .env-* .env_* *.env .envrc .dev.vars .secrets/ secrets.json secrets.yml secrets.yaml "
     "secrets.toml *.tfstate .vault_pass* /run/secrets/ /var/run/secrets/",
     templates},
    {"a place for SSH or GPG keys", true, ".ssh/ .gnupg/ /etc/ssh/ssh_host_*key", ""},
    {"a private key", true,
     "id_rsa* id_dsa* id_ecdsa* id_ed25519* *.pem *.key *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx "
     "/etc/ssl/private/",
     "*.pub *cert.pem *certs.pem *certificate.pem *.crt.pem *chain.pem *bundle.pem ca.pem *-ca.pem *csr.pem "
     "pub*.pem *pub.pem *public.pem public.key /etc/ssl/certs/"},
    {"a store of credentials", true,
     ".aws/ .azure/ .kube/ .oci/ .config/gcloud/ .config/gh/ .config/rclone/ .docker/config.json .netrc "
     "_netrc .git-credentials .config/git/credentials .npmrc .pypirc .pgpass .my.cnf .s3cfg .boto .htpasswd "
     ".vault-token .cargo/credentials* .gem/credentials .terraform.d/credentials* .m2/settings.xml "
     ".password-store/ .local/share/keyrings/ credentials.json service-account*.json .mozilla/ "
     ".config/google-chrome/ .config/chromium/",
     ""},
    {"a history of typed commands", true, ".*_history", ""},
    {"a system file of passwords or privileges", true,
     "/etc/shadow* /etc/gshadow* /etc/sudoers /etc/sudoers.d/ /etc/security/opasswd", ""},
    {"the memory or environment of a process", true,
     "/proc/*/environ /proc/*/mem /proc/*/task/*/environ /proc/*/root/ /proc/kcore", ""},
    {"the control socket of a container runtime", true, "run/docker.sock run/containerd/ run/podman/", ""},
    {"a network connection", true, "/dev/tcp/ /dev/udp/", ""},
    {"a device", true, "/dev/*/",
     "/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/stdin /dev/stdout /dev/stderr /dev/tty "
     "/dev/fd/ /dev/shm/"},
    {"part of git's own data, hooks or configuration", false, ".git/ .gitconfig .config/git/",
     ".git/info/exclude .git/*.lock .git/commit_editmsg"},
    {"a file that is run at log-in or start-up", false,
     ".bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshrc .zshenv .zprofile .zlogin "
     ".zlogout .kshrc .cshrc .tcshrc .xinitrc .xprofile .pam_environment .config/fish/ .config/autostart/ "
     ".config/systemd/",
     ""},
    {"part of the system", false, "/etc/ /boot/ /sys/ /proc/sys/ /proc/sysrq-trigger /var/spool/cron/", ""},
};

using Names = std::span<const std::string_view>;
/// Whether a name in a path fits a name in a pattern. `leads` marks the first of a pattern that is not
/// anchored.
using NameTest = bool (*)(std::string_view wanted, std::string_view name, bool leads);

bool fits_literally(std::string_view wanted, std::string_view name, bool /*leads*/) {
  return wanted.contains('*') ? matches_pattern(wanted, name) : wanted == name;
}

/// `*`, `s*` and `*.json` could match a restricted name, but are not aimed at one.
bool is_generic_glob(std::string_view glob) {
  const auto is_spelled = [](char byte) { return byte != '*' && byte != '?'; };
  return !glob.starts_with('.') && std::ranges::count_if(glob.substr(0, glob.rfind('.')), is_spelled) < 3;
}

bool fits_as_glob(std::string_view wanted, std::string_view glob, bool leads) {
  if (fits_literally(wanted, glob, leads)) {
    return true;
  }
  if (glob.find_first_of("*?[") == std::string_view::npos || (leads && is_generic_glob(glob))) {
    return false;
  }
  if (wanted.ends_with('*')) {
    wanted.remove_suffix(1);
  }
  return fnmatch(std::string(glob).c_str(), std::string(wanted).c_str(), FNM_PERIOD) == 0;
}

std::vector<std::string_view> pieces_of(std::string_view text, char separator) {
  auto pieces = split(text, separator);
  std::erase(pieces, "");
  return pieces;
}

bool covers(std::string_view pattern, Names path, NameTest fits) {
  const auto wanted = pieces_of(pattern, '/');
  if (wanted.size() > path.size()) {
    return false;
  }
  const bool anchored = pattern.starts_with('/');
  const std::size_t spare = path.size() - wanted.size();
  for (std::size_t start = pattern.ends_with('/') ? 0 : spare; start <= (anchored ? 0 : spare); ++start) {
    std::size_t index = 0;
    while (index < wanted.size() && fits(wanted[index], path[start + index], index == 0 && !anchored)) {
      ++index;
    }
    if (index == wanted.size()) {
      return true;
    }
  }
  return false;
}

bool any_covers(std::string_view patterns, Names path, NameTest fits) {
  return std::ranges::any_of(pieces_of(patterns, ' '),
                             [&](std::string_view pattern) { return covers(pattern, path, fits); });
}

std::optional<std::string> find_restriction(const fs::path& path, PathAccess access, NameTest fits) {
  const std::string text = ascii_lower(path.lexically_normal().native());
  const auto names = pieces_of(text, '/');
  for (const Restriction& restriction : restrictions) {
    if ((restriction.covers_reading || access == PathAccess::write) &&
        any_covers(restriction.patterns, names, fits) &&
        !any_covers(restriction.exceptions, names, fits_literally)) {
      return std::string(restriction.what);
    }
  }
  return std::nullopt;
}

/// What Windows would open, with each short name turned into patterns for the long names that it can stand
/// for.
std::string as_windows_resolves(std::string_view path, std::string_view short_name_pattern) {
  static const RE2 unc_prefix(R"(^(?://[?.]/UNC/[^/]+/[^/]+|//[?.]|//[^/]+/[^/]+)?(?:/?[A-Za-z]:)?/)");
  static const RE2 stream(":[^/]*");
  static const RE2 trailing_dots(R"(([^/. ])[. ]+(/|$))");
  static const RE2 short_name(R"(([^/~]{2,6})~\d+(\.[^/]{1,3})?)");
  std::string plain(path);
  std::ranges::replace(plain, '\\', '/');
  RE2::Replace(&plain, unc_prefix, "/");
  RE2::GlobalReplace(&plain, stream, "");
  RE2::GlobalReplace(&plain, trailing_dots, R"(\1\2)");
  RE2::GlobalReplace(&plain, short_name, std::string(short_name_pattern));
  return plain;
}

}  // namespace

std::optional<std::string> why_restricted(const fs::path& path, PathAccess access) {
  return find_restriction(path, access, fits_literally);
}

std::optional<std::string> why_pattern_restricted(const fs::path& pattern, PathAccess access) {
  return find_restriction(pattern, access, fits_as_glob);
}

bool is_run_by_host(const fs::path& path) {
  const std::string text = ascii_lower(path.native());
  return !why_restricted(path, PathAccess::read) ||
         any_covers(".git/ .envrc .npmrc .ssh/ .gnupg/ .kube/ .aws/", pieces_of(text, '/'), fits_literally);
}

bool is_disguised_restricted_path(std::string_view path, PathAccess access) {
  const auto rooted = [](std::string_view text) {
    return fs::path(text.starts_with('/') ? "" : "/_") / text;
  };
  if (why_restricted(rooted(path), access)) {
    return false;
  }
  // A short name drops the leading dot of the long one.
  return std::ranges::any_of(std::array{R"(\1*\2)", R"(.\1*\2)"}, [&](std::string_view short_name_pattern) {
    const std::string plain = as_windows_resolves(path, short_name_pattern);
    return plain != path && why_pattern_restricted(rooted(plain), access);
  });
}

std::vector<std::string> restricted_read_globs() {
  std::vector<std::string> globs;
  for (const Restriction& restriction : restrictions) {
    for (std::string_view pattern : pieces_of(restriction.patterns, ' ')) {
      if (restriction.covers_reading && !pattern.starts_with('/')) {
        globs.push_back("**/" + std::string(pattern.substr(0, pattern.find_last_not_of('/') + 1)));
      }
    }
  }
  return globs;
}

}  // namespace engine::permissions
