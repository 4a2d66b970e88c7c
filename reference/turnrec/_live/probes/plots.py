"""A report's contrasts as a picture."""

from pathlib import Path

from matplotlib.figure import Figure

from turnrec._core.text import counted
from turnrec._core.types import Json
from turnrec._files.write import created


def plot(report: Json, path: Path) -> None:
    contrasts, margin = report["contrasts"], report["margin"] * 100
    figure = Figure(figsize=(8, 1.5 + 0.36 * len(contrasts)), dpi=110, layout="constrained")
    axes = figure.subplots()
    axes.axvspan(-margin, margin, color="0.93")
    axes.axvline(0, color="0.4", linewidth=0.8)
    for row, contrast in enumerate(contrasts):
        colour = "#0b5cad" if contrast["verdict"] == "differs" else "0.35"
        axes.hlines(row, contrast["low"] * 100, contrast["high"] * 100, colour, linewidth=2)
        axes.plot(contrast["difference"] * 100, row, "o", color=colour, clip_on=False)
    rows = range(len(contrasts))
    axes.set_yticks(rows, [contrast["name"] for contrast in contrasts])
    axes.secondary_yaxis("right").set_yticks(
        rows, [f"{each['verdict']} ({counted(each['pairs'], 'pair')})" for each in contrasts]
    )
    axes.set(xlim=(-100, 100), ylim=(max(len(contrasts), 1) - 0.5, -0.5))
    axes.set_xlabel(f"Difference in points, with its 95% interval. Shaded: ±{margin:g}")
    model = ascii(report["model"])[1:-1][-60:]  # The font has few scripts.
    title = f"{report['probe'].capitalize()}: {model}, {counted(report['items'], 'item')}"
    figure.suptitle(title, parse_math=False)
    with created(path, force=True) as file:
        figure.savefig(file, format="png")
