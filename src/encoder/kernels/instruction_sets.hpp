#pragma once

#include <string_view>
#include <vector>

#include "encoder/kernels/kernels.hpp"

namespace engine::encoder {

struct InstructionSet {
  std::string_view name;
  const Kernels* kernels;
};

/// Those that this CPU has, with the fastest first. The last is always "baseline".
std::vector<InstructionSet> supported_instruction_sets();

}  // namespace engine::encoder
