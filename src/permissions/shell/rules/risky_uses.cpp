// Programs, subcommands and options that need a person's agreement.

#include "permissions/shell/rules/rules.hpp"

namespace engine::permissions::shell {
namespace {

struct RiskyUse {
  NameList programs;
  std::string_view action;
  /// One of these is the first operand, and one of `then` the second.
  NameList subcommands;
  NameList then;
  /// One of these is any operand.
  NameList verbs;
  /// One of these options is given, and none of `unless`.
  NameList options;
  NameList unless;
};

constexpr std::string_view deletes_trees = "deletes folders and all that they hold";
constexpr std::string_view discards_work = "discards work that is not committed";
constexpr std::string_view drops_commits = "can drop commits for good";
constexpr std::string_view changes_system = "changes the system";
constexpr std::string_view changes_packages = "changes the system's packages";
constexpr std::string_view changes_disks = "overwrites a disk or its partitions";
constexpr std::string_view publishes = "publishes something or changes what is published";
constexpr std::string_view changes_remote = "changes or deletes resources on another system";
constexpr std::string_view drops_data = "deletes stored data";
constexpr std::string_view shows_secrets = "reveals credentials";
constexpr std::string_view runs_a_program = "has another program run in place of the usual one";

constexpr RiskyUse risky_uses[] = {
    // Files
    {.programs = "rm", .action = deletes_trees, .options = "-r -R --recursive"},
    {.programs = "rimraf del-cli trash trash-empty", .action = deletes_trees},
    {.programs = "shred srm wipe", .action = "destroys files beyond recovery"},
    {.programs = "truncate", .action = "cuts off the contents of files"},
    {.programs = "chmod chown chgrp setfacl",
     .action = "changes the permissions of whole folders",
     .options = "-R --recursive"},
    {.programs = "chown chattr setcap", .action = "changes who owns a file or what it may do"},
    {.programs = "rsync",
     .action = "deletes files as it copies",
     .options = "--delete --delete-before --delete-during --delete-delay --delete-after --delete-excluded "
                "--delete-missing-args --remove-source-files",
     .unless = "-n --dry-run"},
    {.programs = "rsync", .action = "copies files to or from another machine", .verbs = "*:*"},
    {.programs = "zip", .action = "deletes the files that it packs", .options = "-m --move"},

    // git
    {.programs = "git-reset", .action = discards_work, .options = "--hard --merge"},
    {.programs = "git-clean", .action = "deletes files that git does not track", .unless = "-n --dry-run"},
    {.programs = "git-restore", .action = discards_work, .unless = "-S --staged"},
    {.programs = "git-restore", .action = discards_work, .options = "-W --worktree"},
    {.programs = "git-checkout git-switch git-checkout-index",
     .action = discards_work,
     .options = "-f --force --discard-changes --ours --theirs -p --patch --pathspec-from-file"},
    {.programs = "git-read-tree", .action = discards_work, .options = "--reset"},
    {.programs = "git-rm",
     .action = discards_work,
     .options = "-r -f --force",
     .unless = "--cached -n --dry-run"},
    {.programs = "git-worktree git-submodule",
     .action = discards_work,
     .subcommands = "remove deinit update",
     .options = "-f --force"},
    {.programs = "git-stash", .action = "drops stashed work", .subcommands = "drop clear"},
    {.programs = "git-branch", .action = drops_commits, .options = "-D -f --force"},
    {.programs = "git-checkout git-switch", .action = drops_commits, .options = "-B -C"},
    {.programs = "git-tag", .action = "deletes or moves a tag", .options = "-d --delete -f --force"},
    {.programs = "git-update-ref", .action = drops_commits},
    {.programs = "git-reflog", .action = drops_commits, .subcommands = "expire delete drop"},
    {.programs = "git-gc", .action = drops_commits, .options = "--prune"},
    {.programs = "git-prune", .action = drops_commits, .unless = "-n --dry-run"},
    {.programs = "git-filter-branch git-filter-repo bfg", .action = "rewrites the whole history"},
    {.programs = "git-push",
     .action = "overwrites or deletes history on the remote",
     .options = "-f --force --force-with-lease --mirror -d --delete --prune",
     .unless = "-n --dry-run"},
    {.programs = "git-remote",
     .action = "changes where git sends its work",
     .subcommands = "set-url remove rm"},
    {.programs = "git-clone git-fetch git-pull git-push git-ls-remote git-archive",
     .action = runs_a_program,
     .options = "--upload-pack --receive-pack --exec --template"},
    {.programs = "git-clone git-fetch git-pull git-push git-ls-remote",
     .action = runs_a_program,
     .verbs = "ext::*"},
    {.programs = "git-clone", .action = runs_a_program, .options = "-u"},
    {.programs = "git-credential git-credential-*", .action = shows_secrets},
    {.programs = "hg svn", .action = discards_work, .subcommands = "revert purge strip"},

    // The system
    {.programs = "sudo sudoedit su doas pkexec runuser gosu setpriv chroot nsenter unshare",
     .action = "asks for other privileges"},
    {.programs = "mkfs mkfs.* mke2fs mkswap wipefs blkdiscard cryptsetup lvremove vgremove pvremove",
     .action = changes_disks},
    {.programs = "fdisk sfdisk cfdisk gdisk sgdisk parted", .action = changes_disks, .unless = "-l --list"},
    {.programs = "shutdown reboot halt poweroff telinit kexec umount swapon swapoff losetup mknod insmod "
                 "rmmod modprobe useradd userdel usermod adduser deluser groupadd groupdel groupmod passwd "
                 "gpasswd chpasswd chsh visudo update-alternatives update-grub grub-install setenforce ufw "
                 "firewall-cmd nft add-apt-repository at systemd-run",
     .action = changes_system},
    {.programs = "init", .action = changes_system, .subcommands = "0 1 6"},
    {.programs = "pip pip3", .action = changes_packages, .options = "--break-system-packages"},
    {.programs = "mount", .action = changes_system, .verbs = "*"},
    {.programs = "mount", .action = changes_system, .options = "-a --all"},
    {.programs = "hostname", .action = changes_system, .verbs = "*"},
    {.programs = "iptables ip6tables", .action = changes_system, .unless = "-L -S --list"},
    {.programs = "ip ifconfig route", .action = changes_system, .verbs = "add del delete set flush up down"},
    {.programs = "sysctl", .action = changes_system, .verbs = "*=*"},
    {.programs = "date", .action = changes_system, .options = "-s --set"},
    {.programs = "crontab", .action = "changes what runs on a schedule", .unless = "-l"},
    {.programs = "systemctl service launchctl timedatectl hostnamectl",
     .action = changes_system,
     .verbs =
         "start stop restart reload enable disable mask unmask kill isolate reboot poweroff halt suspend "
         "daemon-reload edit load unload set-*"},
    {.programs = "killall killall5 pkill",
     .action = "ends every process that fits a name",
     .unless = "-0 -l"},
    {.programs = "apt apt-get aptitude yum dnf zypper apk snap flatpak brew port",
     .action = changes_packages,
     .subcommands = "install reinstall remove uninstall purge autoremove *upgrade erase add del",
     .unless = "-s --simulate --dry-run"},
    {.programs = "dpkg", .action = changes_packages, .options = "-i -r -P --install --remove --purge"},
    {.programs = "rpm", .action = changes_packages, .options = "-i -e -U --install --erase", .unless = "-q"},
    {.programs = "pacman", .action = changes_packages, .options = "-S -R -U", .unless = "-i"},
    {.programs = "npm pnpm",
     .action = changes_packages,
     .subcommands = "install i add uninstall remove rm update",
     .options = "-g --global"},
    {.programs = "enable", .action = runs_a_program, .options = "-f"},
    {.programs = "hash", .action = runs_a_program, .options = "-p"},

    // Other machines
    {.programs = "ssh scp sftp telnet ftp ssh-copy-id", .action = "works on another machine", .unless = "-V"},
    {.programs = "nc ncat netcat",
     .action = "hands a program to a connection",
     .options = "-e -c --exec --sh-exec"},
    {.programs = "socat",
     .action = "hands a program to a connection",
     .verbs = "exec:* EXEC:* system:* SYSTEM:*"},
    {.programs = "npm pnpm yarn yarn-npm bun cargo poetry uv flit hatch pdm gem twine deno vsce",
     .action = publishes,
     .subcommands = "publish unpublish deprecate yank upload push owner",
     .unless = "--dry-run"},
    {.programs = "mvn mvnw gradle gradlew", .action = publishes, .verbs = "deploy publish release:perform"},
    {.programs = "dotnet", .action = publishes, .subcommands = "nuget", .then = "push delete"},
    {.programs = "docker podman *-compose helm", .action = publishes, .subcommands = "push"},
    {.programs = "docker podman", .action = publishes, .options = "--push"},
    {.programs = "gh glab",
     .action = publishes,
     .subcommands = "release gist repo",
     .then = "create upload edit"},
    {.programs = "gh glab", .action = changes_remote, .then = "delete merge archive set"},
    {.programs = "gh", .action = shows_secrets, .subcommands = "auth", .then = "token"},
    {.programs = "gcloud", .action = shows_secrets, .verbs = "print-access-token print-identity-token"},
    {.programs = "gpg gpg2",
     .action = shows_secrets,
     .options = "--export-secret-keys --export-secret-subkeys"},
    {.programs = "getent", .action = shows_secrets, .subcommands = "shadow gshadow"},
    {.programs = "terraform tofu terragrunt pulumi cdk serverless sls vagrant",
     .action = changes_remote,
     .verbs = "apply destroy up deploy remove rm"},
    {.programs = "kubectl oc helm",
     .action = changes_remote,
     .subcommands = "delete apply replace patch drain scale uninstall install upgrade rollback exec",
     .unless = "--dry-run"},
    {.programs = "aws gcloud az gsutil doctl rclone s3cmd heroku fly flyctl vercel netlify firebase wrangler",
     .action = changes_remote,
     .verbs = "delete delete-* terminate-* destroy *:destroy *:reset rm rb purge sync deploy",
     .unless = "--dryrun --dry-run"},

    // Containers and databases
    {.programs = "docker podman *-compose", .action = drops_data, .subcommands = "rm rmi"},
    {.programs = "docker podman",
     .action = drops_data,
     .subcommands = "system volume image container network builder buildx compose",
     .then = "prune rm"},
    {.programs = "docker *-compose", .action = drops_data, .verbs = "down", .options = "-v --volumes"},
    {.programs = "docker podman",
     .action = "gives a container control of the host",
     .options = "--privileged"},
    {.programs = "docker podman", .action = "gives a container control of the host", .verbs = "/:*"},
    {.programs = "dropdb dropuser", .action = drops_data},
    {.programs = "mysqladmin rails rake manage.py django-admin prisma artisan",
     .action = drops_data,
     .verbs = "drop db:drop db:reset flush reset reset_db migrate:fresh db:wipe"},
};

bool applies(const RiskyUse& use, const Arguments& arguments) {
  const auto is_verb = [&](const Word& word) { return listed(use.verbs, word.text); };
  return (use.subcommands.empty() || listed(use.subcommands, arguments.operand(0))) &&
         (use.then.empty() || listed(use.then, arguments.operand(1))) &&
         (use.verbs.empty() || std::ranges::any_of(arguments.operands, is_verb)) &&
         (use.options.empty() || arguments.has(use.options)) && !arguments.has(use.unless);
}

}  // namespace

void judge_risky_uses(const Call& call) {
  if (call.words.size() == 1 && listed("--help --version", call.words.front().text)) {
    return;
  }
  const Arguments arguments = arguments_of(call);
  for (const RiskyUse& use : risky_uses) {
    if (listed(use.programs, call.program) && applies(use, arguments)) {
      call.review.ask(use.action);
    }
  }
}

}  // namespace engine::permissions::shell
