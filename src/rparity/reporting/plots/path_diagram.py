"""The path diagram of a structural equation model."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np

from rparity.base import numbers
from rparity.base.checks import Range, checked
from rparity.data import Label, label
from rparity.errors import InputError, require_known
from rparity.fitting.wording import Row
from rparity.models.sem.fit import SemFit
from rparity.models.sem.write_up import structure_of
from rparity.reporting.paper.grid import marks, marks_in_words
from rparity.reporting.paper.models import USUAL_STARS
from rparity.reporting.plots import canvas as cv
from rparity.reporting.plots import words
from rparity.reporting.plots.canvas import Axes
from rparity.reporting.plots.path_routes import Diagram, Edge
from rparity.results import description_of

_FONT_SIZE = 9
_MOST_VARIABLES = 80


@checked
def plot_sem(
    fit: SemFit,
    *,
    standardize: bool | None = None,
    group: Label | None = None,
    indicators: bool = True,
    covariances: bool = True,
    stars: bool = True,
    digits: Annotated[int, Range(1, 6, closed=True)] = 2,
    labels: Mapping[str, str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a path diagram, with ellipses for latent variables and rectangles for observed ones.

    An arrow is a loading or a path, and is dashed if it was fixed. A curve with two heads is a
    covariance. Each outcome has its R². Variances, means, fixed covariances and parameters fixed at
    zero are not drawn.

    Args:
        fit: A fit of `sem`, `cfa` or `growth`.
        standardize: Whether to show standardized estimates, in which covariances are correlations.
            By default they are shown, except for a growth model, whose loadings are its times.
        group: The group to draw, for a fit with groups. By default, the first.
        indicators: Whether to draw the indicators. False leaves the structural model alone.
        covariances: Whether to draw the covariances.
        stars: Whether to mark p-values below .05, .01 and .001.
        digits: The number of decimals.
        labels: A dict from the names of observed or latent variables to the labels to print.
        ax: The matplotlib axes to draw on. By default a new figure is made, as large as is needed.

    Returns:
        The matplotlib axes. Their `figure.savefig()` saves the plot.

    In R:
        `lavaan::lav_plot(fit)` draws the same model, without the estimates.

    Examples:
        >>> import rparity as rp
        >>> pupils = rp.datasets.load("lavaan::HolzingerSwineford1939")
        >>> fit = rp.cfa("visual =~ x1 + x2 + x3; speed =~ x7 + x8 + x9", pupils)
        >>> ax = rp.plot_sem(fit, labels={"visual": "Visual ability"})
    """
    described, built = description_of(fit).with_labels(labels), structure_of(fit)
    for doubt in (doubt for doubt in described.cautions() if doubt.failed):
        raise InputError(f"There are no estimates to draw, since {doubt.text}.")
    standardize = "growth" not in fit.handle.title if standardize is None else standardize
    table, shares = fit.coefficients(standardize=standardize), fit.r_squared()
    table = table.assign(is_fixed=fit.coefficients()["std_error"] == 0)
    if group is not None or built.groups:
        group = next(iter(built.groups)) if group is None else label(group)
        require_known([group], built.groups, "The fit has no group")
        table, shares = (own[own["group"] == group] for own in (table, shares))
    table = table[table["op"].isin(["=~", "~", "~~"])]
    names = list(dict.fromkeys(table[["lhs", "rhs"]].to_numpy().ravel()))
    require_known(labels or (), names, "`labels` names no variable of the model:")
    paths = table[table["op"] == "~"]
    names = [n for n in names if indicators or n in {*built.latent, *paths["lhs"], *paths["rhs"]}]
    if not 0 < len(names) <= _MOST_VARIABLES:
        raise InputError(f"A diagram has 1 to {_MOST_VARIABLES} variables. Change `indicators`.")
    texts = {name: cv.wrapped(described.labels.get(name, name), 16) for name in names}
    for row in shares[shares["variable"].isin(paths["lhs"])].dropna().to_dict("records"):
        texts[row["variable"]] += f"\nR² = {_rounded(row['r_squared'], 2)}"
    rows = table[table["lhs"].isin(names) & table["rhs"].isin(names)].to_dict("records")
    edges = [_edge(row, standardize, digits, stars) for row in rows if _is_drawn(row)]
    edges = [edge for edge in edges if covariances or edge.op != "~~"]
    ax = _drawn(Diagram(texts, built.latent, edges), ax)
    where = f" in the group {group}" * bool(group)
    words.note(
        ax,
        f"{'' if standardize else 'un'}standardized estimates{where}",
        "dashed arrows are fixed" * any(edge.is_fixed for edge in edges),
        "covariances are not drawn" * (not covariances),
        *described.analysis_in_words(),
        marks_in_words(USUAL_STARS * stars),
    )
    return ax


