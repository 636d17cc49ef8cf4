#include "builtins/web/html_text.hpp"

#include <algorithm>
#include <memory_resource>

#include <fmt/format.h>
#include <gumbo.h>

#include "base/regex.hpp"
#include "base/text.hpp"
#include "builtins/web/text_layout.hpp"
#include "security/unicode.hpp"

namespace engine::builtins {
namespace {

constexpr std::size_t max_indent = 8;

std::string_view attribute(const GumboElement& element, const char* name) {
  const GumboAttribute* found = gumbo_get_attribute(&element.attributes, name);
  return found != nullptr ? found->value : "";
}

bool is_hidden(const GumboElement& element) {
  static const RE2 hiding_style(R"((?i)display\s*:\s*none|visibility\s*:\s*hidden)");
  constexpr std::array tags{GUMBO_TAG_SCRIPT,   GUMBO_TAG_STYLE,   GUMBO_TAG_SVG,    GUMBO_TAG_IFRAME,
                            GUMBO_TAG_NOFRAMES, GUMBO_TAG_NOEMBED, GUMBO_TAG_SELECT, GUMBO_TAG_DATALIST};
  return std::ranges::count(tags, element.tag) != 0 ||
         gumbo_get_attribute(&element.attributes, "hidden") != nullptr ||
         RE2::PartialMatch(for_re2(attribute(element, "style")), hiding_style);
}

/// How many line ends separate the element from its neighbours.
int separation_of(GumboTag tag) {
  constexpr std::array paragraphs{
      GUMBO_TAG_TITLE, GUMBO_TAG_H1,         GUMBO_TAG_H2,    GUMBO_TAG_H3,      GUMBO_TAG_H4,
      GUMBO_TAG_H5,    GUMBO_TAG_H6,         GUMBO_TAG_P,     GUMBO_TAG_PRE,     GUMBO_TAG_HR,
      GUMBO_TAG_DL,    GUMBO_TAG_BLOCKQUOTE, GUMBO_TAG_TABLE, GUMBO_TAG_SECTION, GUMBO_TAG_ARTICLE,
      GUMBO_TAG_MAIN,  GUMBO_TAG_HEADER,     GUMBO_TAG_NAV,   GUMBO_TAG_FOOTER,  GUMBO_TAG_ASIDE};
  constexpr std::array lines{GUMBO_TAG_DIV,     GUMBO_TAG_BR,      GUMBO_TAG_UL,     GUMBO_TAG_OL,
                             GUMBO_TAG_LI,      GUMBO_TAG_DT,      GUMBO_TAG_DD,     GUMBO_TAG_TR,
                             GUMBO_TAG_CAPTION, GUMBO_TAG_FORM,    GUMBO_TAG_FIGURE, GUMBO_TAG_FIGCAPTION,
                             GUMBO_TAG_DETAILS, GUMBO_TAG_SUMMARY, GUMBO_TAG_LEGEND, GUMBO_TAG_ADDRESS};
  return std::ranges::count(paragraphs, tag) != 0 ? 2 : static_cast<int>(std::ranges::count(lines, tag));
}

class Renderer {
 public:
  explicit Renderer(net::Url address) : base_(std::move(address)) {}

  /// Keeps its own stack, since a page may nest to any depth.
  std::string render(const GumboNode& root) {
    visit(root);
    while (!open_.empty()) {
      OpenElement& innermost = open_.back();
      const GumboVector& children = innermost.element->children;
      if (innermost.next_child < children.length) {
        visit(*static_cast<const GumboNode*>(children.data[innermost.next_child++]));
      } else {
        leave(innermost);
        open_.pop_back();
      }
    }
    return security::strip_invisible(layout_.text());
  }

 private:
  /// What is written around an element's words, if it has any.
  struct Markers {
    std::string before;
    std::string after;
  };
  struct OpenElement {
    const GumboElement* element;
    Markers markers;
    unsigned next_child = 0;
  };

  void visit(const GumboNode& node) {
    if (node.type == GUMBO_NODE_ELEMENT) {
      if (!is_hidden(node.v.element)) {
        enter(node.v.element);
      }
    } else if (node.type == GUMBO_NODE_TEXT || node.type == GUMBO_NODE_WHITESPACE) {
      if (code_blocks_ > 0) {
        layout_.add_verbatim(node.v.text.text);
      } else {
        layout_.add_words(node.v.text.text);
      }
    }
  }

