#include "security/fernet.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <stdexcept>

#include <boost/endian/conversion.hpp>
#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>

#include "base/bytes.hpp"
#include "base/text.hpp"

namespace engine::security {
namespace {

constexpr char token_version = '\x80';
constexpr std::size_t half_key_size = 16;
constexpr std::size_t block_size = 16;
constexpr std::size_t time_size = 8;
constexpr std::size_t iv_offset = 1 + time_size;
constexpr std::size_t header_size = iv_offset + block_size;
constexpr std::size_t mac_size = 32;

enum class Direction { decrypt = 0, encrypt = 1 };

const unsigned char* raw(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

/// AES-128-CBC with PKCS#7 padding. Returns nothing if the padding is wrong.
std::optional<std::string> run_cipher(Direction direction, std::string_view key, std::string_view iv,
                                      std::string_view input) {
  const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> cipher(EVP_CIPHER_CTX_new(),
                                                                               &EVP_CIPHER_CTX_free);
  std::string output(input.size() + block_size, '\0');
  auto* buffer = reinterpret_cast<unsigned char*>(output.data());
  int body = 0;
  int tail = 0;
  if (EVP_CipherInit(cipher.get(), EVP_aes_128_cbc(), raw(key), raw(iv), static_cast<int>(direction)) != 1 ||
      EVP_CipherUpdate(cipher.get(), buffer, &body, raw(input), static_cast<int>(input.size())) != 1 ||
      EVP_CipherFinal_ex(cipher.get(), buffer + body, &tail) != 1) {
    return std::nullopt;
  }
  output.resize(static_cast<std::size_t>(body) + static_cast<std::size_t>(tail));
  return output;
}

std::string big_endian_seconds(Time time) {
  std::array<unsigned char, time_size> bytes{};
  boost::endian::store_big_s64(bytes.data(),
                               std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count());
  return {bytes.begin(), bytes.end()};
}

bool has_token_shape(std::string_view bytes) {
  return bytes.size() >= header_size + block_size + mac_size && bytes.front() == token_version &&
         (bytes.size() - header_size - mac_size) % block_size == 0;
}

}  // namespace

std::string Fernet::generate_key() {
  return to_base64url(random_bytes(2 * half_key_size));
}

Result<Fernet> Fernet::from_keys(std::string_view keys) {
  std::vector<Key> parsed;
  const auto listed = split(keys, ',');
  for (const std::string_view key : listed) {
    const auto bytes = from_base64(trim(key));
    if (!bytes || bytes->size() != 2 * half_key_size) {
      const auto which = listed.size() == 1 ? "the key" : fmt::format("key {}", parsed.size() + 1);
      const auto fault = bytes ? fmt::format("holds {} bytes", bytes->size()) : "is not base64url";
      return fail(ErrorCode::validation_failed,
                  fmt::format("{} {}: a Fernet key is 32 bytes in base64url (44 characters)", which, fault));
    }
    parsed.push_back(
        {.signing = bytes->substr(0, half_key_size), .encryption = bytes->substr(half_key_size)});
  }
  return Fernet(std::move(parsed));
}

std::string Fernet::encrypt(std::string_view plaintext, Time now) const {
  return encrypt(plaintext, now, random_bytes(block_size));
}

std::string Fernet::encrypt(std::string_view plaintext, Time now, std::string_view iv) const {
  if (iv.size() != block_size) {
    throw std::invalid_argument("a Fernet initialisation vector is 16 bytes");
  }
  const Key& key = keys_.front();
  std::string token = token_version + big_endian_seconds(now);
  token += iv;
  token += run_cipher(Direction::encrypt, key.encryption, iv, plaintext).value();
  token += hmac_sha256(key.signing, token);
  return to_base64url(token);
}

Result<std::string> Fernet::decrypt(std::string_view token) const {
  const auto bytes = from_base64(token);
  if (!bytes || !has_token_shape(*bytes)) {
    return fail(ErrorCode::validation_failed, "the text is not a Fernet token");
  }
  const std::string_view body = std::string_view(*bytes).substr(0, bytes->size() - mac_size);
  const auto key = std::ranges::find_if(keys_, [&](const Key& candidate) {
    return CRYPTO_memcmp(hmac_sha256(candidate.signing, body).data(), bytes->data() + body.size(),
                         mac_size) == 0;
  });
  if (key == keys_.end()) {
    return fail(ErrorCode::validation_failed,
                "the token is damaged, or was made with a key that is not listed");
  }
  auto plaintext = run_cipher(Direction::decrypt, key->encryption, body.substr(iv_offset, block_size),
                              body.substr(header_size));
  if (!plaintext) {
    return fail(ErrorCode::validation_failed, "the token's padding is damaged");
  }
  return std::move(*plaintext);
}

}  // namespace engine::security
