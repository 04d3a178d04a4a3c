"""Draws ratios as a bar chart, in SVG, and reads them from Markdown tables."""

from __future__ import annotations

import re
from html import escape

WIDTH, LABELS, ROW, TITLE = 760, 330, 22, 36

Ratios = list[tuple[str, float]]


def read_ratios(markdown: str, rival: str, heading: str) -> Ratios:
    """The ratios after the column `rival`, in the tables whose first title is `heading`.

    A label that starts in lower case continues the one above it, from the colon on.
    """
    ratios = []
    for table in re.findall(r"(?:^\|.*\n?)+", markdown, re.MULTILINE):
        titles, *rows = ([cell.strip(" `*×") for cell in line.strip(" |").split("|")] for line in table.splitlines())
        if titles[0] != heading or rival not in titles:
            continue
        column, label = titles.index(rival) + 1, ""
        for row in rows[1:]:
            label = f"{label.partition(':')[0]}: {row[0]}" if row[0][:1].islower() and ":" in label else row[0]
            try:
                ratios.append((label, float(row[column])))
            except (IndexError, ValueError):
                raise ValueError(f"the row '{label}' has no ratio after the column {rival}") from None
    return ratios


def draw(groups: dict[str, Ratios]) -> str:
    """Under each title, a bar for each ratio, beside a line at 1. Those below it are grey."""
    unit = (WIDTH - LABELS - 50) / max(1.0, *(ratio for ratios in groups.values() for _, ratio in ratios))
    parts, y = [], 0
    for title, ratios in groups.items():
        parts.append(f'<text x="8" y="{y + 20}" font-weight="bold">{escape(title)}</text>')
        top = y = y + TITLE
        for label, ratio in ratios:
            length = ratio * unit
            parts += [
                f'<text x="{LABELS - 8}" y="{y + 13}" text-anchor="end">{escape(label)}</text>',
                f'<rect x="{LABELS}" y="{y}" width="{length:.0f}" height="{ROW - 5}" fill="{"#2b6cb0" if ratio >= 1 else "#a0aec0"}"/>',
                f'<text x="{LABELS + max(length, unit) + 6:.0f}" y="{y + 13}">{ratio:.2f}×</text>',
            ]
            y += ROW
        parts.append(f'<path d="M{LABELS + unit:.0f} {top - 4}V{y}" stroke="black" stroke-dasharray="3"/>')
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + 24}" font-family="sans-serif" font-size="13">',
            '<rect width="100%" height="100%" fill="white"/>',
            *parts,
            f'<text x="{LABELS + unit:.0f}" y="{y + 15}" text-anchor="middle">as fast</text>',
            "</svg>\n",
        ]
    )
