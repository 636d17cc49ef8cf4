// Programs that run another program.

#include <fmt/format.h>

#include "permissions/shell/rules/rules.hpp"

namespace engine::permissions::shell {
namespace {

struct Wrapper {
  NameList programs;
  /// The first operand that makes the program a wrapper, as in `uv run`.
  NameList subcommands;
  NameList valued;
  /// Operands before the command, such as a duration.
  std::size_t own_operands = 0;
  /// Options whose value is shell text, a folder to run in, or a file that is written.
  NameList scripts;
  NameList folders;
  NameList outputs;
  /// Options with which nothing is run.
  NameList unless;
  /// The operands are joined and given to a shell.
  bool joins = false;
  /// It changes nothing itself.
  bool is_transparent = false;
};

constexpr Wrapper wrappers[] = {
    {.programs = "env",
     .valued = "-u --unset -a --argv0",
     .scripts = "-S --split-string",
     .folders = "-C --chdir",
     .is_transparent = true},
    {.programs = "command", .unless = "-v -V", .is_transparent = true},
    {.programs = "builtin busybox toybox setsid", .is_transparent = true},
    {.programs = "exec", .valued = "-a", .is_transparent = true},
    {.programs = "time", .valued = "-f --format", .outputs = "-o --output", .is_transparent = true},
    {.programs = "nice", .valued = "-n --adjustment", .is_transparent = true},
    {.programs = "ionice", .valued = "-c --class -n --classdata", .is_transparent = true},
    {.programs = "stdbuf", .valued = "-i -o -e --input --output --error", .is_transparent = true},
    {.programs = "timeout",
     .valued = "-s --signal -k --kill-after",
     .own_operands = 1,
     .is_transparent = true},
    {.programs = "sudo doas", .valued = "-u --user -g --group -p --prompt -C -h -T", .folders = "-D --chdir"},
    {.programs = "taskset chrt setarch faketime", .own_operands = 1},
    {.programs =
         "nohup coproc unbuffer chronic caffeinate fakeroot ccache sccache eatmydata valgrind prlimit "
         "numactl rlwrap torsocks proxychains proxychains4 dumb-init tini cross-env entr"},
    {.programs = "xvfb-run", .valued = "-n -s -e -f -p -w --server-args"},
    {.programs = "strace ltrace", .valued = "-e -p -s -u -E -P -a", .outputs = "-o --output"},
    {.programs = "perf",
     .subcommands = "stat record trace",
     .valued = "-e -r -F -p",
     .outputs = "-o --output"},
    {.programs = "flock", .valued = "-w --timeout -E", .own_operands = 1, .scripts = "-c --command"},
    {.programs = "script", .own_operands = 1, .scripts = "-c --command"},
    {.programs = "watch", .valued = "-n --interval", .joins = true},
    {.programs = "hyperfine concurrently",
     .valued = "-w --warmup -r --runs -n --export-json --export-markdown",
     .scripts = "-p --prepare -s --setup -c --cleanup",
     .joins = true},
    {.programs = "screen", .valued = "-S -c -p"},
    {.programs = "tmux",
     .subcommands = "new new-session new-window split-window run-shell send-keys",
     .valued = "-s -n -t -c -x -y -L -S",
     .joins = true},
    {.programs = "npx bunx pnpx uvx", .valued = "-p --package --from --with", .scripts = "-c --call"},
    {.programs = "npm pnpm yarn",
     .subcommands = "exec dlx x",
     .valued = "-p --package",
     .scripts = "-c --call"},
    {.programs = "uv poetry pipenv pdm hatch rye pixi pipx conda mamba micromamba",
     .subcommands = "run",
     .valued = "-n --name -p --prefix --python --with --project --extra --group --package",
     .folders = "--directory --cwd"},
    {.programs = "bundle rbenv pyenv asdf mise", .subcommands = "exec"},
    {.programs = "docker podman docker-compose podman-compose",
     .subcommands = "exec",
     .valued = "-e --env -u --user -w --workdir -f --file -p",
     .own_operands = 1},
    {.programs = "git-bisect", .subcommands = "run"},
    {.programs = "git-submodule", .subcommands = "foreach", .joins = true},
};

/// The words after the wrapper's subcommand, if it is there.
std::optional<Words> after_subcommand(const Wrapper& wrapper, WordSpan words, NameList valued) {
  if (wrapper.subcommands.empty()) {
    return Words(words.begin(), words.end());
  }
  const Arguments leading(words, valued, Arguments::Order::options_first);

  if (!listed(wrapper.subcommands, leading.operand(0))) {
    return std::nullopt;
  }
  return Words(leading.operands.begin() + 1, leading.operands.end());
}

/// Sets the variables that `command` starts with, and returns the rest.
WordSpan after_assignments(const Call& call, WordSpan command) {
  for (; !command.empty(); command = command.subspan(1)) {
    const Word& word = command.front();
    const std::size_t equals = word.text.find('=');
    if (equals < word.text.find(' ')) {
      call.shell.set_variable(word.text.substr(0, equals), word.from(equals + 1));
    } else if (word.text != "-") {
      break;
    }
  }
  return command;
}

Stream run_wrapped(const Call& call, const Wrapper& wrapper, const Arguments& arguments, NameList valued) {
  WordSpan command =
      WordSpan(arguments.operands).subspan(std::min(wrapper.own_operands, arguments.operands.size()));
  Words scripts = arguments.values(wrapper.scripts);
  // As in `flock FILE -c TEXT`, options may follow the wrapper's own operands.
  const Arguments later(command, valued, Arguments::Order::options_first);
  std::ranges::move(later.values(wrapper.scripts), std::back_inserter(scripts));
  // A shell reads the assignments of a joined command itself, and one operand may be a whole line.
  command = wrapper.joins ? WordSpan(later.operands) : after_assignments(call, later.operands);
  for (const Word& script : scripts) {
    call.shell.run_script(script.with_text(script.text + (wrapper.joins ? "" : quoted(command))), {},
                          call.input);
  }
  if (!wrapper.joins) {
    return call.shell.run_program(command, call.input);
  }
  call.shell.run_script(joined(command), {}, call.input);
  for (const Word& word : command) {
    if (command.size() > 1 && word.text.contains(' ')) {
      call.shell.run_script(word, {}, call.input);
    }
  }
  return {};
}

}  // namespace

std::optional<Stream> judge_wrapper(const Call& call) {
  const Wrapper* wrapper = row_for(wrappers, call.program);
  if (wrapper == nullptr) {
    return std::nullopt;
  }
  const std::string valued =
      fmt::format("{} {} {} {}", wrapper->valued, wrapper->scripts, wrapper->folders, wrapper->outputs);
  const auto words = after_subcommand(*wrapper, call.words, valued);
  if (!words) {
    return std::nullopt;
  }
  const Arguments arguments(*words, valued, Arguments::Order::options_first);
  if (arguments.has(wrapper->unless)) {
    return std::nullopt;
  }
  if (!wrapper->is_transparent) {
    call.review.may_change_things();
  }
  for (const Word& file : arguments.values(wrapper->outputs)) {
    call.review.writes(file);
  }
  const fs::path directory = call.review.directory;
  const Words folders = arguments.values(wrapper->folders);
  if (!folders.empty()) {
    call.review.directory = call.review.resolve(folders.back());
  }
  Stream output = run_wrapped(call, *wrapper, arguments, valued);
  // Without such an option, `command cd` must last.
  if (!folders.empty()) {
    call.review.directory = directory;
  }
  return output;
}

}  // namespace engine::permissions::shell
