#include "encoder/kernels/instruction_sets.hpp"

namespace engine::encoder {

std::vector<InstructionSet> supported_instruction_sets() {
  std::vector<InstructionSet> sets;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vnni")) {
    sets.push_back({"avx512", &avx512_kernels});
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    sets.push_back({"avx2", &avx2_kernels});
  }
#endif
  sets.push_back({"baseline", &baseline_kernels});
  return sets;
}

}  // namespace engine::encoder