  void enter(const GumboElement& element) {
    separate(element.tag);
    open_.push_back({&element, markers_for(element)});
    layout_.open_marker(open_.back().markers.before);
    if (element.tag == GUMBO_TAG_BASE) {
      base_ = net::Url::parse_web(attribute(element, "href"), &base_).value_or(base_);
    } else if (element.tag == GUMBO_TAG_IMG && !trim(attribute(element, "alt")).empty()) {
      layout_.add_words(fmt::format("(image: {})", attribute(element, "alt")));
    } else if (element.tag == GUMBO_TAG_PRE) {
      ++code_blocks_;
    } else if (element.tag == GUMBO_TAG_TD || element.tag == GUMBO_TAG_TH) {
      layout_.add_words(" | ");
      ++cells_;
    } else if (element.tag == GUMBO_TAG_UL) {
      list_numbers_.emplace_back();
    } else if (element.tag == GUMBO_TAG_OL) {
      const std::int64_t start = parse_integer(attribute(element, "start")).value_or(1);
      list_numbers_.emplace_back(static_cast<int>(start));
    }
  }

  void leave(const OpenElement& open) {
    const GumboTag tag = open.element->tag;
    if (!open.markers.before.empty() && layout_.close_marker(open.markers.before)) {
      layout_.attach(tag == GUMBO_TAG_PRE && !layout_.text().ends_with('\n') ? "\n" : "");
      layout_.attach(open.markers.after);
    }
    if (tag == GUMBO_TAG_PRE) {
      --code_blocks_;
    } else if (tag == GUMBO_TAG_TD || tag == GUMBO_TAG_TH) {
      --cells_;
    } else if (tag == GUMBO_TAG_UL || tag == GUMBO_TAG_OL) {
      list_numbers_.pop_back();
    }
    separate(tag);
  }

  /// A row stays on one line even if its cells wrap their words in blocks.
  void separate(GumboTag tag) {
    if (cells_ > 0 && code_blocks_ == 0 && (tag == GUMBO_TAG_P || tag == GUMBO_TAG_DIV)) {
      layout_.add_words(" ");
    } else {
      layout_.break_line(separation_of(tag));
    }
  }

  Markers markers_for(const GumboElement& element) {
    if (code_blocks_ > 0) {
      return {};
    }
    if (element.tag >= GUMBO_TAG_H1 && element.tag <= GUMBO_TAG_H6) {
      return {std::string(element.tag - GUMBO_TAG_H1 + 1, '#') + " "};
    }
    switch (element.tag) {
      case GUMBO_TAG_TITLE:
        return {"Title: "};
      case GUMBO_TAG_BLOCKQUOTE:
        return {"> "};
      case GUMBO_TAG_PRE:
        return {"```\n", "```"};
      case GUMBO_TAG_CODE:
        return {"`", "`"};
      case GUMBO_TAG_SUP:
        return {"^"};
      case GUMBO_TAG_DEL:
      case GUMBO_TAG_S:
        return {"~~", "~~"};
      case GUMBO_TAG_LI:
        return {bullet()};
      case GUMBO_TAG_A:
        return link_to(attribute(element, "href"));
      default:
        return {};
    }
  }

  std::string bullet() {
    if (list_numbers_.empty()) {
      return "- ";
    }
    const std::string indent(2 * std::min(list_numbers_.size() - 1, max_indent), ' ');
    auto& number = list_numbers_.back();
    return number ? fmt::format("{}{}. ", indent, (*number)++) : indent + "- ";
  }

  [[nodiscard]] Markers link_to(std::string_view reference) const {
    const auto target = net::Url::parse_web(reference, &base_);
    return target && target->text != base_.text ? Markers{"[", fmt::format("]({})", target->text)}
                                                : Markers();
  }

  net::Url base_;
  TextLayout layout_;
  std::vector<OpenElement> open_;
  /// For each open list, its next number if it is ordered.
  std::vector<std::optional<std::int64_t>> list_numbers_;
  int code_blocks_ = 0;
  int cells_ = 0;
};

}  // namespace

std::string html_to_text(std::string_view html, const net::Url& address) {
  // The tree is freed all at once, since gumbo's own clean-up recurses.
  std::pmr::monotonic_buffer_resource arena;
  GumboOptions options = kGumboDefaultOptions;
  options.userdata = &arena;
  options.allocator = [](void* memory, std::size_t size) {
    return static_cast<std::pmr::monotonic_buffer_resource*>(memory)->allocate(size);
  };
  options.deallocator = [](void* /*memory*/, void* /*block*/) {};
  options.max_errors = 0;
  return Renderer(address).render(*gumbo_parse_with_options(&options, html.data(), html.size())->root);
}

}  // namespace engine::builtins
