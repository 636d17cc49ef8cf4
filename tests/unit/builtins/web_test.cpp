#include <gmock/gmock.h>

#include "builtins/web/charset.hpp"
#include "builtins/web/html_text.hpp"
#include "builtins/web/search_wire.hpp"
#include "builtins/web/vouched_urls.hpp"

namespace engine::builtins {
namespace {

using namespace std::string_view_literals;
using testing::HasSubstr;

std::string text_of_page(std::string_view html) {
  return html_to_text(html, net::Url::parse_web("https://example.com/docs/page").value());
}

TEST(HtmlText, KeepsTheStructureOfAPage) {
  EXPECT_EQ(text_of_page(R"(<title>Tides</title><h2> High
      water </h2><p>It is <b>ri</b>sing &amp; <code>fast</code>.<br>Go.</p>
      <ol start=3><li><p>Moon</p><ul><li>full</ul><li>Sun</ol>
      <table><tr><th>Port<th>m<sup>2</sup><tr><td><div>Brest</div><td><tr><td>Hull<td>7</table>
      <pre><code>if x:
    <a href=/y>y</a>()
</code></pre>End <img src=a.png alt="A wave"><img src=b.png>)"),
            "Title: Tides\n\n## High water\n\nIt is rising & `fast`.\nGo.\n\n3. Moon\n\n  - full\n4. Sun\n\n"
            "| Port | m^2\n| Brest |\n| Hull | 7\n\n```\nif x:\n    y()\n```\n\nEnd (image: A wave)");
}

TEST(HtmlText, LinksAreAbsoluteAndOnlyUsefulOnesAreKept) {
  EXPECT_EQ(text_of_page("<a href='next page'> Next </a><a href=#top>Top</a> <a href=javascript:go()>Go</a>"
                         "<a href=/empty> </a>."),
            "[Next](https://example.com/docs/next%20page) Top Go .");
  EXPECT_EQ(text_of_page("<base href=https://example.org/v2/><a href=a><h3>A</h3></a>"),
            "[### A](https://example.org/v2/a)");
}

TEST(HtmlText, LeavesOutWhatAReaderWouldNotSee) {
  EXPECT_EQ(
      text_of_page("<style>p{}</style><script>a<b</script><!-- c --><template>d</template><p hidden>e</p>"
                   "<p style='color:red; DISPLAY: none'>f</p><svg><text>g</text></svg>se&#x200B;en&#xE0041;"),
      "seen");
  EXPECT_EQ(text_of_page(""), "");
}

TEST(HtmlText, DepthDoesNotUseTheStack) {
  std::string html;
  for (int depth = 0; depth < 200'000; ++depth) {
    html += "<span>";
  }
  EXPECT_EQ(text_of_page(html + "bottom"), "bottom");
}

TEST(Charset, FollowsTheFirstDeclaration) {
  EXPECT_EQ(decode_body("\x93\xE9\x94", "text/plain; Charset=\"ISO-8859-1\""), "“é”");
  EXPECT_EQ(decode_body("<meta charset=koi8-r>\xC4\xC1", "text/html"), "<meta charset=koi8-r>да");
  EXPECT_EQ(decode_body("<meta charset=koi8-r>é", "text/html; charset=utf-8"), "<meta charset=koi8-r>é");
  EXPECT_EQ(decode_body("<meta charset=koi8-r>é", "text/plain"), "<meta charset=koi8-r>é");
  EXPECT_THAT(decode_body("<?xml version='1.0' encoding='Shift_JIS'?>\x93\xFA", "text/xml").value(),
              HasSubstr("日"));
  EXPECT_EQ(decode_body("\xEF\xBB\xBFé", "text/plain; charset=latin1"), "é");
  EXPECT_EQ(decode_body("\xFE\xFF\0h\0\xE9"sv, "text/plain; charset=latin1"), "hé");
}

TEST(Charset, DamagedAndLongBodiesSurvive) {
  EXPECT_EQ(decode_body("a\xFFz", "text/plain"), "a\uFFFDz");
  EXPECT_EQ(decode_body("\x93\xFA\x93", "text/plain; charset=shift_jis"), "日\uFFFD");
  EXPECT_EQ(decode_body("\xE0", "text/plain; charset=windows-1255"), "\u05D0");
  EXPECT_EQ(decode_body(std::string(50'000, '\x80'), "text/plain; charset=windows-1252")->size(), 150'000);
}

TEST(Charset, AnUnknownOneIsNamed) {
  EXPECT_THAT(decode_body("a", "text/plain; charset=runic-9").error().message, HasSubstr("runic-9"));
}

TEST(MentionsUrl, FindsAUrlAmongPunctuation) {
  const net::Url url = net::Url::parse_web("https://example.com/Tide_(sea)").value();
  for (const char* text :
       {"https://example.com/Tide_(sea)", "Read https://EXAMPLE.com/Tide_(sea)#top.",
        "(see [this](https://example.com/Tide_(sea))).", "“https://example.com/Tide_(sea)”",
        "[https://example.org/](https://example.com/Tide_(sea))"}) {
    EXPECT_TRUE(mentions_url(text, url)) << text;
  }
}

TEST(MentionsUrl, APartOrAnExtensionOfOneDoesNotCount) {
  for (const char* url : {"https://example.com/", "https://example.com/ab?x=1", "https://example.com/a",
                          "https://example.co/", "http://example.com/ab"}) {
    EXPECT_FALSE(
        mentions_url("Read https://example.com/ab, or https://...", net::Url::parse_web(url).value()))
        << url;
  }
}

TEST(SearchWire, AQueryStaysOneParameter) {
  EXPECT_EQ(search_request({SearchService::searxng, "https://example.com/sx"}, "c++ & é#", 3).url,
            "https://example.com/sx/search?q=c%2B%2B%20%26%20%C3%A9%23&format=json");
}

TEST(SearchWire, KeepsOnlyUsableResultsAndCleansThem) {
  const auto results =
      search_results(SearchService::brave, {.status = 200, .body = R"({"type": "search", "web": {"results": [
      7, {"url": "javascript:a"}, {"url": "https://example.com", "title": "It&#x27;s \u200b&amp;lt;", "page_age": null},
      {"url": "https://example.org"}]}})"},
                     1);
  ASSERT_EQ(results.value().size(), 1);
  EXPECT_EQ(results->front().title, "It's &lt;");
  EXPECT_EQ(results->front().url.text, "https://example.com/");
}

TEST(SearchWire, FindingNothingDiffersFromFailing) {
  const auto read = [](SearchService service, std::string body) {
    return search_results(service, {.status = 200, .body = std::move(body)}, 5);
  };
  EXPECT_TRUE(read(SearchService::brave, R"({"type": "search"})").value().empty());
  EXPECT_TRUE(read(SearchService::searxng, R"({"results": [], "unresponsive_engines": []})").value().empty());
  EXPECT_FALSE(
      read(SearchService::searxng, R"({"results": [], "unresponsive_engines": [["a", "timeout"]]})"));
  EXPECT_FALSE(read(SearchService::tavily, "<html>Sign in</html>"));
}

}  // namespace
}  // namespace engine::builtins
