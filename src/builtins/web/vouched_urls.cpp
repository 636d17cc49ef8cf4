#include "builtins/web/vouched_urls.hpp"

#include "base/regex.hpp"
#include "brain/transaction.hpp"

namespace engine::builtins {
namespace {

constexpr int max_trailing_marks = 4;

std::string operation_for(const net::Url& url) {
  return "web_fetch url:" + url.text;
}

bool user_mentioned(brain::Database& database, std::optional<std::int64_t> leaf, const net::Url& url) {
  bool found = false;
  journal::MessageStore(database).walk_back(leaf, [&](const journal::StoredMessage& stored) {
    found = stored.message.role == Role::user && mentions_url(text_of(stored.message), url);
    return !found;
  });
  return found;
}

}  // namespace

bool mentions_url(std::string_view text, const net::Url& url) {
  static const RE2 candidate(R"(((?i:https?)://(?:\[[0-9a-fA-F:.]+\])?[^\s\pZ<>"`\]“”‘’«»，。、（）「」]*))");
  constexpr std::string_view punctuation = ".,;:!?)}'*_";
  re2::StringPiece rest = for_re2(text);
  for (std::string written; RE2::FindAndConsume(&rest, candidate, &written);) {
    for (int marks = 0; marks <= max_trailing_marks; ++marks, written.pop_back()) {
      if (const auto parsed = net::Url::parse_web(written); parsed && parsed->text == url.text) {
        return true;
      }
      if (!punctuation.contains(written.back())) {
        break;
      }
    }
  }
  return false;
}

void VouchedUrls::add_search_results(const std::string& task_id, const std::vector<net::Url>& urls) {
  if (const auto task = journal_.tasks.find(task_id)) {
    brain::Transaction transaction(journal_.brain.database());
    for (const net::Url& url : urls) {
      journal_.tasks.grant(task->key, operation_for(url));
    }
    transaction.commit();
  }
}

Async<bool> VouchedUrls::contains(net::Url url, std::string task_id) {
  const auto task = journal_.tasks.find(task_id);
  if (!task) {
    co_return false;
  }
  if (journal_.tasks.remembered_permission(task->key, operation_for(url)).value_or(false)) {
    co_return true;
  }
  co_return co_await journal_.brain.read(
      [&](brain::Database& reader) { return user_mentioned(reader, task->leaf, url); });
}

}  // namespace engine::builtins
