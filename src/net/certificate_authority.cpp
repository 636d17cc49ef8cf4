#include "net/certificate_authority.hpp"

#include <stdexcept>

#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "base/bytes.hpp"
#include "net/address_policy.hpp"

namespace engine::net {
namespace {

constexpr long seconds_in_day = 24L * 60 * 60;
constexpr long authority_days = 3650;
constexpr long server_days = 30;

using Key = std::shared_ptr<EVP_PKEY>;
using Certificate = std::shared_ptr<X509>;

void require(bool has_worked) {
  if (!has_worked) {
    throw std::runtime_error("OpenSSL could not make a certificate");
  }
}

Key new_key() {
  Key key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  require(key != nullptr);
  return key;
}

Certificate new_certificate(const std::string& name, const Key& key, long days) {
  Certificate made(X509_new(), X509_free);
  const auto serial = std::stoull(to_hex(random_bytes(7)), nullptr, 16);
  const auto* name_bytes = reinterpret_cast<const unsigned char*>(name.c_str());
  require(made != nullptr && X509_set_version(made.get(), X509_VERSION_3) == 1);
  require(ASN1_INTEGER_set_uint64(X509_get_serialNumber(made.get()), serial + 1) == 1);
  require(X509_gmtime_adj(X509_getm_notBefore(made.get()), -seconds_in_day) != nullptr);
  require(X509_gmtime_adj(X509_getm_notAfter(made.get()), days * seconds_in_day) != nullptr);
  require(X509_NAME_add_entry_by_txt(X509_get_subject_name(made.get()), "CN", MBSTRING_ASC, name_bytes, -1,
                                     -1, 0) == 1);
  require(X509_set_pubkey(made.get(), key.get()) == 1);
  return made;
}

/// Strict verifiers, such as Python's from 3.13, want both key identifiers.
void sign(X509* certificate, X509* issuer, const Key& issuer_key,
          std::vector<std::pair<int, std::string>> extensions) {
  extensions.emplace_back(NID_subject_key_identifier, "hash");
  extensions.emplace_back(NID_authority_key_identifier, "keyid");
  require(X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) == 1);
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, certificate, nullptr, nullptr, 0);
  for (const auto& [kind, value] : extensions) {
    const std::shared_ptr<X509_EXTENSION> extension(
        X509V3_EXT_conf_nid(nullptr, &context, kind, value.c_str()), X509_EXTENSION_free);
    require(extension != nullptr && X509_add_ext(certificate, extension.get(), -1) == 1);
  }
  require(X509_sign(certificate, issuer_key.get(), EVP_sha256()) > 0);
}

}  // namespace

CertificateAuthority::CertificateAuthority()
    : key_(new_key()),
      certificate_(new_certificate("Engine proxy " + to_hex(random_bytes(4)), key_, authority_days)) {
  sign(certificate_.get(), certificate_.get(), key_,
       {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"}, {NID_key_usage, "critical,keyCertSign"}});
}

std::string CertificateAuthority::certificate() const {
  const std::shared_ptr<BIO> text(BIO_new(BIO_s_mem()), BIO_free);
  require(text != nullptr && PEM_write_bio_X509(text.get(), certificate_.get()) == 1);
  std::string pem(BIO_ctrl_pending(text.get()), '\0');
  BIO_read(text.get(), pem.data(), static_cast<int>(pem.size()));
  return pem;
}

TlsIdentity CertificateAuthority::issue(std::string_view host) const {
  const auto address = IpAddress::parse(host);
  // A comma would begin another name.
  require(!host.contains(','));
  const Key key = new_key();
  const Certificate server = new_certificate("A host behind the Engine's proxy", key, server_days);
  sign(server.get(), certificate_.get(), key_,
       {{NID_subject_alt_name, address ? "IP:" + address->to_string() : "DNS:" + std::string(host)},
        {NID_basic_constraints, "critical,CA:FALSE"},
        {NID_key_usage, "critical,digitalSignature"},
        {NID_ext_key_usage, "serverAuth"}});
  TlsIdentity identity(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  require(identity != nullptr && SSL_CTX_use_certificate(identity.get(), server.get()) == 1 &&
          SSL_CTX_use_PrivateKey(identity.get(), key.get()) == 1);
  SSL_CTX_set_num_tickets(identity.get(), 0);
  return identity;
}

}  // namespace engine::net
