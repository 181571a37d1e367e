"""An evaluation as one HTML page that loads nothing and runs nothing."""

from base64 import b64encode
from html import escape
from io import BytesIO
from pathlib import Path

import matplotlib
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from matinee.evaluation.metrics import BETTER, METRICS
from matinee.evaluation.results import Evaluation, label
from matinee.files import replacing

HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Matinee evaluation</title>
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #222; max-width: 72rem; margin: 2rem auto;
       padding: 0 1rem }
h2 { margin-top: 2.5rem }
img { width: 23rem; max-width: 100% }
.table { overflow-x: auto }
table { border-collapse: collapse; font-size: 0.85rem; font-variant-numeric: tabular-nums }
th, td { padding: 0.3rem 1.2rem 0.3rem 0; border-bottom: 1px solid #ddd; text-align: left;
         white-space: nowrap }
</style>
<h1>Matinee evaluation</h1>"""
STYLE = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "figure.constrained_layout.use": True,
    "figure.figsize": (4.6, 3.7),
    "legend.frameon": False,
    "svg.hashsalt": "matinee",
    "text.parse_math": False,
}


def write_report(found: Evaluation, path: Path) -> None:
    names = {m: METRICS[m].format(k=found.facts["k"]) for m in BETTER if found.scores[m].count()}
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        charts = {
            "Scores": [_ranking(found, metric, name) for metric, name in names.items()],
            "Light and heavy users": [
                _image(_lines(found, found.groups, "group", metric, f"{name} by user activity"))
                for metric, name in names.items()
            ],
            "Calibration": [_calibration(found)] if len(found.calibration) else [],
            "Learning curves": [
                _image(_lines(found, curve, "step", "value", f"{figure}, in training"))
                for (figure,), curve in found.curves.group_by("figure", maintain_order=True)
            ],
        }
    tables, page = found.tables(), [HEAD, f"<p>{escape(found.summary())}</p>"]
    for title in dict.fromkeys([*tables, *(title for title in charts if charts[title])]):
        page += [f"<h2>{title}</h2>", *charts.get(title, [])]
        page += [_table(tables[title])] if title in tables else []
    page += ["<h2>Notes</h2>"] * bool(found.notes) + [f"<p>{escape(n)}</p>" for n in found.notes]
    with replacing(path) as draft:
        draft.write_text("\n".join(page), encoding="utf-8")


def _table(frame: pl.DataFrame) -> str:
    head = "".join(f'<th scope="col">{escape(name)}</th>' for name in frame.columns)
    rows = ("".join(f"<td>{escape(cell)}</td>" for cell in row) for row in frame.iter_rows())
    return f'<div class="table"><table><tr>{head}<tr>{"<tr>".join(rows)}</table></div>'


def _colour(found: Evaluation, algorithm: str) -> str:
    return f"C{found.scores['algorithm'].index_of(algorithm)}"


def _ranking(found: Evaluation, metric: str, name: str) -> str:
    axes = Figure().add_subplot(
        title=f"{name}: {'higher' if BETTER[metric] > 0 else 'lower'} is better"
    )
    rows = found.scores.select("algorithm", metric, f"{metric}_low", f"{metric}_high").drop_nulls()
    for algorithm, value, low, high in rows.sort(pl.col(metric) * BETTER[metric]).iter_rows():
        axes.plot([low, high], [label(algorithm)] * 2, color=_colour(found, algorithm))
        axes.plot([value], [label(algorithm)], "o", color=_colour(found, algorithm))
    axes.margins(y=0.2)
    return _image(axes)


def _lines(found: Evaluation, frame: pl.DataFrame, x: str, y: str, title: str) -> Axes:
    axes = Figure().add_subplot(title=title, xlabel=x)
    for (algorithm,), part in frame.drop_nulls(y).group_by("algorithm", maintain_order=True):
        style = {"marker": "o" if len(part) <= 20 else "", "color": _colour(found, algorithm)}
        axes.plot(part[x].to_list(), part[y].to_list(), label=label(algorithm), **style)  # type: ignore[arg-type]
    axes.figure.legend(loc="outside lower center", ncols=3, fontsize="small")
    return axes


def _calibration(found: Evaluation) -> str:
    title = "Mean rating given, by prediction"
    axes = _lines(found, found.calibration, "predicted", "rating", title)
    middle = found.calibration["predicted"][0]
    axes.axline((middle, middle), slope=1, color="grey", linestyle=":")
    return _image(axes)


def _image(axes: Axes) -> str:
    svg, figure = BytesIO(), axes.get_figure(root=True)
    assert figure is not None
    figure.savefig(svg, format="svg", metadata={"Date": None})
    source = f"data:image/svg+xml;base64,{b64encode(svg.getvalue()).decode()}"
    return f'<img alt="{escape(axes.get_title("left"))}" src="{source}">'
