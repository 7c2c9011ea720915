"""Shapes, colours and proportions. The painter and the page's player both take them from here."""

from typing import NamedTuple

import numpy as np

from experiments.report.figures import BLUE, PURPLE, SKY
from model.support.arrays import Floats

WHITE, INK, FAINT, LINE = "#FFFFFF", "#22282F", "#5F6873", "#C5CBD3"
CREW = (BLUE, PURPLE, SKY, INK, "#8C6D31")  # vehicles
SMALLEST_PIECE = 9  # a radius in pixels, however small the nodes are
SMALLEST_TEXT = 9  # pixels
ESTIMATE = BLUE  # of a parameter
WATER = "#BBDCF5"
OVER_GROUND = "#22282F55"  # a road's middle line, or it would vanish in ground of its own shade
LIFT = 1.5  # in radii, how far above its node a token with a text stands, to leave the label in view


class Style(NamedTuple):
    name: str
    shape: str
    fill: str | None
    edge: str = WHITE
    size: float = 1.0  # in node radii
    notable: bool = True  # whether a mark's node is labelled even on a crowded board
    secret: bool = False  # whether only the truth shows its marks

    @property
    def ink(self) -> str:
        """For writing on it: white or black, whichever has a contrast of 4.5 to 1 by WCAG's measure."""
        channels = bytes.fromhex((self.fill or WHITE)[1:7])
        red, green, blue = (((channel / 255 + 0.055) / 1.055) ** 2.4 for channel in channels)
        return WHITE if 0.2126 * red + 0.7152 * green + 0.0722 * blue < 0.18 else "#000000"


class Stroke(NamedTuple):
    """How a line of the map is drawn. Lengths are in pixels."""

    name: str
    colour: str
    width: float
    dashes: tuple[float, ...] = ()

    @property
    def key(self) -> Style:
        return Style(self.name, "dashes" if self.dashes else "line", self.colour, "#0000")


# These lie over the belief, so they are thin, and of no colour that it takes.
SHORE = Stroke("shore or river", "#2F86D0", 1.1)
BARRIER = Stroke("motorway, railway or cliff", INK, 1.5)
AVOIDED = Stroke("to be avoided", "#00838F", 1.8, (2, 3))
EDGE = Stroke("edge of the map", FAINT, 1.5, (8, 5))
OVER_BAND = Stroke("", "#00A86B", 2, (4, 3))
HALO = "#FFFFFF99"  # on either side of a stroke, which would otherwise vanish in the darkest belief


class Sizing(NamedTuple):
    """A node's radius is a `share` of the nodes' spacing, or up to half of it to reach `least` pixels."""

    share: float
    least: float
    most: float

    def radius(self, spacing: float) -> float:
        return max(min(self.share * spacing, self.most), min(spacing / 2, self.least))


AROUND_LABEL = Sizing(0.37, 10, 17)
BESIDE_LABEL = Sizing(0.22, 1, 11)


class Shades(NamedTuple):
    """The steps of a belief's colour scale. The board says at which density each begins."""

    colours: list[str]
    sizes: Floats  # of a disc, its growth past the node in radii; of a road, its width in usual widths


STEPS = 32
_MIDDLES = (np.arange(STEPS) + 0.5) / STEPS
_FIRE = ("#FCF1A8", "#FBE066", "#FBA91B", "#EE6A24", "#C73E4C", "#8A226A", "#4A0C6B")


def node_shades(colour: str) -> Shades:
    """One colour, from nearly clear to nearly solid."""
    return Shades(
        [f"{colour}{round(255 * (0.03 + 0.77 * middle)):02X}" for middle in _MIDDLES], 1.1 * _MIDDLES
    )


def map_shades() -> Shades:
    """From pale yellow through red to purple."""
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in _FIRE])
    channels = [np.interp(_MIDDLES, np.linspace(0, 1, len(stops)), channel) for channel in stops.T]
    colours = [f"#{bytes(rgb).hex()}" for rgb in np.column_stack(channels).astype(np.uint8)]
    return Shades(colours, 0.7 + 0.7 * _MIDDLES)


def _arc(first: float, last: float, radius: float = 1, centre: complex = 0) -> list[complex]:
    """Angles are in degrees."""
    angles = np.linspace(first, last, 2 + int(abs(last - first) / 10))
    return list(centre + radius * np.exp(1j * np.radians(angles)))


def _with_ears(right_ear: list[complex], low: float, high: float) -> list[complex]:
    half = [*_arc(-90, low), *right_ear, *_arc(high, 90)]
    return half + [-point.conjugate() for point in reversed(half)]


_PACMAN = [*_arc(32, 328), 0.3]
_HEM = [complex(x, -0.95 + 0.3 * (n % 2)) for n, x in enumerate(np.linspace(-0.9, 0.9, 7))]
_WHEELS = [*_arc(0, -180, 0.3, 0.62 - 0.55j), *_arc(0, -180, 0.3, -0.62 - 0.55j)]
_OUTLINES = {
    "disc": _arc(0, 360),
    "square": [1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j],
    "diamond": [1.25, 1.25j, -1.25, -1.25j],
    "cross": [point * 1j**turn for turn in range(4) for point in (0.3, 1 + 0.7j, 0.7 + 1j)],
    "plus": [point * 1j**turn for turn in range(4) for point in (1.1 - 0.3j, 1.1 + 0.3j, 0.3 + 0.3j)],
    "triangle": [1.3j, -1.15 - 0.8j, 1.15 - 0.8j],
    "arrow": [1, -1 + 0.85j, -0.5, -1 - 0.85j],
    "mouse": _with_ears(_arc(-55, 151, 0.52, 0.74 + 0.82j), 21, 75),
    "cat": _with_ears([0.95 + 1.35j], 15, 72),
    "star": [(1.35, 0.6)[n % 2] * 1j ** (1 + 0.4 * n) for n in range(10)],
    "dash": [1.2 + 0.3j, -1.2 + 0.3j, -1.2 - 0.3j, 1.2 - 0.3j],
    "line": [1.2 + 0.12j, -1.2 + 0.12j, -1.2 - 0.12j, 1.2 - 0.12j],
    "dashes": [x + step for x in (-1.2, 0.3) for step in (0, 0.24j, 0.9 + 0.24j, 0.9)],
    "van": [-1.1 + 0.7j, 0.55 + 0.7j, 1.1 + 0.05j, 1.1 - 0.55j, *_WHEELS, -1.1 - 0.55j],
    "ghost": [*_arc(0, 180, 0.9, 0.1j), *_HEM],
    **{f"pacman {turn}": [point * 1j**turn for point in _PACMAN] for turn in range(4)},
}
# Each is (corners, 2), reaching about 1 from the origin, with y upward.
SHAPES = {name: np.column_stack([np.real(line), np.imag(line)]) for name, line in _OUTLINES.items()}
