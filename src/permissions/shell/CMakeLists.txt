set(runtime ${ENGINE_NPM_SOURCES}/tree-sitter/vendor/tree-sitter/lib)
set(grammar ${ENGINE_NPM_SOURCES}/tree-sitter-bash/src)
add_library(tree_sitter_bash STATIC ${runtime}/src/lib.c ${grammar}/parser.c ${grammar}/scanner.c)
target_include_directories(tree_sitter_bash SYSTEM PUBLIC ${runtime}/include)
# Its own copy of ICU's headers.
target_include_directories(tree_sitter_bash PRIVATE ${runtime}/src)
target_compile_definitions(tree_sitter_bash PRIVATE NDEBUG)
target_compile_options(tree_sitter_bash PRIVATE -O2 -w)

engine_module(shell USES base LINKS tree_sitter_bash)
