# The Engine finds its helpers beside itself and vec0.so in ../lib/engine, so these folders are not options.
install(TARGETS engine engine-checkpoint engine-document engine-sandbox DESTINATION bin)
install(DIRECTORY packaging/systemd/ DESTINATION lib/systemd/system)

set(documents share/doc/engine)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md SECURITY.md DESTINATION ${documents})
install(DIRECTORY docs examples DESTINATION ${documents} PATTERN __pycache__ EXCLUDE)

# The notices of what is compiled in or shipped. Shared libraries bring their own.
set(notices ${documents}/third-party)
install(DIRECTORY packaging/notices/ DESTINATION ${notices})
install(FILES ${ENGINE_NPM_SOURCES}/tree-sitter/LICENSE DESTINATION ${notices} RENAME tree-sitter.txt)
install(FILES ${ENGINE_NPM_SOURCES}/tree-sitter/vendor/tree-sitter/lib/src/unicode/LICENSE DESTINATION ${notices}
        RENAME icu.txt)
install(FILES ${ENGINE_NPM_SOURCES}/tree-sitter-bash/LICENSE DESTINATION ${notices} RENAME tree-sitter-bash.txt)
foreach(package libc6-dev libcli11-dev libcurl4-openssl-dev libfmt-dev libprotozero-dev
                libssl-dev libstdc++6 libyaml-cpp-dev zlib1g-dev)
  file(REAL_PATH /usr/share/doc/${package}/copyright notice)
  install(FILES ${notice} DESTINATION ${notices} RENAME ${package}.txt OPTIONAL)
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "Unspecified" CACHE STRING "The package's Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "headless agent runtime")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Takes a message over HTTP, runs an agent loop with sandboxed tools and
approvals, and streams what happens as server-sent events. One process
serves one user from one SQLite file.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# That build of bubblewrap is the first with --bind-fd.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "bubblewrap (>= 0.8.0-2+deb12u1), ca-certificates, git, graphicsmagick, \
jq, libstemmer0d, poppler-data, poppler-utils, ripgrep, tzdata")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS curl)
# For the scripts of skills and custom tools.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "nodejs, python3")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/packaging/debian/postinst
    ${PROJECT_SOURCE_DIR}/packaging/debian/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
