#include "sandbox/network/trust.hpp"

namespace engine::sandbox {
namespace {

constexpr const char* system_bundle = "/etc/ssl/certs/ca-certificates.crt";

/// A PEM file may hold a key too, which must stay out of the sandbox.
std::string certificates_in(const fs::path& file) {
  constexpr std::string_view opening = "-----BEGIN CERTIFICATE-----";
  constexpr std::string_view closing = "-----END CERTIFICATE-----";
  const std::string text = read_whole_file(file).value_or("");
  std::string certificates;
  for (std::size_t start = text.find(opening); start != std::string::npos;
       start = text.find(opening, start + 1)) {
    if (const std::size_t end = text.find(closing, start); end != std::string::npos) {
      certificates.append(text, start, end + closing.size() - start).append("\n");
    }
  }
  return certificates;
}

}  // namespace

Result<> Trust::extend_to(Launch& launch) {
  const fs::path bundle = folder_ / "certificates.pem";
  const fs::path wget_settings = folder_ / "wgetrc";
  if (!authority_) {
    net::CertificateAuthority authority;
    const std::string extra = extra_bundle_ == system_bundle ? "" : certificates_in(extra_bundle_);
    std::error_code shows_in_the_write;
    fs::create_directories(folder_, shows_in_the_write);
    TRY(write_private_file(bundle, authority.certificate() + extra + certificates_in(system_bundle)));
    TRY(write_private_file(wget_settings, "ca_certificate = " + bundle.string() + "\n"));
    // A command may run as another user.
    fs::permissions(folder_, fs::perms::others_read | fs::perms::others_exec, fs::perm_options::add,
                    shows_in_the_write);
    for (const fs::path& file : {bundle, wget_settings}) {
      fs::permissions(file, fs::perms::others_read, fs::perm_options::add, shows_in_the_write);
    }
    authority_ = std::move(authority);
  }
  launch.read_paths.push_back(folder_);
  for (const char* variable : {"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE",
                               "PIP_CERT", "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO"}) {
    launch.environment[variable] = bundle;
  }
  launch.environment["WGETRC"] = wget_settings;
  return {};
}

}  // namespace engine::sandbox
