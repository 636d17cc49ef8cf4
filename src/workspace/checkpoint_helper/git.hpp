#pragma once

// The store is a bare git repository without refs, and the working folder. Git is never given a workspace's
// own repository, so no hook, filter or setting of it runs. Every failure is an exception.

#include <cstdio>
#include <fstream>
#include <string>
#include <string_view>

#include "sandbox/helper/copies/descriptor.hpp"

namespace engine::workspace::checkpoint_helper {

/// Makes the working folder a repository if it is none, and replaces the environment with git's.
void open_store();

/// One git command. Its output goes to a file in memory, so that feeding it cannot block.
class Git {
 public:
  /// `command` is shell text, so never a file name: those go in as input, or as `subject`, which is
  /// "$SUBJECT".
  explicit Git(std::string_view command, const std::string& subject = "");
  Git(const Git&) = delete;
  Git& operator=(const Git&) = delete;
  ~Git();

  void feed(std::string_view input);
  /// Waits for it, and returns its output.
  std::ifstream finish(int max_ok_status = 0);

 private:
  std::string command_;
  sandbox::helper::Descriptor output_;
  std::FILE* input_;
};

std::string read_all(const std::istream& stream);

}  // namespace engine::workspace::checkpoint_helper
