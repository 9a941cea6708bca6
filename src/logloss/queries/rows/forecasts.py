"""From a forecast's cells to the probability that it gave to what happened, and its loss.

A row can hold several forecasts: a model's, a rival's, the baseline's. Each one's columns carry its prefix.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from logloss.limits import MAGNITUDE
from logloss.queries.dialects import Dialect
from logloss.queries.query import case
from logloss.queries.rows.cells import Cell
from logloss.queries.rows.status import IS_SCORED
from logloss.scales import Scale

#: The clip behind `clipped_log_loss`.
REFERENCE_CLIP = 1e-15
#: `bounded_z` is within this bound, about that of p = 1e-15, so that p = 0 has a logit and no product overflows.
LOGIT_BOUND = 35
#: A tiny logit counts as 0, since some engines refuse to underflow when they square it.
BOUNDED_LOGIT = case(
    ("ABS(z) < 1e-20", 0), (f"ABS(z) < {LOGIT_BOUND}", "z"), ("p > 0.5", LOGIT_BOUND), otherwise=-LOGIT_BOUND
)


@dataclass(frozen=True)
class Forecast(ABC):
    prefix: str
    cells: Sequence[Cell]
    scale: Scale
    clip: float | None

    @property
    def dialect(self) -> Dialect:
        return self.cells[0].dialect

    @abstractmethod
    def steps(self) -> list[dict[str, str]]:
        """The columns that lead from the cells to `q`, the probability given to what happened."""

    @property
    @abstractmethod
    def usable(self) -> str: ...

    @property
    @abstractmethod
    def blank(self) -> str: ...

    @property
    @abstractmethod
    def identity(self) -> list[str]:
        """Columns that are equal in two rows that make the same forecast."""

    @property
    @abstractmethod
    def example(self) -> str:
        """The text of a cell that is not usable."""

    @abstractmethod
    def _logit_loss(self) -> str: ...

    @abstractmethod
    def _extras(self) -> dict[str, str]: ...

    @property
    def unusable(self) -> str:
        """Something is written, and it is no forecast."""
        return f"NOT ({self.blank}) AND NOT COALESCE({self.usable}, FALSE)"

    @property
    def extreme(self) -> str:
        return f"{self.prefix}q < {self.dialect.number(REFERENCE_CLIP)}"

    @property
    def ordinary(self) -> str:
        return f"{self.prefix}q >= {self.dialect.number(REFERENCE_CLIP)}"

    @property
    def certain_miss(self) -> str:
        # From logits q rounds to 0 long before the loss is infinite.
        logit = f"{self.prefix}margin < {self.dialect.number(-MAGNITUDE)}"
        return logit if self.scale.is_log_odds else f"{self.prefix}q = 0"

    def losses(self) -> dict[str, str]:
        """`exact_loss` is 0 for a certain miss: those are counted apart, so that sums stay finite."""
        q, zero = f"{self.prefix}q", self.dialect.number(0)
        if self.scale.is_log_odds:
            loss = self._if_scored(case((self.certain_miss, zero), otherwise=self._logit_loss()))
        else:
            loss = case((f"{q} > 0", f"0 - {self.dialect.ln(q)}"), otherwise=zero)
        error = case((f"{q} <= 1", f"1 - {q}")) if self.dialect.strict_math else f"1 - {q}"
        return {f"{self.prefix}exact_loss": loss, f"{self.prefix}error": error}

    def scores(self) -> dict[str, str]:
        """`loss` under the clip in force, `brier`, and what else the forecast's shape offers."""
        columns = {"loss": self.clipped(f"{self.prefix}exact_loss")} | self._extras()
        return {self.prefix + name: sql for name, sql in columns.items()}

    def clipped(self, loss: str) -> str:
        if not self.clip:
            return loss
        least, most = self.dialect.number(-math.log(1 - self.clip)), self.most_loss(self.clip)
        return case((f"{self.certain_miss} OR {loss} > {most}", most), (f"{loss} < {least}", least), otherwise=loss)

    def most_loss(self, clip: float) -> str:
        return self.dialect.number(-math.log(clip))

    def row_loss(self) -> str:
        """One row's loss to full precision, infinite for a certain miss."""
        if self.clip:
            return f"{self.prefix}loss"
        return case((self.certain_miss, self.dialect.number(math.inf)), otherwise=self._precise_loss())

    def _precise_loss(self) -> str:
        return f"{self.prefix}loss"

    def _number(self, cell: Cell) -> str:
        return cell.on_scale(self.scale)

    def _in_range(self, x: str) -> str:
        return self.scale.holds_sql(x, self.dialect.number)

    def _probability(self, x: str) -> str:
        """An invalid value could divide by zero, unless the scale is a plain multiple."""
        return self.scale.sql(x) if self.scale.full else case((self._in_range(x), self.scale.sql(x)))

    def _exp(self, x: str) -> str:
        """Of a number that is at most 0. Some engines refuse to underflow."""
        return case((f"{x} BETWEEN -700 AND 0", f"EXP({x})"), otherwise=self.dialect.number(0))

    def _if_scored(self, value: str) -> str:
        return case((IS_SCORED, value)) if self.dialect.strict_math else value


