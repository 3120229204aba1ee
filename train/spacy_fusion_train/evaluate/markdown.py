"""Reports as Markdown tables, each figure with half the width of its interval."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

Figures = Mapping[str, Mapping[str, float]]  # by metric, its mean, low and high


def render_scores(scores: Mapping[str, Figures]) -> str:
    metrics = _metrics(scores.values())
    return render_table(["", *metrics], [[label, *_cells(figures, metrics)] for label, figures in scores.items()])


def render_comparison(report: Mapping[str, Any]) -> str:
    """Each system above its published row, then the paired differences."""
    metrics = _metrics(report["scores"].values())
    rows = []
    for label, figures in report["scores"].items():
        seen = report["examples_seen"].get(label)
        rows.append([label, f"{seen:,}" if seen else "", *_cells(figures, metrics)])
        if published := report["published"].get(label):
            rows.append(["*published*", "", *(f"*{published[key]}*" if key in published else "" for key in metrics)])
    rows += [[label, "", *_cells(figures, metrics, sign="+")] for label, figures in report["gains"].items()]
    table = render_table(["", "rows seen", *metrics], rows)
    return f"{table}\n\n{report['examples']} examples, 95% intervals\n{report['signature']}"


def _metrics(systems: Iterable[Figures]) -> list[str]:
    return list(dict.fromkeys(metric for figures in systems for metric in figures))


def _cells(figures: Figures, metrics: Sequence[str], sign: str = "") -> list[str]:
    found = map(figures.get, metrics)
    return [f"{one['mean']:{sign}.1f} ±{(one['high'] - one['low']) / 2:.1f}" if one else "" for one in found]


def render_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(3, *map(len, cells)) for cells in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
