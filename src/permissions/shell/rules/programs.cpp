#include "permissions/shell/rules/programs.hpp"

namespace engine::permissions::shell {
namespace {

using enum Operands;

constexpr NameList git_history_text =
    "-S -G -n --grep --author --committer --since --until --after --before --format --max-count";

constexpr Program programs[] = {
    // Text in, text out.
    {.programs =
         "echo printf true false : test [ expr seq sleep yes tr basename dirname pwd which type command "
         "whereis whoami id groups uname arch nproc uptime free ps pgrep printenv locale getconf tty cal "
         "exit return break continue wait jobs shopt umask ulimit let dirs help unalias",
     .operands = text,
     .is_pure = true},
    // Their inspectors look at the arguments.
    {.programs = "find fd fdfind xargs", .operands = text, .is_pure = true},
    {.programs = "parallel dd tar bsdtar kill git-config man apropos", .operands = text},
    {.programs = "date", .operands = text, .is_pure = true, .text = "-d --date -I -r", .inputs = "-f --file"},
    {.programs = "ls dir stat du df realpath readlink",
     .operands = names,
     .is_pure = true,
     .text = "-I --ignore --exclude"},
    {.programs = "tree",
     .operands = names,
     .is_pure = true,
     .effects = "-R",
     .text = "-I -P -L",
     .outputs = "-o"},
    {.programs =
         "cat tac nl wc rev od hexdump strings cmp comm paste join fold fmt column expand unexpand more "
         "md5sum sha1sum sha256sum sha512sum b2sum cksum base64 base32 zcat bzcat xzcat nm readelf",
     .operands = read,
     .is_pure = true},
    {.programs = "file", .operands = read, .is_pure = true, .effects = "-C --compile"},
    {.programs = "head tail cut", .operands = read, .is_pure = true, .text = "-n -c -d"},
    {.programs = "diff", .operands = read, .is_pure = true, .text = "-x --exclude -I --label"},
    {.programs = "sort shuf",
     .operands = read,
     .is_pure = true,
     .effects = "--compress-program",
     .text = "-k -t -S",
     .outputs = "-o --output"},
    {.programs = "uniq", .operands = second_written, .is_pure = true, .text = "-f -s -w"},
    {.programs = "xxd", .operands = second_written, .is_pure = true, .text = "-c -g -l -o -s"},

    // Searching and editing.
    {.programs = "grep egrep fgrep zgrep",
     .operands = read_trees,
     .is_pure = true,
     .text = "-e --regexp -A -B -C -m -d -D --exclude --exclude-dir --max-count --context",
     .inputs = "-f --file --include",
     .starts_with_text = true,
     .instead = "-e --regexp -f --file"},
    {.programs = "rg ag ack",
     .operands = read_trees,
     .is_pure = true,
     .effects = "--hostname-bin --pager",
     .text = "-e --regexp -A -B -C -m -t -T -r -j -M -E --type --type-not --replace --max-count --context",
     .inputs = "-f --file -g --glob --iglob",
     .scripts = "--pre",
     .starts_with_text = true,
     .instead = "-e --regexp -f --file"},
    {.programs = "sed gsed",
     .operands = read,
     .is_pure = true,
     .effects = "-f --file",
     .text = "-e --expression -l",
     .inputs = "-f --file",
     .starts_with_text = true,
     .instead = "-e --expression -f --file",
     .in_place = "-i --in-place"},
    {.programs = "awk gawk mawk nawk",
     .operands = read,
     .is_pure = true,
     .effects = "-f --file -E -l -o -p -d -W",
     .text = "-F -v -e -i --source --assign --field-separator --include",
     .inputs = "-f --file",
     .starts_with_text = true,
     .instead = "-e --source -f --file",
     .in_place = "-i --include"},
    {.programs = "jq gojq",
     .operands = read,
     .is_pure = true,
     .text = "--indent",
     .inputs = "-f --from-file",
     .starts_with_text = true,
     .instead = "-f --from-file"},
    {.programs = "yq", .operands = read, .starts_with_text = true, .in_place = "-i --inplace"},

    // Changing files.
    {.programs = "tee rm unlink rmdir shred sponge vi vim nvim nano emacs ed ex", .operands = written},
    {.programs = "touch truncate", .operands = written, .text = "-d -t -r -s --date --reference --size"},
    {.programs = "mkdir mkfifo", .operands = written, .text = "-m --mode"},
    {.programs = "chmod chown chgrp",
     .operands = written,
     .starts_with_text = true,
     .instead = "-x -w -r --reference"},
    {.programs = "cp ln", .operands = copied, .text = "-S --suffix", .folders = "-t --target-directory"},
    {.programs = "install",
     .operands = copied,
     .text = "-m -o -g --mode",
     .folders = "-t --target-directory"},
    {.programs = "mv git-mv", .operands = moved, .text = "-S --suffix", .folders = "-t --target-directory"},
    {.programs = "rsync",
     .operands = copied,
     .text = "--exclude --include -f --filter",
     .scripts = "-e --rsh"},
    {.programs = "zip", .operands = read_trees, .text = "-x --exclude"},
    {.programs = "unzip", .text = "-x", .folders = "-d"},
    {.programs = "patch", .inputs = "-i --input", .outputs = "-o --output", .folders = "-d --directory"},
    {.programs = "cc c++ gcc g++ clang clang++ gcc-* g++-* clang-1* clang++-* rustc go",
     .text = "-D",
     .outputs = "-o"},
    {.programs = "curl",
     .text = "-X --request -H --header -A -u -w -m -e --data-raw",
     .inputs = "-T --upload-file -K --config",
     .outputs = "-o --output -D --dump-header -c --cookie-jar",
     .folders = "--output-dir"},
    {.programs = "wget",
     .outputs = "-O --output-document -o --output-file",
     .folders = "-P --directory-prefix"},

    // Options that come before a subcommand, or whose text could pass for a file.
    {.programs = "pytest", .text = "-k -m"},
    {.programs = "venv virtualenv", .operands = names},
    {.programs = "gh", .text = "-t --title -b --body -R --repo -q --jq -S --search"},
    {.programs = "kubectl oc helm", .text = "-n --namespace --context -o"},
    {.programs = "docker podman docker-compose",
     .text = "-H --context -p --project-name",
     .inputs = "-f --file"},
    {.programs = "npm pnpm yarn", .text = "--registry --prefix -w --workspace --filter -C --cwd"},
    {.programs = "git-clone", .text = "-b --branch -o"},
    {.programs = "apt apt-get", .text = "-o -t"},

    // git
    {.programs =
         "git-status git-ls-files git-ls-tree git-rev-parse git-rev-list git-check-ignore git-check-attr "
         "git-describe git-merge-base git-show-ref git-for-each-ref git-name-rev git-count-objects "
         "git-shortlog git-version",
     .operands = text,
     .is_pure = true,
     .effects = "--output"},
    {.programs = "git-log git-show git-diff git-blame git-cat-file git-diff-tree git-whatchanged",
     .is_pure = true,
     .effects = "--ext-diff --textconv",
     .text = git_history_text,
     .outputs = "--output"},
    {.programs = "git-grep",
     .operands = read,
     .is_pure = true,
     .effects = "-O --open-files-in-pager",
     .text = "-e -A -B -C -m",
     .inputs = "-f",
     .starts_with_text = true,
     .instead = "-e -f"},
    {.programs = "git-commit git-merge git-notes", .text = "-m --message --author", .inputs = "-F --file"},
    {.programs =
         "git-tag git-stash git-branch git-reset git-rm git-restore git-switch git-checkout git-remote",
     .operands = text,
     .text = "-m --message -b -B -c -C --source"},
    {.programs = "git-clean", .operands = text, .text = "-e --exclude"},
    {.programs = "git-rebase git-difftool", .operands = text, .scripts = "-x --exec --extcmd"},
    {.programs = "git-push", .operands = text, .text = "-o --push-option"},
    {.programs = "git-archive", .outputs = "-o --output"},
};

}  // namespace

const Program& program_called(std::string_view name) {
  static constexpr Program unknown;
  const Program* program = row_for(programs, name);
  return program != nullptr ? *program : unknown;
}

}  // namespace engine::permissions::shell
