"""A race's report as Markdown, and as a plot of quality against speed."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from spacy_fusion.files import replacing_file
from spacy_fusion_train.evaluate.markdown import render_scores, render_table

_COSTS = {
    "start-up, s": ("start_up", ".1f"),
    "s alone": ("seconds_alone", ".3f"),
    "s batched": ("seconds_batched", ".3f"),
    "GB alone": ("gigabytes_alone", ".2f"),
    "GB batched": ("gigabytes_batched", ".2f"),
}


def render_race(report: Mapping[str, Any]) -> str:
    systems = report["systems"]
    label = {name: system["label"] for name, system in systems.items()}
    scores = {system["label"]: system["scores"] for system in systems.values()}
    scores |= {f"{label[one['system']]} minus {label[one['against']]}": one["scores"] for one in report["gains"]}
    costs = [[one["label"], *(format(one[key], form) for key, form in _COSTS.values())] for one in systems.values()]
    lines = [
        f"{label[one['system']]} against {label[one['against']]}: {one['speed_batched']:.1f} times the speed in "
        f"batches, {one['speed_alone']:.1f} times one at a time; {one['memory']:.2f} of the memory"
        for one in report["ratios"]
    ]
    for system in (one for one in systems.values() if one["stages"]):
        stages = sorted(system["stages"].items(), key=lambda stage: -stage[1])
        lines.append(f"{system['label']}, ms an article: " + ", ".join(f"{name} {1000 * s:.0f}" for name, s in stages))
    conditions = f"{report['articles']} articles of {report['words']:.0f} words, {report['threads']} threads"
    tables = render_scores(scores), render_table(["", *_COSTS], costs)
    return "\n\n".join([*tables, "\n".join(lines), f"{conditions}, 95% intervals"])


def draw_race(report: Mapping[str, Any], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 4.4), layout="constrained", dpi=130)
    axes = figure.add_subplot(xscale="log", xlabel="Articles a second (log scale)", ylabel="ROUGE-1")
    systems = list(report["systems"].values())
    for system in systems:
        speed, rouge = 1 / system["seconds_batched"], system["scores"]["rouge1"]
        colour = "#c2410c" if system["stages"] else "#475569"
        axes.vlines(speed, rouge["low"], rouge["high"], colour, alpha=0.3)
        axes.plot(speed, rouge["mean"], "o", color=colour)
        end, offset, side = (rouge["high"], 3, "bottom") if _is_on_top(system, systems) else (rouge["low"], -3, "top")
        name = system["label"].replace(", ", "\n")
        axes.annotate(
            name, (speed, end), (0, offset), textcoords="offset points", ha="center", va=side, color=colour, size=8
        )
    axes.margins(0.1, 0.15)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_title(f"{report['articles']} articles, {report['threads']} CPU threads, 95% intervals", size=10)
    with replacing_file(path) as partial:
        figure.savefig(partial, format=path.suffix.removeprefix("."))


def _is_on_top(system: Mapping[str, Any], systems: Sequence[Mapping[str, Any]]) -> bool:
    """Whether it scores above the system nearest in speed, from which its label should turn away."""

    def distance(other: Mapping[str, Any]) -> float:
        return math.inf if other is system else abs(math.log(other["seconds_batched"] / system["seconds_batched"]))

    return bool(system["scores"]["rouge1"]["mean"] >= min(systems, key=distance)["scores"]["rouge1"]["mean"])
