#include "sandbox/system_paths.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace engine::sandbox {
namespace {

constexpr std::array programs{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"};

constexpr std::array common_settings{"/etc/alternatives", "/etc/group",     "/etc/hosts",
                                     "/etc/ld.so.cache",  "/etc/localtime", "/etc/nsswitch.conf",
                                     "/etc/os-release",   "/etc/passwd"};

/// What the libraries for drawing and for the network read. They go with the toolchains.
constexpr std::array library_settings{"/etc/fonts", "/etc/mime.types", "/etc/protocols", "/etc/services",
                                      "/etc/ssl/openssl.cnf"};

/// Debian moves a package's settings to /etc, and links them back into /usr. These are the names there of the
/// toolchains that do not work without theirs. The settings of package managers, such as `npmrc` and
/// `pip.conf`, are left out, since they often hold a token.
constexpr std::array toolchain_settings{"java-*", "maven",   "gradle",     "groovy",          "R",
                                        "php",    "mono",    "texmf",      "ocamlfind.conf*", "ImageMagick-*",
                                        "groff",  "octave*", "libreoffice"};

/// What toolchains make as they are installed.
constexpr std::array toolchain_data{"/var/lib/gems", "/var/lib/ghc", "/var/lib/texmf",
                                    "/var/lib/libreoffice"};

bool is_toolchain_setting(const std::string& name, SandboxMode mode) {
  // Python fails only if it can see its folder but not read it, as happens with Landlock alone.
  return (name.starts_with("python3.") && mode == SandboxMode::landlock) ||
         std::ranges::any_of(toolchain_settings,
                             [&](const char* pattern) { return matches_pattern(pattern, name); });
}

void find_secrets(const fs::directory_entry& entry, std::vector<fs::path>& secret) {
  std::error_code unreadable;
  const fs::file_status status = entry.symlink_status(unreadable);
  if ((status.permissions() & fs::perms::others_read) == fs::perms::none) {
    secret.push_back(entry.path());
  } else if (fs::is_directory(status)) {
    for (const fs::directory_entry& inner : fs::directory_iterator(entry.path(), unreadable)) {
      find_secrets(inner, secret);
    }
  }
}

}  // namespace

SystemPaths find_system_paths(SandboxMode mode) {
  SystemPaths paths;
  paths.readable.assign(programs.begin(), programs.end());
  paths.readable.insert(paths.readable.end(), common_settings.begin(), common_settings.end());
  paths.of_toolchains.assign(library_settings.begin(), library_settings.end());
  std::error_code absent;
  std::ranges::copy_if(toolchain_data, std::back_inserter(paths.of_toolchains),
                       [&](const char* path) { return fs::exists(path, absent); });
  for (const fs::directory_entry& entry : fs::directory_iterator("/etc", absent)) {
    if (is_toolchain_setting(entry.path().filename(), mode)) {
      paths.of_toolchains.push_back(entry.path());
      find_secrets(entry, paths.secret);
    }
  }
  return paths;
}

}  // namespace engine::sandbox
