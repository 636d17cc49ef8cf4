#pragma once

#include "permissions/shell/name_list.hpp"

namespace engine::permissions::shell {

enum class Operands {
  possible_paths,  ///< unknown: anything may be a file that is read
  text,
  names,  ///< only names and sizes are seen
  read,
  read_trees,
  written,
  copied,  ///< the last is written and the others are read
  moved,
  second_written,
};

/// Which arguments of a program are files, and what it does with them.
struct Program {
  NameList programs;
  Operands operands = Operands::possible_paths;
  /// Whether it changes nothing beyond the files that this row names, unless one of `effects` is given.
  bool is_pure = false;
  NameList effects;
  /// Options that take text, a file to read, a file to write, or a folder to write into.
  NameList text;
  NameList inputs;
  NameList outputs;
  NameList folders;
  /// Options whose value is shell text.
  NameList scripts;
  /// The first operand is a pattern or a program, unless one of `instead` is given.
  bool starts_with_text = false;
  NameList instead;
  /// Options that make it rewrite its operands.
  NameList in_place;
};

/// The row for `name`. An unknown program may read any argument and change anything.
const Program& program_called(std::string_view name);

}  // namespace engine::permissions::shell
