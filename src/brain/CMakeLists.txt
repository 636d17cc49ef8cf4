engine_module(brain USES types LINKS SQLite::SQLite3 EXCEPT "^build_tool/")

# The blank brain is named by its format, which is the number of the last migration.
file(GLOB migrations RELATIVE ${PROJECT_SOURCE_DIR}/migrations CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/migrations/*)
list(GET migrations -1 last_migration)
string(SUBSTRING ${last_migration} 0 4 format)
set(blank_brain ${PROJECT_BINARY_DIR}/lib/engine/blank-${format}.sqlite)

add_executable(write-blank-brain build_tool/main.cpp)
target_link_libraries(write-blank-brain PRIVATE engine_brain)
target_precompile_headers(write-blank-brain REUSE_FROM engine_pch)
set_target_properties(write-blank-brain PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(OUTPUT ${blank_brain} COMMAND write-blank-brain ${blank_brain} DEPENDS write-blank-brain)
add_custom_target(blank_brain DEPENDS ${blank_brain})
install(FILES ${blank_brain} DESTINATION lib/engine)