def _rounded(value: float, digits: int) -> str:
    return numbers.with_minus(numbers.share(round(value, digits) + 0.0, digits))


def _is_drawn(row: Row) -> bool:
    is_idle = row["is_fixed"] and (row["estimate"] == 0 or row["op"] == "~~")
    return row["lhs"] != row["rhs"] and not is_idle


def _edge(row: Row, standardize: bool, digits: int, stars: bool) -> Edge:
    figure = numbers.with_minus(numbers.number(row["estimate"], digits))
    figure = _rounded(row["estimate"], digits) if standardize else figure
    figure += marks(row["p_value"], USUAL_STARS * (stars and not row["is_fixed"]))
    ends = (row["rhs"], row["lhs"]) if row["op"] == "~" else (row["lhs"], row["rhs"])
    return Edge(ends, row["op"], figure, row["is_fixed"])


def _drawn(diagram: Diagram, ax: Axes | None) -> Axes:
    """A figure of our own is at the diagram's scale. In a caller's axes the text is scaled too."""
    from matplotlib.patches import Ellipse, FancyArrowPatch, Rectangle

    ax, (low, high) = cv.canvas(ax, "", ""), diagram.bounds()
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), xticks=[], yticks=[])
    ax.spines[:].set_visible(False)
    scale = 1.0
    if ax.get_label() == cv.OURS:
        figure: Any = ax.figure
        figure.set_size_inches(np.maximum(high - low + 0.25, (4.2, 1)))
    else:
        scale = min(np.divide(ax.bbox.size, ax.figure.dpi) / (high - low))
        ax.set_aspect("equal")
    size = _FONT_SIZE * scale
    lettering: dict[str, Any] = {"ha": "center", "va": "center", "color": cv.INK}
    for name, text in diagram.texts.items():
        (x, y), (width, height) = diagram.centres[name], diagram.sizes[name]
        box = Rectangle((x - width / 2, y - height / 2), width, height)
        shape = Ellipse((x, y), width, height) if name in diagram.latent else box
        ax.add_patch(shape).set(facecolor="white", edgecolor=cv.INK, linewidth=0.9)
        cv.as_text(ax.text(x, y, text, fontsize=size, **lettering))
    lettering["bbox"] = {"facecolor": "white", "edgecolor": "none", "pad": 1.6}
    for edge, route, (x, y) in zip(diagram.edges, diagram.routes, diagram.spots, strict=True):
        style: dict[str, Any] = {"color": cv.GREY if edge.op == "~~" else cv.INK}
        style["linewidth"] = 1.1 if edge.op == "~" else 0.7
        ax.plot(*route[2:-2].T, linestyle=cv.DASHED if edge.is_fixed else "-", **style)
        style |= {"arrowstyle": "-|>", "mutation_scale": size, "shrinkA": 0, "shrinkB": 0}
        for own in (route, route[::-1])[: 1 + (edge.op == "~~")]:
            ax.add_patch(FancyArrowPatch(own[-4], own[-1], **style))
        cv.as_text(ax.text(x, y, edge.text, fontsize=0.85 * size, **lettering))
    return ax
