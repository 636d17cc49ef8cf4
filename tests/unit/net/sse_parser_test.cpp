#include "net/sse_parser.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace engine::net {
namespace {

using Events = std::vector<std::string>;

Events read_in_pieces(SseParser& parser, std::string_view stream, std::size_t piece_size) {
  Events events;
  for (std::size_t at = 0; at < stream.size(); at += piece_size) {
    parser.feed(stream.substr(at, piece_size));
    while (const auto event = parser.next()) {
      events.push_back(std::string(event->name) + "|" + std::string(event->data));
    }
  }
  return events;
}

Events events_of(std::string_view stream, std::size_t piece_size = 1000) {
  SseParser parser;
  return read_in_pieces(parser, stream, piece_size);
}

TEST(SseParser, ReadsFieldsByTheStandard) {
  EXPECT_EQ(events_of("event: a\ndata: 1\ndata:  2\n\ndata:3\n\n"), (Events{"a|1\n 2", "message|3"}));
  EXPECT_EQ(events_of(": note\nother: x\nData: x\n\ndata\n\ndata\ndata\n\n"),
            (Events{"message|", "message|\n"}));
  EXPECT_EQ(events_of("event: dropped\n\ndata: 1\n\ndata: unfinished\n"), Events{"message|1"});
}

TEST(SseParser, ReadsEveryLineEndAndOneBomAtAnySplit) {
  for (std::size_t size = 1; size < 12; ++size) {
    EXPECT_EQ(events_of("\xEF\xBB\xBF"
                        "data: 1\r\ndata: 2\r\n\r\ndata: 3\r\r\xEF\xBB\xBF"
                        "data: 4\n\n",
                        size),
              (Events{"message|1\n2", "message|3"}));
  }
}

TEST(SseParser, KeepsTheIdOfFinishedEventsAndTheRetryTime) {
  using namespace std::string_view_literals;
  SseParser parser;
  read_in_pieces(parser, "id: 1\nretry: 500\n\nid: a\0b\nretry: -1\nretry:\ndata: x\n\nid: 2\n"sv, 5);
  EXPECT_EQ(parser.last_event_id(), "1");
  EXPECT_EQ(parser.retry(), Duration(500));
}

TEST(SseParser, RefusesAnEventPastTheLimitButNotManySmallOnes) {
  std::string small_events;
  std::string many_lines;
  for (int count = 0; count < 100; ++count) {
    small_events += "data: 0123456789\n\n";
    many_lines += "data: 0123456789\n";
  }
  for (const std::string& large : {many_lines, std::string(200, 'x')}) {
    SseParser parser(100);
    EXPECT_EQ(read_in_pieces(parser, small_events, 1000).size(), 100);
    EXPECT_FALSE(parser.overflowed());
    EXPECT_EQ(read_in_pieces(parser, large + "\n\ndata: after\n\n", 7), Events{});
    EXPECT_TRUE(parser.overflowed());
  }
}

RC_GTEST_PROP(SseParser, SplittingChangesNothing, ()) {
  std::string stream;
  for (const auto& part : *rc::gen::container<Events>(
           rc::gen::element<std::string>("data:", "event:", "id", ":", " ", "x", "\n", "\n", "\r", "\r\n"))) {
    stream += part;
  }
  RC_ASSERT(events_of(stream, *rc::gen::inRange<std::size_t>(1, 9)) == events_of(stream, stream.size() + 1));
}

}  // namespace
}  // namespace engine::net
