#include "base/bytes.hpp"

#include <algorithm>
#include <cerrno>
#include <stdexcept>
#include <system_error>

#include <boost/algorithm/hex.hpp>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <sys/random.h>

namespace engine {
namespace {

const unsigned char* raw(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}
unsigned char* raw_buffer(std::string& bytes) {
  return reinterpret_cast<unsigned char*>(bytes.data());
}

}  // namespace

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  if (getrandom(bytes.data(), count, 0) != static_cast<ssize_t>(count)) {
    throw std::system_error(errno, std::generic_category(), "getrandom");
  }
  return bytes;
}

// OpenSSL's newer interface first sets up every algorithm that it has, which takes over a millisecond.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wdeprecated-declarations"
std::string sha256(std::string_view bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256_CTX hash;
  SHA256_Init(&hash);
  SHA256_Update(&hash, bytes.data(), bytes.size());
  SHA256_Final(raw_buffer(digest), &hash);
  return digest;
}
#pragma clang diagnostic pop

std::string hmac_sha256(std::string_view key, std::string_view bytes) {
  std::string mac(SHA256_DIGEST_LENGTH, '\0');
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), raw(bytes), bytes.size(), raw_buffer(mac),
           nullptr) == nullptr) {
    throw std::runtime_error("OpenSSL could not compute an HMAC");
  }
  return mac;
}

std::string to_hex(std::string_view bytes) {
  std::string text;
  boost::algorithm::hex_lower(bytes.begin(), bytes.end(), std::back_inserter(text));
  return text;
}

std::string to_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(raw_buffer(text), raw(bytes), static_cast<int>(bytes.size()));
  return text;
}

std::string to_base64url(std::string_view bytes) {
  std::string text = to_base64(bytes);
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string digits(text);
  std::erase_if(digits, [](char character) { return character == '\r' || character == '\n'; });
  digits.resize(digits.find_last_not_of('=') + 1);
  if (digits.size() % 4 == 1 || digits.find_first_of("= \t") != std::string::npos) {
    return std::nullopt;
  }
  std::ranges::replace(digits, '-', '+');
  std::ranges::replace(digits, '_', '/');
  const std::size_t length = digits.size() * 3 / 4;
  digits.resize((digits.size() + 3) / 4 * 4, '=');

  std::string bytes(digits.size() / 4 * 3, '\0');
  if (EVP_DecodeBlock(raw_buffer(bytes), raw(digits), static_cast<int>(digits.size())) < 0) {
    return std::nullopt;
  }
  bytes.resize(length);
  return bytes;
}

}  // namespace engine
