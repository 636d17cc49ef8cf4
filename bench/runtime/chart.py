"""Draws the comparison as SVG: a panel of bars for each measure."""

from collections.abc import Iterator
from html import escape

from bench.runtime.comparison import ENGINE, WITH_ENCODER, Comparison

COLUMNS = 3
PANEL_WIDTH, PANEL_HEIGHT = 310, 120
NAME_WIDTH, MAX_BAR, ROW_HEIGHT = 115, 130, 20
MARGIN = 16


def panel(comparison: Comparison) -> Iterator[str]:
    yield f'<text y="12" font-weight="bold">{escape(comparison.label)}</text>'
    figures = {name: value for name, value in comparison.figures.items() if name != WITH_ENCODER}
    largest = max(figures.values())
    for row, (name, value) in enumerate(figures.items(), start=1):
        top, width = row * ROW_HEIGHT + 2, MAX_BAR * value / largest
        colour = "#0969da" if name == ENGINE else "#afb8c1"
        yield f'<text y="{top + 11}">{escape(name)}</text>'
        yield f'<rect x="{NAME_WIDTH}" y="{top}" width="{width:.1f}" height="14" fill="{colour}"/>'
        yield f'<text x="{NAME_WIDTH + width + 4:.1f}" y="{top + 11}">{rounded(value)}</text>'


def rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 1 else f"{value:.2f}"


def chart(comparisons: list[Comparison]) -> str:
    rows = -(-len(comparisons) // COLUMNS)
    size = f'width="{COLUMNS * PANEL_WIDTH + MARGIN}" height="{rows * PANEL_HEIGHT + MARGIN}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">',
        f'<rect {size} fill="white"/>',
    ]
    for index, comparison in enumerate(comparisons):
        row, column = divmod(index, COLUMNS)
        left, top = MARGIN + column * PANEL_WIDTH, MARGIN + row * PANEL_HEIGHT
        lines += [f'<g transform="translate({left} {top})">', *panel(comparison), "</g>"]
    return "\n".join([*lines, "</svg>\n"])
