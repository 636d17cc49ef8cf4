#include "planning/plan.hpp"

#include <gtest/gtest.h>

namespace engine::planning {
namespace {

TEST(Plan, ReadsAListAmongProseAndReadsItsOwnChecklistBack) {
  Plan plan = parse_plan("Here is the plan:\r\n\r\n1. Find it\r\n   - a detail\r\n2) Fix it\r\nGood luck.");
  plan.front().done = true;
  EXPECT_EQ(as_checklist(plan), "1. [x] Find it\n2. [ ] Fix it\n");
  EXPECT_EQ(parse_plan(as_checklist(plan)), plan);
}

TEST(Plan, OnlyARequestWithThreeStepsIsPlanned) {
  for (const char* request : {
           "Research the three largest vendors, compare their prices, and write a report.",
           "First read the log. Then fix the bug, and finally run the tests.",
           "1. Lies die Datei\n2. Korrigiere sie\n3. Teste alles",
           "Please:\n- add a flag\n- update the docs\n- commit",
       }) {
    EXPECT_TRUE(plainly_has_several_steps(request)) << request;
  }
  for (const char* request : {
           "Find the latest commit on the main branch and summarize what changed",
           "What should I read first, and then what?",
           "I like apples, pears, and plums.",
           "Explain this:\n```\n1. a\n2. b\n3. c\n```",
           "Is 1.5 more than 1.25?",
           "",
       }) {
    EXPECT_FALSE(plainly_has_several_steps(request)) << request;
  }
}

}  // namespace
}  // namespace engine::planning
