# engine_curl is the system's libcurl.
#
# Its shared library loads twenty others for LDAP, RTMP, SSH, Kerberos and cookies, none of which the Engine uses.
# They would be a fifth of its start-up and a sixth of its memory. So the static library is linked, with its
# references to those left unresolved; net/curl_options.cpp keeps it from following them. OpenSSL stays shared.
option(ENGINE_SHARED_CURL "Load libcurl from the system, so that its updates need no new build" OFF)

find_package(CURL REQUIRED)
if(ENGINE_SHARED_CURL)
  add_library(engine_curl ALIAS CURL::libcurl)
  return()
endif()

find_library(CURL_ARCHIVE libcurl.a REQUIRED)
find_library(NGHTTP3_LIBRARY nghttp3)
set(folder ${PROJECT_BINARY_DIR}/curl)
file(MAKE_DIRECTORY ${folder})

# An updated package may have older times than the last build, so every build compares the contents.
add_custom_target(system_curl COMMAND ${CMAKE_COMMAND} -E copy_if_different ${CURL_ARCHIVE} ${folder}/system.a
                  BYPRODUCTS ${folder}/system.a COMMENT "Checking for an update of libcurl")

set(unused ber_* ldap_* RTMP_* libssh2_* ssh_* sftp_* gss_* GSS_* psl_*)
list(TRANSFORM unused PREPEND --weaken-symbol=)
# libcurl also starts two libraries before it knows that it needs them. Its SSH library, which is libssh on Ubuntu, is
# never needed, and OpenSSL starts by itself at the first TLS connection.
foreach(function libssh2_init libssh2_exit ssh_init ssh_finalize OPENSSL_init_ssl)
  list(APPEND skipped --weaken-symbol=!${function} --redefine-sym ${function}=skipped_${function})
endforeach()
add_custom_command(OUTPUT ${folder}/libcurl.a DEPENDS ${folder}/system.a ${CMAKE_CURRENT_LIST_FILE} VERBATIM
                   COMMAND ${CMAKE_OBJCOPY} --wildcard ${unused} ${skipped} ${folder}/system.a ${folder}/libcurl.a)
add_custom_target(trimmed_curl DEPENDS ${folder}/libcurl.a)
add_dependencies(trimmed_curl system_curl)

add_library(engine_curl STATIC ${CMAKE_CURRENT_LIST_DIR}/curl_skipped.c)
add_dependencies(engine_curl trimmed_curl)
target_link_libraries(engine_curl INTERFACE ${folder}/libcurl.a OpenSSL::SSL brotlidec idn2 nghttp2 z zstd
                      $<$<BOOL:${NGHTTP3_LIBRARY}>:${NGHTTP3_LIBRARY}>)
