"""The bar chart of request rates."""

from pathlib import Path
from statistics import median

_OURS, _OTHERS = "#2563eb", "#a8b0bc"


def draw(title: str, rates: dict[str, list[float]], path: Path) -> None:
    """A bar for each median, the highest on top, with a whisker from lowest to highest."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 0.9 + 0.36 * len(rates)), layout="constrained")
    axes = figure.subplots()
    for name, values in sorted(rates.items(), key=lambda item: median(item[1])):
        middle, label = median(values), name.replace("`", "")
        whisker = [[middle - min(values)], [max(values) - middle]]
        colour = _OURS if name.startswith("turntag") else _OTHERS
        bar = axes.barh(label, middle, xerr=whisker, color=colour, ecolor="#374151")
        axes.bar_label(bar, [f"{middle:,.0f}"], padding=4)
    axes.set_title(title, loc="left")
    axes.margins(x=0.1)
    axes.set_xticks([])
    axes.tick_params(left=False)
    axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path, dpi=130)