@dataclass(frozen=True)
class BinaryForecast(Forecast):
    """One cell: the probability that the outcome `y` is 1. Adds `p`, and its logit `z` where finite."""

    is_confidence: bool = False  # the cell is the probability of the row's `predicted` outcome instead

    def steps(self) -> list[dict[str, str]]:
        x, margin, q = (self.prefix + name for name in ("x", "margin", "q"))
        parsed = [{x: self._number(self.cells[0])}]
        if self.is_confidence:
            opposite = f"{self.scale.full} - {x}" if self.scale.full else f"0 - {x}"
            parsed.append({x: case(("predicted = 1", x), ("predicted = 0", opposite))})
        if self.scale.is_log_odds:
            return [*parsed, {margin: f"(2 * y - 1) * {x}"}, {q: self._logistic(margin)}]
        one = self.dialect.number(1)  # whole numbers would be checked for overflow
        return [*parsed, {q: f"ABS({one} - y - {self._probability(x)})"}]  # p or 1 - p, without a branch

    @property
    def usable(self) -> str:
        return self._in_range(f"{self.prefix}x")

    @property
    def blank(self) -> str:
        return self.cells[0].blank

    @property
    def identity(self) -> list[str]:
        return [f"{self.prefix}x"]

    @property
    def example(self) -> str:
        return self.cells[0].text

    def most_loss(self, clip: float) -> str:
        # In float64, 1 - (1 - clip) is not quite clip.
        return case(("y = 1", super().most_loss(clip)), otherwise=super().most_loss(1 - (1 - clip)))

    def _logit_loss(self) -> str:
        margin = f"{self.prefix}margin"
        return f"{self._hinge} + LN(1 + {self._exp(f'-ABS({margin})')})"

    def _precise_loss(self) -> str:
        if self.scale.is_log_odds:
            return f"{self._hinge} + {self._log1p(self._exp(f'-ABS({self.prefix}margin)'))}"
        p = f"{self.prefix}p"
        return case((f"y = 0 AND {p} < 0.5", f"ABS({self._log1p(f'(0 - {p})')})"), otherwise=f"{self.prefix}loss")

    def _extras(self) -> dict[str, str]:
        x, error = f"{self.prefix}x", f"{self.prefix}error"
        if self.scale.is_log_odds:
            p, z = self._logistic(x), case((f"ABS({x}) <= {self.dialect.number(MAGNITUDE)}", x))
        else:
            p = self._probability(x)
            against = f"NULLIF(1 - {p}, 0)" if self.dialect.strict_math else f"(1 - {p})"
            z = case((f"{p} > 0 AND {p} < 1", self.dialect.ln(f"{p} / {against}")))
        return {"brier": f"{error} * {error}", "p": self._if_scored(p), "z": z}

    @property
    def _hinge(self) -> str:
        return case((f"{self.prefix}margin < 0", f"-{self.prefix}margin"), otherwise=0)

    def _logistic(self, x: str) -> str:
        small = self._exp(f"-ABS({x})")
        return f"{case((f'{x} >= 0', 1), otherwise=small)} / (1 + {small})"

    def _log1p(self, x: str) -> str:
        precise = f"{self.dialect.ln(f'1 + {x}')} * {x} / NULLIF((1 + {x}) - 1, 0)"
        return case((f"ABS({x}) < 1e-15", x), otherwise=precise)
