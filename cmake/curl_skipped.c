// What libcurl calls in place of the functions that Curl.cmake skips. Each reports success.

#include <stdint.h>

int skipped_libssh2_init(int flags) {
  return 0;
}

void skipped_libssh2_exit(void) {}

int skipped_ssh_init(void) {
  return 0;
}

int skipped_ssh_finalize(void) {
  return 0;
}

int skipped_OPENSSL_init_ssl(uint64_t options, const void* settings) {
  return 1;
}
