find_library(CCTZ_LIBRARY cctz REQUIRED)
engine_module(base LINKS OpenSSL::Crypto ${CCTZ_LIBRARY})

file(GLOB_RECURSE embedded RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS
     ${PROJECT_SOURCE_DIR}/migrations/* ${PROJECT_SOURCE_DIR}/catalog/* ${PROJECT_SOURCE_DIR}/openapi/*
     ${PROJECT_SOURCE_DIR}/prompts/* ${PROJECT_SOURCE_DIR}/data/*.txt ${PROJECT_SOURCE_DIR}/data/*.json)
list(TRANSFORM embedded PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE embedded_paths)
add_custom_command(
  OUTPUT embedded_files.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DFILES=${embedded}" -DOUTPUT=embedded_files.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  DEPENDS ${embedded_paths} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  VERBATIM)
target_sources(engine_base PRIVATE embedded_files.cpp)
set_source_files_properties(embedded_files.cpp PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)

set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS ENGINE_VERSION="${PROJECT_VERSION}")
