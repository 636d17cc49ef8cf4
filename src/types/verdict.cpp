#include "types/verdict.hpp"

namespace engine {
namespace {

void add_line(std::string& text, std::string_view line) {
  if (!text.empty() && !line.empty()) {
    text += '\n';
  }
  text += line;
}

}  // namespace

void Verdict::merge(const Verdict& later) {
  if (later.decision > decision) {
    decision = later.decision;
    reason = later.reason;
  } else if (later.decision == decision) {
    add_line(reason, later.reason);
  }
  add_line(context, later.context);
  input = later.input ? later.input : input;
  output = later.output ? later.output : output;
  halts = halts || later.halts;
}

}  // namespace engine
