"""Where the variables of a path diagram stand, in inches, with causes to the left of effects."""

import graphlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

Arrow = tuple[str, str]
Places = dict[str, tuple[float, float]]

_BETWEEN_COLUMNS = 1.15
_BESIDE_INDICATORS = 0.14
_BESIDE_OTHERS = 0.5
_UNDER_A_ROW = 0.75


class Layout(NamedTuple):
    """`sides` has, for each indicator that stands by its factor, the direction away from it.

    `bulges` has, for each variable, the side on which a covariance's curve has room.
    """

    places: Places
    sides: Places
    bulges: Places


def laid_out(
    sizes: Mapping[str, tuple[float, float]], loadings: Sequence[Arrow], paths: Sequence[Arrow]
) -> Layout:
    """`sizes` are widths and heights. Indicators stand outside the structural model."""
    structural = {name for arrow in paths for name in arrow} | {factor for factor, _ in loadings}
    general = _general_factors(loadings, paths)
    specific = {item for factor, item in loadings if factor not in general}
    loadings = [arrow for arrow in loadings if arrow[0] not in general or arrow[1] not in specific]
    owners = {item: factor for factor, item in reversed(loadings) if item not in structural}
    items = {name: [item for item in sizes if owners.get(item) == name] for name in sizes}
    arrows = [*paths, *(arrow for arrow in loadings if arrow[1] not in owners)]
    apart = [*owners, *(name for name in general if not items[name])]
    columns = _columns([name for name in sizes if name not in apart], arrows)
    layout, left = Layout({}, {}, {}), 0.0
    for at, column in enumerate(columns):
        side = 1 if at == len(columns) - 1 else -1 if at == 0 else 0
        column.sort(key=lambda name: -_height_of_causes(name, arrows, layout.places))
        rows = [items[name] for name in column if not side]
        width = max(
            [sizes[name][0] for name in column] + [_span(row, sizes, 0) / 1.6 for row in rows]
        )
        x, left = left + width / 2, left + width + _BETWEEN_COLUMNS
        if side:
            _place_outer(layout, column, x, side, items, sizes, loadings)
        else:
            _place_inner(layout, column, columns[0], x, items, sizes)
        has_items = side and any(items[name] for name in column)
        layout.bulges.update(dict.fromkeys(column, (-side if has_items else side or -1, 0)))
    layout.bulges.update(layout.sides)
    for name in general:  # Beyond the indicators, across from the specific factors.
        x = max(x + sizes[other][0] / 2 for other, (x, _) in layout.places.items())
        layout.places[name] = (x + 2 * _BETWEEN_COLUMNS + sizes[name][0] / 2, 0)
        layout.bulges[name] = (1, 0)
    return layout


def _general_factors(loadings: Sequence[Arrow], paths: Sequence[Arrow]) -> list[str]:
    """Of a bifactor model: each has every indicator of two other factors."""
    items = {factor: {item for own, item in loadings if own == factor} for factor, _ in loadings}
    within = {name: sum(own < every for own in items.values()) for name, every in items.items()}
    return [] if paths else [name for name, count in within.items() if count > 1]


def _columns(names: list[str], arrows: Sequence[Arrow]) -> list[list[str]]:
    """Each variable comes after all its causes. A loop is opened at its last arrow."""
    causes: dict[str, set[str]] = {name: set() for name in names}
    for cause, effect in arrows:
        causes[effect].add(cause)
        try:
            graphlib.TopologicalSorter(causes).prepare()
        except graphlib.CycleError:
            causes[effect].remove(cause)
    depths: dict[str, int] = {}
    for name in graphlib.TopologicalSorter(causes).static_order():
        depths[name] = max((depths[cause] + 1 for cause in causes[name]), default=0)
    columns = defaultdict(list)
    for name in names:
        columns[depths[name]].append(name)
    return [columns[depth] for depth in sorted(columns)]


def _height_of_causes(name: str, arrows: Sequence[Arrow], places: Places) -> float:
    heights = [places[cause][1] for cause, effect in arrows if effect == name and cause in places]
    return float(np.mean(heights)) if heights else 0.0


def _span(names: Sequence[str], sizes: Mapping[str, tuple[float, float]], axis: int) -> float:
    return sum(sizes[name][axis] + _BESIDE_INDICATORS for name in names)


def _centres(lengths: Sequence[float]) -> list[float]:
    """Of stretches that follow one another, from the highest down, around zero."""
    ends = np.cumsum(lengths)
    return (sum(lengths) / 2 - ends + np.divide(lengths, 2)).tolist()  # type: ignore[no-any-return]


def _place_outer(
    layout: Layout,
    column: list[str],
    x: float,
    side: int,
    items: Mapping[str, list[str]],
    sizes: Mapping[str, tuple[float, float]],
    loadings: Sequence[Arrow],
) -> None:
    """The first or last column, with its indicators in a column beyond it."""
    # Factors that all have the same indicators, as in a growth model, stand before them together.
    placed = {item for name in column for item in items[name]}
    is_shared = any(f in column and not items[f] and item in placed for f, item in loadings)
    blocks = [column] if is_shared else [[name] for name in column]
    stacks = [[item for name in block for item in items[name]] for block in blocks]
    room = 1 + is_shared  # Two arrows end at each indicator.
    heights = [
        max(
            room * _span(stack, sizes, 1) + 0.15,
            sum(sizes[name][1] + _BESIDE_OTHERS * room for name in block),
        )
        for block, stack in zip(blocks, stacks, strict=True)
    ]
    reach = max(sizes[name][0] for name in column) / 2 + _BETWEEN_COLUMNS * 0.85 * room
    for block, stack, y, height in zip(blocks, stacks, _centres(heights), heights, strict=True):
        for name, offset in zip(block, _centres([height / len(block)] * len(block)), strict=True):
            layout.places[name] = (x, y + offset)
        pitches = [room * (sizes[item][1] + _BESIDE_INDICATORS) for item in stack]
        for item, offset in zip(stack, _centres(pitches), strict=True):
            layout.places[item] = (x + side * (reach + sizes[item][0] / 2), y + offset)
            layout.sides[item] = (side, 0)


def _place_inner(
    layout: Layout,
    column: list[str],
    first: list[str],
    x: float,
    items: Mapping[str, list[str]],
    sizes: Mapping[str, tuple[float, float]],
) -> None:
    """Mediators stand above and below the direct paths, with their indicators in a row beyond."""
    middle = max(abs(layout.places[name][1]) for name in first)
    reached = dict.fromkeys((1, -1), min(middle, 1.5) + 0.75)
    for at, name in enumerate(column):
        side = 1 if at < (len(column) + 1) // 2 else -1
        y = reached[side] + sizes[name][1] / 2
        layout.places[name] = (x, side * y)
        reached[side] += sizes[name][1] + _BESIDE_OTHERS
        widths = [sizes[item][0] + _BESIDE_INDICATORS for item in items[name]]
        far = y + sizes[name][1] / 2 + _UNDER_A_ROW
        for item, offset in zip(items[name], _centres(widths), strict=True):
            layout.places[item] = (x - offset, side * (far + sizes[item][1] / 2))
            layout.sides[item] = (0, side)
            reached[side] = max(reached[side], far + sizes[item][1] + _BESIDE_OTHERS)
