engine_module(memory USES brain encoder llm net security LINKS SQLite::SQLite3)

# npm installs the one package that suits this machine.
file(GLOB sqlite_vec ${ENGINE_NPM_SOURCES}/sqlite-vec-linux-*/vec0.so)
if(NOT sqlite_vec)
  message(FATAL_ERROR "sqlite-vec is missing: run scripts/install-deps (it is built for x86-64 and arm64)")
endif()
configure_file(${sqlite_vec} ${PROJECT_BINARY_DIR}/lib/engine/vec0.so COPYONLY)
install(FILES ${sqlite_vec} DESTINATION lib/engine)
