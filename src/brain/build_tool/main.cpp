// The build runs this as `write-blank-brain FILE`. It is not installed.

#include <cstdio>
#include <exception>

#include "brain/blank_brain.hpp"

int main(int /*argc*/, char** argv) try {
  engine::brain::write_blank_brain(argv[1]);
  return 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "write-blank-brain: %s\n", failure.what());
  return 1;
}
