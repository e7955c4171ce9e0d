#!/usr/bin/env python3
"""Draw the race's printed results as an SVG bar chart, one bar a workload."""

import argparse
import re
from html import escape
from pathlib import Path
from typing import NamedTuple

RATIO_LINE = re.compile(r"^(\S+): (\d+(?:\.\d+)?)x as fast as (.+?) \(target ", re.MULTILINE)

WIDTH, MARGIN, HEADER, FOOTER = 720, 20, 52, 34
ROW, BAR_HEIGHT = 28, 18
# The space left of the bars holds the workloads, and the space right of them the ratios and peers.
BAR_LEFT, BAR_LENGTH = 160, 310
INK, MUTED, BAR = "#1f2328", "#59636e", "#4c8fd6"


class Result(NamedTuple):
    ratio: float
    peer: str


def parse(printed: str) -> dict[str, Result]:
    """Read the ratios in order. A workload raced several times keeps its middle result."""
    races: dict[str, list[Result]] = {}
    for name, ratio, peer in RATIO_LINE.findall(printed):
        races.setdefault(name, []).append(Result(float(ratio), peer))
    return {name: sorted(results)[(len(results) - 1) // 2] for name, results in races.items()}


def draw(results: dict[str, Result]) -> str:
    title = "pathsum: times as fast as the fastest peer"
    bottom = HEADER + ROW * len(results)
    height = bottom + FOOTER
    unit = BAR_LENGTH / max(1.0, *(result.ratio for result in results.values()))
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}" role="img" fill="{INK}" font-size="13" '
        'font-family="Helvetica, Arial, sans-serif">',
        f"<title>{title}</title>",
        f'<rect width="{WIDTH}" height="{height}" rx="6" fill="#fff"/>',
        f'<text x="{MARGIN}" y="32" font-size="16" font-weight="bold">{title}</text>',
    ]
    for number, (name, (ratio, peer)) in enumerate(results.items()):
        top = HEADER + ROW * number + (ROW - BAR_HEIGHT) // 2
        baseline = top + 14
        label = BAR_LEFT + max(ratio, 1.0) * unit + 8
        parts += [
            f'<text x="{BAR_LEFT - 10}" y="{baseline}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{BAR_LEFT}" y="{top}" width="{ratio * unit:.1f}" height="{BAR_HEIGHT}" '
            f'fill="{BAR}"/>',
            f'<text x="{label:.1f}" y="{baseline}"><tspan font-weight="bold">{ratio:.1f}&#215;'
            f'</tspan><tspan fill="{MUTED}">&#160;vs {escape(peer)}</tspan></text>',
        ]
    parity = BAR_LEFT + unit
    parts += [
        f'<path d="M{parity:.1f} {HEADER}V{bottom + 4}" stroke="{INK}" stroke-dasharray="3 3"/>',
        f'<text x="{parity:.1f}" y="{bottom + 18}" text-anchor="middle" font-size="12" '
        f'fill="{MUTED}">1&#215; = the peer</text>',
        "</svg>",
    ]
    return "\n".join(parts) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, metavar="RESULTS.txt", help="what the race printed")
    parser.add_argument("out", type=Path, metavar="OUT.svg")
    options = parser.parse_args()
    try:
        results = parse(options.results.read_text(encoding="utf-8", errors="replace"))
        if not results:
            parser.error(f"{options.results} holds no ratios from the race")
        options.out.write_text(draw(results), encoding="utf-8")
    except OSError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
