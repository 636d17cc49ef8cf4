#include "builtins/web/fetch_permission.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/regex.hpp"
#include "brain/transaction.hpp"
#include "security/unicode.hpp"

namespace engine {
namespace {

constexpr int most_trailing_marks = 4;

std::string operation_for(const WebUrl& url) {
  return "web_fetch url:" + url.text;
}

bool user_mentioned(Database& database, std::optional<std::int64_t> leaf, const WebUrl& url) {
  bool found = false;
  MessageStore(database).walk_back(leaf, [&](const StoredMessage& stored) {
    found = stored.message.role == Role::user && mentions_url(text_of(stored.message), url);
    return !found;
  });
  return found;
}

Question question_about(const WebUrl& url, const std::optional<WebUrl>& redirector) {
  const std::string site = escape_invisible(url.site());
  return {.text = fmt::format("Fetch pages from {}?\n{}", site, url.text),
          .reason = redirector ? fmt::format("{} redirects to {}", escape_invisible(redirector->site()), site)
                               : "this address came neither from you nor from a search",
          .operation = "web_fetch host:" + url.site()};
}

}  // namespace

bool mentions_url(std::string_view text, const WebUrl& url) {
  static const RE2 candidate(R"(((?i:https?)://(?:\[[0-9a-fA-F:.]+\])?[^\s\pZ<>"`\]“”‘’«»，。、（）「」]*))");
  constexpr std::string_view punctuation = ".,;:!?)}'*_";
  re2::StringPiece rest = for_re2(text);
  for (std::string written; RE2::FindAndConsume(&rest, candidate, &written);) {
    for (int marks = 0; marks <= most_trailing_marks; ++marks, written.pop_back()) {
      if (const auto parsed = WebUrl::parse(written); parsed && parsed->text == url.text) {
        return true;
      }
      if (!punctuation.contains(written.back())) {
        break;
      }
    }
  }
  return false;
}

FetchPermission::FetchPermission(Journal& journal, HostList allowlist)
    : journal_(journal),
      policy_(std::make_shared<AddressPolicy>(AddressPolicy{.allowed_hosts = std::move(allowlist)})) {}

void FetchPermission::admit_search_results(const std::string& task_id, const std::vector<WebUrl>& urls) {
  if (const auto task = journal_.tasks.find(task_id)) {
    Transaction transaction(journal_.brain.database());
    for (const WebUrl& url : urls) {
      journal_.tasks.grant(task->key, operation_for(url));
    }
    transaction.commit();
  }
}

Async<std::optional<ToolOutput>> FetchPermission::obtain(WebUrl url, std::optional<WebUrl> redirector,
                                                         CallContext context) {
  // Nobody is asked about an address that will be refused.
  if (const auto address = IpAddress::parse(url.host)) {
    if (const auto allowed = policy_->check(url.host, url.port, *address); !allowed) {
      co_return tool_failure("permission_denied", allowed.error().message);
    }
  }
  if (policy_->allowed_hosts.contains(url.host, url.port) ||
      (redirector && redirector->site() == url.site()) || co_await is_vouched_for(url, context.task_id)) {
    co_return std::nullopt;
  }
  co_return co_await context.approver.obtain_permission(question_about(url, redirector), context.stop);
}

Async<bool> FetchPermission::is_vouched_for(WebUrl url, std::string task_id) {
  const auto task = journal_.tasks.find(task_id);
  if (!task) {
    co_return false;
  }
  if (journal_.tasks.remembered_permission(task->key, operation_for(url)).value_or(false)) {
    co_return true;
  }
  co_return co_await journal_.brain.read(
      [&](Database& reader) { return user_mentioned(reader, task->leaf, url); });
}

}  // namespace engine
