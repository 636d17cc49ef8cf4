#include "sandbox/helper/git/plain_settings.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace engine::sandbox::helper::git {
namespace {

struct Section {
  std::string_view name;
  /// Separated by spaces. `*` is any name but the exceptions.
  std::string_view plain;
  std::string_view exceptions;
};

constexpr auto sections = std::to_array<Section>({
    {"advice", "*"},
    {"apply", "whitespace ignorewhitespace"},
    {"author", "name email"},
    {"branch", "*", "mergeoptions"},
    {"checkout", "defaultremote guess workers"},
    {"color", "*"},
    {"column", "*"},
    {"commit", "gpgsign verbose cleanup status"},
    {"committer", "name email"},
    {"core",
     "repositoryformatversion filemode bare logallrefupdates ignorecase precomposeunicode symlinks autocrlf "
     "eol "
     "safecrlf quotepath sparsecheckout sparsecheckoutcone abbrev compression whitespace longpaths "
     "commentchar "
     "untrackedcache preloadindex commitgraph sharedrepository excludesfile"},
    {"diff",
     "algorithm renames renamelimit context colormoved mnemonicprefix noprefix ignoresubmodules submodule"},
    {"extensions", "objectformat worktreeconfig refstorage partialclone relativeworktrees"},
    {"feature", "manyfiles"},
    {"fetch", "prune prunetags recursesubmodules parallel writecommitgraph"},
    {"gc", "auto autodetach autopacklimit"},
    {"http", "postbuffer version lowspeedlimit lowspeedtime"},
    {"i18n", "commitencoding logoutputencoding"},
    {"index", "sparse version"},
    {"init", "defaultbranch"},
    {"lfs", "repositoryformatversion access locksverify"},
    {"log", "*"},
    {"maintenance", "auto"},
    {"merge", "conflictstyle ff log renames renamelimit autostash stat"},
    {"pack", "threads window depth windowmemory"},
    {"pull", "rebase ff autostash"},
    {"push", "default autosetupremote followtags recursesubmodules"},
    {"rebase", "autosquash autostash updaterefs stat"},
    {"receive", "denycurrentbranch denynonfastforwards denydeletes"},
    {"remote",
     "url pushurl fetch push pushdefault tagopt prune prunetags mirror promisor partialclonefilter "
     "skipdefaultupdate skipfetchall followremotehead gh-resolved"},
    {"rerere", "enabled autoupdate"},
    {"status", "*"},
    {"submodule", "url active branch ignore update shallow recurse fetchrecursesubmodules fetchjobs"},
    {"tag", "sort gpgsign"},
    {"user", "name email useconfigonly"},
});

/// Their value may be an address.
constexpr std::string_view addresses = "url pushurl remote pushremote pushdefault partialclone";
constexpr std::string_view own_protocols = "http https ssh git file git+ssh ssh+git";
constexpr std::size_t max_named_settings = 5;

bool is_among(std::string_view words, std::string_view word) {
  return !word.contains(' ') && (" " + std::string(words) + " ").contains(" " + std::string(word) + " ");
}

/// For `NAME::` and for a protocol that it does not know, git runs a helper program.
bool is_plain_address(std::string_view address) {
  const std::size_t colon = address.find(':');
  const std::string_view rest = address.substr(std::min(colon, address.size()));
  return !address.starts_with('-') && !rest.starts_with("::") &&
         (!rest.starts_with("://") || is_among(own_protocols, address.substr(0, colon)));
}

}  // namespace

bool is_plain(const Setting& setting) {
  const auto* section = std::ranges::find(sections, setting.section, &Section::name);
  if (section == sections.end() || setting.value.starts_with('!')) {
    return false;
  }
  const bool is_listed = section->plain == "*" ? !is_among(section->exceptions, setting.name)
                                               : is_among(section->plain, setting.name);
  return is_listed && (!is_among(addresses, setting.name) || is_plain_address(setting.value));
}

FilteredText filter_settings(std::string_view before, std::string_view after,
                             const std::function<bool(const Setting&)>& allowed) {
  const auto settings = parse_settings(after);
  if (!settings) {
    return {std::string(before), std::string(after), "text that is not valid settings"};
  }
  const std::vector<Setting> earlier = parse_settings(before).value_or(std::vector<Setting>());
  FilteredText filtered;
  std::vector<Setting> kept;
  std::set<std::string> withheld_keys;
  std::size_t copied = 0;
  for (const Setting& setting : *settings) {
    if (allowed(setting) || std::ranges::count(earlier, setting) > 0) {
      kept.push_back(setting);
      continue;
    }
    filtered.withheld += to_text(setting);
    if (withheld_keys.insert(setting.key()).second && withheld_keys.size() <= max_named_settings) {
      filtered.summary += (filtered.summary.empty() ? "" : ", ") + setting.key();
    }
    filtered.kept += after.substr(copied, setting.start - copied);
    filtered.kept += filtered.kept.empty() || filtered.kept.ends_with('\n') ? "" : "\n";
    copied = setting.end;
  }
  filtered.summary += withheld_keys.size() > max_named_settings ? " and more" : "";
  filtered.kept += after.substr(copied);
  for (const Setting& replaced : earlier) {
    if (withheld_keys.contains(replaced.key()) && std::ranges::count(kept, replaced) == 0) {
      // The blank line ends a last value that a backslash would continue.
      filtered.kept += "\n\n" + to_text(replaced);
      kept.push_back(replaced);
    }
  }
  if (!filtered.withheld.empty() && std::ranges::is_permutation(kept, earlier)) {
    filtered.kept = before;
  }
  return filtered;
}

}  // namespace engine::sandbox::helper::git
