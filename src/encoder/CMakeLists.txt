find_package(ZLIB REQUIRED)
engine_module(encoder USES base net security LINKS ZLIB::ZLIB EXCEPT "^kernels/kernels")

# encoder_kernels(NAME OPTION...): kernels.cpp compiled for one instruction set. Every build optimises it and leaves
# out the sanitizers, or tests that use the encoder would take a hundred times as long.
function(encoder_kernels name)
  add_library(encoder_${name} OBJECT kernels/kernels.cpp)
  target_include_directories(encoder_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(encoder_${name} PRIVATE engine_warnings)
  target_compile_definitions(encoder_${name} PRIVATE ENGINE_KERNELS=${name}_kernels)
  target_compile_options(encoder_${name} PRIVATE -O2 -ffast-math ${ARGN})
  target_sources(engine_encoder PRIVATE $<TARGET_OBJECTS:encoder_${name}>)
endfunction()

encoder_kernels(baseline)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  encoder_kernels(avx2 -mavx2 -mfma)
  # Without that tuning, Clang splits each VNNI instruction in two.
  encoder_kernels(avx512 -mavx512f -mavx512bw -mavx512vnni "SHELL:-Xclang -target-feature -Xclang +fast-dpwssd")
endif()

# This goes over 118 million weights. A precompiled header serves only one level of optimisation.
set_source_files_properties(setup/quantise.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all"
                            SKIP_PRECOMPILE_HEADERS ON)
