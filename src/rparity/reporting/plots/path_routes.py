"""The curves of a path diagram, and the places of their numbers, in inches."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rparity.reporting.plots.path_layout import Arrow, laid_out

Points = NDArray[np.float64]

_STEPS = np.linspace(0, 1, 241)[:, None]
_BENDS = tuple(way * size for size in (0.22, 0.4, 0.6, 0.85) for way in (1, -1))
_ALONG = (0.5, 0.6, 0.4, 0.68, 0.32, 0.76, 0.24, 0.83)


class Edge(NamedTuple):
    ends: Arrow
    op: str
    text: str
    is_fixed: bool


class Diagram:
    """`routes` has the points of each edge, and `spots` the place of its text."""

    def __init__(
        self, texts: Mapping[str, str], latent: Collection[str], edges: Sequence[Edge]
    ) -> None:
        self.texts, self.latent, self.edges = texts, latent, edges
        self.sizes = {name: self._size(name) for name in texts}
        loadings, self._paths = ([e.ends for e in edges if e.op == op] for op in ("=~", "~"))
        self._layout = laid_out(self.sizes, loadings, self._paths)
        self.centres = {name: np.array(at) for name, at in self._layout.places.items()}
        self.routes = list(map(self._route, edges))
        self.spots = np.empty((0, 2))
        for at in range(len(edges)):
            self.spots = np.vstack([self.spots, self._spot(at)])

    def _size(self, name: str) -> tuple[float, float]:
        lines = self.texts[name].split("\n")
        width, height = 0.075 * max(map(len, lines)), 0.15 * len(lines)
        if name in self.latent:
            return max(1.3 * width + 0.2, 0.85), 1.3 * height + 0.3
        return max(width + 0.18, 0.42), height + 0.13

    def bounds(self) -> Points:
        """The lower left corner and the upper right one."""
        halves = ((self.centres[name], np.divide(size, 2)) for name, size in self.sizes.items())
        corners = (centre + way * half for centre, half in halves for way in (1, -1))
        every, margin = np.vstack([*corners, *self.routes]), np.array([0.25, 0.1])
        return np.array([every.min(axis=0) - margin, every.max(axis=0) + margin])

    def _is_inside(self, points: Points, name: str, margin: float) -> NDArray[np.bool_]:
        offsets = (points - self.centres[name]) / (np.divide(self.sizes[name], 2) + margin)
        return np.asarray(np.linalg.norm(offsets, 2 if name in self.latent else np.inf, 1) < 1)

    def _port(self, name: str, way: int) -> Points:
        """The middle of an indicator's outer (1) or inner (-1) edge, or else a centre."""
        side = self._layout.sides.get(name, (0, 0))
        return np.asarray(self.centres[name] + 0.495 * way * np.multiply(side, self.sizes[name]))

    def _route(self, edge: Edge) -> Points:
        """The flattest curve that passes through no other variable."""
        sides = [self._layout.sides.get(name) for name in edge.ends]
        is_outside = edge.op == "~~" and None not in sides
        facing = np.dot(sides[1] or (0, 0), np.subtract(*map(self.centres.__getitem__, edge.ends)))
        way = int(np.sign(facing)) if edge.op == "=~" else is_outside
        start, end = (self._port(name, way) for name in edge.ends)
        length = math.dist(start, end)
        across = np.array([start[1] - end[1], end[0] - start[0]]) / length
        bends = np.array(_BENDS if edge.ends[::-1] in self._paths else (0, *_BENDS))
        if edge.op == "~~":
            outward = np.sum([self._layout.bulges[name] for name in edge.ends], axis=0)
            bends = np.multiply(_BENDS, math.copysign(1 + 1.2 / length, across @ outward))

        def curve(bend: float) -> Points:
            """A cubic Bézier curve. Between indicators it leaves and arrives from outside."""
            pulls = [way * (end - start) / 3 + bend * length * across * 2 / 3 for way in (1, -1)]
            if is_outside:
                pulls = [np.multiply(side or 0, 0.2 + abs(bend) * length * 0.8) for side in sides]
            controls = (start, 3 * (start + pulls[0]), 3 * (end + pulls[1]), end)
            points = np.sum(
                [c * _STEPS**k * (1 - _STEPS) ** (3 - k) for k, c in enumerate(controls)], 0
            )
            is_hidden = np.any([self._is_inside(points, name, 0.012) for name in edge.ends], axis=0)
            return np.asarray(points[~is_hidden])

        def obstacles(points: Points) -> int:
            others = (name for name in self.texts if name not in edge.ends)
            return sum(bool(self._is_inside(points, name, 0.05).any()) for name in others)

        return min(map(curve, bends), key=obstacles)

    def _spot(self, at: int) -> Points:
        """The place on an edge that is clearest of variables, other edges and earlier texts."""
        own, others = self.routes[at], (r[::4] for i, r in enumerate(self.routes) if i != at)
        spots, lines = own[np.multiply(_ALONG, len(own)).astype(int)], np.vstack([*others, own[:0]])
        covers = (abs(self.spots - spots[:, None]) < (0.45, 0.15)).all(axis=2).sum(axis=1)
        crosses = (abs(lines - spots[:, None]) < (0.18, 0.06)).all(axis=2).any(axis=1)
        hides = sum(self._is_inside(spots, name, 0.08) for name in self.texts)
        return np.asarray(spots[np.argmin(3 * (covers + hides) + crosses)])
