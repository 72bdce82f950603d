"""Where each feature's rows stand on the Features sheet, for the formulas that refer to them."""

from dataclasses import dataclass
from itertools import accumulate

from tablebayes.editing.definitions import FIRST, SECOND
from tablebayes.excel.cells import Area, address
from tablebayes.model.feature import Feature
from tablebayes.model.state import ModelState

CLASS_HEADER = ("class", "count", "probability", "adjustment", "points")
SINGLE_HEADER = ("feature", "class", "group", "count", "probability", "share", "weight", "points", "total", *FIRST)
PAIR_HEADER = (*SINGLE_HEADER, *SECOND, "independent")
POSITION = {name: at for at, name in enumerate(PAIR_HEADER)}


@dataclass(frozen=True)
class FeatureRows:
    """One feature's rows: all its lines for the first class, then for the second, and so on."""

    feature: Feature
    top: int

    @property
    def groups(self) -> int:
        return self.feature.share.size

    @property
    def lines(self) -> int:
        """The groups, and "(no evidence)" if the feature has that line."""
        return len(self.feature.lines)

    @property
    def height(self) -> int:
        return self.lines * int(self.feature.probability.shape[-1])

    def cell(self, column: str, class_: int = 0, group: int = 0) -> str:
        return address(self.top + class_ * self.lines + group, POSITION[column])

    def of_class(self, column: str, class_: int = 0) -> Area:
        """The cells of a class's groups."""
        return self.stretch(column, class_ * self.lines, self.groups)

    def whole(self, column: str) -> Area:
        return self.stretch(column, 0, self.height)

    def stretch(self, column: str, start: int, height: int) -> Area:
        return Area(self.top + start, POSITION[column], self.top + start + height - 1, POSITION[column])


def feature_rows_of(model: ModelState) -> list[FeatureRows]:
    tops = accumulate((len(feature.lines) * len(model.classes) for feature in model.shown), initial=1)
    return [FeatureRows(feature, top) for feature, top in zip(model.shown, tops, strict=False)]


def class_cell(column: str, class_: int) -> str:
    return address(1 + class_, CLASS_HEADER.index(column))


def class_area(column: str, classes: int) -> Area:
    return Area(1, CLASS_HEADER.index(column), classes, CLASS_HEADER.index(column))
