"""Draws ratios as a bar chart, in SVG."""

from html import escape

WIDTH, LABELS, ROW, TOP = 760, 330, 22, 36


def draw(title: str, ratios: list[tuple[str, float]]) -> str:
    """A bar for each ratio, beside a line at 1. Those below it are grey."""
    unit = (WIDTH - LABELS - 50) / max(1.0, *(ratio for _, ratio in ratios))
    bottom = TOP + ROW * len(ratios)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 24}" font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="8" y="20" font-weight="bold">{escape(title)}</text>',
    ]
    for row, (label, ratio) in enumerate(ratios):
        y, length = TOP + ROW * row, ratio * unit
        parts += [
            f'<text x="{LABELS - 8}" y="{y + 13}" text-anchor="end">{escape(label)}</text>',
            f'<rect x="{LABELS}" y="{y}" width="{length:.0f}" height="{ROW - 5}" fill="{"#2b6cb0" if ratio >= 1 else "#a0aec0"}"/>',
            f'<text x="{LABELS + max(length, unit) + 6:.0f}" y="{y + 13}">{ratio:.2f}×</text>',
        ]
    parts += [
        f'<path d="M{LABELS + unit:.0f} {TOP - 4}V{bottom}" stroke="black" stroke-dasharray="3"/>',
        f'<text x="{LABELS + unit:.0f}" y="{bottom + 15}" text-anchor="middle">as fast</text>',
        "</svg>\n",
    ]
    return "\n".join(parts)
