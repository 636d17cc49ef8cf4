#pragma once

// Shapes, tables, charts and diagrams have the same markup in all three formats.

#include "documents/extractor/office/package.hpp"

namespace engine::documents::extractor {

/// The text of all that `parent` holds. `links` are those of its part.
std::string text_of_shapes(Package& package, const Relationships& links, const Element& parent);

/// On one line, such as (a+b)/(2).
std::string text_of_equation(const Element& equation);

/// Marks a superscript, since 10 to the 6th must not read as 106.
std::string raised(std::string_view text);
std::string on_one_line(std::string_view text);
/// A row of a Markdown table.
std::string table_row(const std::vector<std::string>& cells);

/// What stands in a table's cell that is part of another.
inline constexpr std::string_view merged_with_left = "(merged left)";
inline constexpr std::string_view merged_with_above = "(merged up)";

}  // namespace engine::documents::extractor
