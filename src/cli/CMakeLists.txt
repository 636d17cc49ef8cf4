engine_module(cli USES app EXCEPT ^main)

add_executable(engine main.cpp)
target_link_libraries(engine PRIVATE engine_cli)
target_precompile_headers(engine REUSE_FROM engine_pch)
add_dependencies(engine blank_brain)
