#include <fstream>

#include <fmt/format.h>
#include <unistd.h>

#include "base/text.hpp"
#include "connectors/entry_dialer.hpp"

namespace engine::connectors {

namespace {

std::string value_of(const sandbox::Environment& variables, const std::string& name) {
  const auto found = variables.find(name);
  return found != variables.end() ? found->second : "";
}

fs::file_type type_of(const fs::path& path) {
  std::error_code ignored;
  return fs::status(path, ignored).type();
}

bool is_file(const fs::path& path) {
  return type_of(path) == fs::file_type::regular;
}

bool is_script(const fs::path& file) {
  static const std::set<fs::path> endings{".js", ".mjs", ".cjs", ".ts",  ".py",
                                          ".rb", ".sh",  ".jar", ".dll", ".php"};
  return endings.contains(file.extension());
}

class Planner {
 public:
  Planner(const ServerEntry& entry, const sandbox::Environment& variables)
      : home_(value_of(variables, "HOME")),
        search_path_(value_of(entry.environment.contains("PATH") ? entry.environment : variables, "PATH")),
        base_(entry.working_folder.empty() ? fs::path() : with_home(entry.working_folder)) {}

  [[nodiscard]] const fs::path& base() const { return base_; }
  [[nodiscard]] const std::string& search_path() const { return search_path_; }

  [[nodiscard]] fs::path with_home(std::string_view text) const {
    return text.starts_with("~/") ? home_ / text.substr(2) : fs::path(text);
  }

  /// Empty if there is no such program.
  [[nodiscard]] fs::path find_program(std::string_view name) const {
    for (const std::string_view folder :
         name.contains('/') ? std::vector<std::string_view>{base_.native()} : split(search_path_, ':')) {
      const fs::path candidate = (folder / with_home(name)).lexically_normal();
      if (candidate.is_absolute() && is_file(candidate) && access(candidate.c_str(), X_OK) == 0) {
        return candidate;
      }
    }
    return {};
  }

  /// The program, each link on the way to it, its interpreter, and the libraries installed beside them.
  void grant_toolchain(const fs::path& program, sandbox::Launch& launch, int depth = 0) const {
    constexpr int max_chain = 12;
    if (program.empty() || depth > max_chain) {
      return;
    }
    const fs::path folder = program.parent_path();
    if (folder.filename() == "bin" && !folder.native().contains("/node_modules/")) {
      for (const char* part : {"bin", "lib", "lib64", "libexec", "pyvenv.cfg"}) {
        launch.read_paths.push_back(folder.parent_path() / part);
      }
    } else {
      launch.read_paths.push_back(project_of(program));
    }
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(program, not_a_link);
    grant_toolchain(not_a_link ? interpreter_of(program) : (folder / target).lexically_normal(), launch,
                    depth + 1);
  }

  void grant_argument(std::string_view argument, sandbox::Launch& launch) const {
    if (argument.starts_with('-')) {
      argument = argument.contains('=') ? argument.substr(argument.find('=') + 1) : "";
    }
    const fs::path path = (base_ / with_home(argument)).lexically_normal();
    if (argument.empty() || !path.is_absolute()) {
      return;
    }
    if (is_file(path) && is_script(path)) {
      launch.read_paths.push_back(project_of(path));
    } else if (is_file(path) || type_of(path) == fs::file_type::directory) {
      launch.write_paths.push_back(path);
    }
  }

 private:
  [[nodiscard]] fs::path interpreter_of(const fs::path& program) const {
    std::array<char, 256> line{};
    std::ifstream(program).get(line.data(), line.size());
    const std::string_view start = line.data();
    if (!start.starts_with("#!")) {
      return {};
    }
    for (const std::string_view word : split(trim(start.substr(2)), ' ')) {
      if (!word.empty() && !word.ends_with("/env") && !word.starts_with('-')) {
        return find_program(word);
      }
    }
    return {};
  }

  /// What a script needs beside itself. Never a folder as wide as the home.
  [[nodiscard]] fs::path project_of(const fs::path& script) const {
    if (const std::size_t at = script.native().find("/node_modules/"); at != std::string::npos) {
      return fs::path(script.native().substr(0, at)) / "node_modules";
    }
    const auto is_narrow = [this](const fs::path& folder) {
      return folder.parent_path().has_relative_path() && !is_within(home_, folder);
    };
    for (fs::path folder = script.parent_path(); is_narrow(folder); folder = folder.parent_path()) {
      if (is_file(folder / "package.json") || is_file(folder / "pyproject.toml")) {
        return folder;
      }
    }
    return is_narrow(script.parent_path()) && is_script(script) ? script.parent_path() : script;
  }

  fs::path home_;
  std::string search_path_;
  fs::path base_;
};

void confine(const ServerEntry& entry, const Planner& planner, const fs::path& own_folder,
             sandbox::Launch& launch) {
  launch.host_network = entry.network;
  launch.write_paths.push_back(own_folder);
  launch.write_paths.push_back(launch.working_folder);
  launch.environment.emplace("HOME", own_folder);
  for (const auto& [name, folder] : sandbox::Environment{{"XDG_CACHE_HOME", ".cache"},
                                                         {"XDG_DATA_HOME", ".local/share"},
                                                         {"npm_config_cache", ".npm"},
                                                         {"UV_CACHE_DIR", ".cache/uv"}}) {
    launch.environment.emplace(name, own_folder / folder);
  }
  planner.grant_toolchain(launch.arguments.front(), launch);
  for (const std::string& argument : entry.arguments) {
    planner.grant_argument(argument, launch);
  }
  for (const std::string& path : entry.read_paths) {
    launch.read_paths.push_back(planner.with_home(path));
    std::erase(launch.write_paths, launch.read_paths.back());
  }
  for (const std::string& path : entry.write_paths) {
    launch.write_paths.push_back(planner.with_home(path));
  }
}

}  // namespace

Result<sandbox::Launch> plan_launch(const ServerEntry& entry, const fs::path& own_folder,
                                    const sandbox::Environment& variables) {
  const Planner planner(entry, variables);
  const fs::path& base = planner.base();
  if (!base.empty() && (!base.is_absolute() || type_of(base) != fs::file_type::directory)) {
    return fail(ErrorCode::mcp_connection_failed,
                fmt::format("its `cwd`, {}, is not the absolute path of a folder", base.string()));
  }
  const fs::path program = planner.find_program(entry.command);
  if (program.empty()) {
    return fail(
        ErrorCode::mcp_connection_failed,
        fmt::format("the program \"{}\" was not found; `command` takes a name in the Engine's PATH or an "
                    "absolute path, and arguments go in `args`",
                    entry.command));
  }
  sandbox::Launch launch{.arguments = {program},
                         .working_folder = base.empty() ? own_folder : base,
                         .environment = entry.environment,
                         .grant_roots = false,
                         .unconfined = !entry.sandboxed};
  for (const std::string& argument : entry.arguments) {
    launch.arguments.push_back(planner.with_home(argument));
  }
  launch.environment["PATH"] = planner.search_path();
  if (entry.sandboxed) {
    confine(entry, planner, own_folder, launch);
  }
  return launch;
}

}  // namespace engine::connectors
