"""Which unit a predictor had in training, and whether new values seem to be in another."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from workup.core.arrays import Bools, Floats, Ints
from workup.core.schema import Column
from workup.reading import units
from workup.reading.names import names_a_measure
from workup.reading.profile import Range
from workup.reading.units import Amount, Analyte

_MARGIN = 2
"""A value is called impossible only so many times beyond training's usual range; more in a tail."""
_RESEMBLANCE = 1.6
"""Under a name that says nothing, the median must be this near to an analyte's ordinary one."""
_MOST_UNNAMED = 100
"""Among more predictors, such as genes, some would resemble an analyte by chance."""
_EVIDENCE = 11.0
"""A log likelihood ratio that like patients reach about once in 10,000 columns."""
_TENS = (1e-3, 0.01, 0.1, 10.0, 100.0, 1e3)
_KNOTS = 48


@dataclass(frozen=True)
class Conversion:
    """From the `unit` that new values may be in, `to` that of training."""

    analyte: Analyte
    unit: str
    to: str

    def __call__(self, value: Amount) -> Amount:
        return self.analyte.convert(value, self.unit, self.to)


@dataclass(frozen=True, eq=False)
class Measurement:
    """A number of a model, with what is known of its unit."""

    column: Column
    range: Range
    written: str
    """The unit that followed the numbers in training."""
    among: int
    """How many predictors the model has."""

    @cached_property
    def stated(self) -> str:
        """The unit by the cells, the user, or the column's name or label."""
        column = self.column
        return (
            self.written
            or column.unit
            or units.split(column.name)[1]
            or units.split(column.label)[1]
        )

    @cached_property
    def _named(self) -> list[Analyte]:
        return units.named(*(units.split(n)[0] for n in (self.column.name, self.column.label)))

    @cached_property
    def _readings(self) -> list[tuple[Analyte, str]]:
        """Each analyte and unit that the training values could be."""
        if self.column.is_date or self.range.bulk[0] <= 0:
            return []
        for analyte in self._named:
            if found := [(analyte, unit) for unit in analyte.units if self._fits(analyte, unit)]:
                return [each for each in found if self._is_within(*each)] or found
        title = f"{self.column.name} {self.column.label}"
        is_a_count = self.column.decimals == 0 and self.range.bulk[1] < 10
        if (
            self.among > _MOST_UNNAMED
            or is_a_count
            or names_a_measure(title)
            or units.is_derived(title)
        ):
            return []
        return [
            (analyte, unit)
            for analyte in units.COMMON
            for unit in analyte.units
            if self._fits(analyte, unit)
            and self._is_within(analyte, unit)
            and self._oddness(analyte, unit) < np.log(_RESEMBLANCE)
        ]

    def _fits(self, analyte: Analyte, unit: str) -> bool:
        if self.stated:
            return units.converted(1.0, self.stated, unit) == 1
        low, _, high = analyte.medians
        # The stored median was rounded up to two digits.
        return low <= analyte.convert(self.range.bulk[1], unit, analyte.unit) <= 1.05 * high

    def _oddness(self, analyte: Analyte, unit: str) -> float:
        return _apart(analyte.convert(self.range.bulk[1], unit, analyte.unit), analyte.medians[1])

    def _is_within(self, analyte: Analyte, unit: str) -> bool:
        ends = np.array([self.range.bulk[0], self.column.high])
        low, high = analyte.convert(ends, unit, analyte.unit)
        return bool(analyte.limits[0] <= low and high <= analyte.limits[1])

    @cached_property
    def analyte(self) -> Analyte | None:
        """The one that its name stands for, if its values or its unit bear that out."""
        if self._readings and self._readings[0][0] in self._named:
            return self._readings[0][0]
        return next((a for a in self._named if self.stated and a.own(self.stated)), None)

    @cached_property
    def unit(self) -> str:
        """As stated, or else the only one in which a cohort can have such values of its analyte."""
        if self.stated or not (analyte := self.analyte):
            return self.stated
        sizes = {analyte.units[unit] for _, unit in self._readings}
        return self._readings[0][1] if len(sizes) == 1 else ""

    @cached_property
    def conversions(self) -> list[Conversion]:
        """From each other unit that it could be given in."""
        return [
            Conversion(analyte, unit, to)
            for analyte, to in self._readings
            for unit, size in analyte.units.items()
            if size != analyte.units[to]
        ]

    def impossible(self, values: Floats) -> Bools:
        """Those that no living patient has in the unit of training, but many have in another."""
        low, middle, high = self.range.bulk
        tail = max(_MARGIN, (high / middle) ** 0.4) if low > 0 and middle > 0 else _MARGIN
        far: Bools = (values < self.column.low / _MARGIN) | (values > self.column.high * tail)
        if not far.any():
            return far
        if self.analyte:
            far &= np.all([self._beyond(values, *reading) for reading in self._readings], axis=0)
            low, high = low / _MARGIN, high * _MARGIN
        else:  # It may be no analyte at all, so the converted value must be an ordinary one.
            low, high = max(low, middle / 3), min(high, middle * 3)
        explained = [
            self._beyond(values, c.analyte, c.to) & (low <= c(values)) & (c(values) <= high)
            for c in self.conversions
        ]
        return np.asarray(far & np.any(explained, axis=0))

    def _beyond(self, values: Floats, analyte: Analyte, unit: str) -> Bools:
        own, (least, most) = analyte.convert(values, unit, analyte.unit), analyte.limits
        return ((own < least) | (own > most)) & self._is_within(analyte, unit)

    def likely(self, value: float, middle: float | None = None) -> Conversion | None:
        """The conversion that best makes an odd value like those of training, if any does."""
        [best] = self.likeliest(np.array([value]), middle).tolist()
        return self.conversions[best] if best >= 0 else None

    def likeliest(self, values: Floats, middle: float | None = None) -> Ints:
        """For each value, the place of its `likely` conversion among `conversions`, or -1."""
        middle = middle or self.range.bulk[1]
        low, high = self.range.bulk[0] / _MARGIN, self.range.bulk[2] * _MARGIN
        costs, before = [np.full(len(values), np.inf)], _apart(values, middle)
        for c in self.conversions:
            after = _apart(converted := c(values), middle)
            mends = (low <= converted) & (converted <= high) & (after < before / 2)
            costs.append(np.where(mends, after + 0.5 * self._oddness(c.analyte, c.to), np.inf))
        return np.asarray(np.argmin(costs, axis=0) - 1)

    def in_words(self, conversion: Conversion) -> str:
        """'°C, where the model takes °F'."""
        if self.analyte:
            return f"{conversion.unit}, where the model takes {conversion.to}"
        return f"{conversion.unit} in place of {conversion.to}, if it is {conversion.analyte.title}"

    def is_rescaled(self, values: Floats, training: Floats) -> bool:
        """Whether a file's values are far from training's, and a known conversion would mend that.

        Neither has a gap or a zero. The `training` values may be made up, or none.
        """
        shares, knots = self._knots(training)
        middle, here = float(np.interp(0.5, shares, knots)), float(np.median(values))
        if knots[0] <= 0 or here <= 0 or (apart := _apart(here, middle)) < np.log(1.3):
            return False
        ordered = np.sort(values)
        if here > middle:
            seen, expected = 1 - ordered.searchsorted(knots, "right") / len(values), 1 - shares
        else:
            seen, expected = ordered.searchsorted(knots) / len(values), shares
        distance, slack = (0.35, 0.25) if self.analyte else (0.5, 0.1)
        if (seen - expected).max() < distance or _evidence(seen, expected, len(values)) < _EVIDENCE:
            return False
        error = 1.25 * np.log(values[values > 0]).std() / np.sqrt(len(values))
        mended = [c(here) for c in self.conversions] + [here * factor for factor in _TENS]
        return any(
            _apart(value, middle) < min(apart / 2, slack * _apart(value, here) + 2 * error + 0.05)
            for value in mended
            if value > 0
        )

    def _knots(self, training: Floats) -> tuple[Floats, Floats]:
        """Some shares of the training values, and the quantile at each."""
        if (count := min(len(training), _KNOTS)) < 5:
            return np.array([0.05, 0.5, 0.95]), np.array(self.range.bulk)
        shares = (np.arange(count) + 0.5) / count
        return shares, np.quantile(training, shares, method="hazen")


def _apart(one: Amount, other: float) -> Amount:
    """On a log scale; infinite unless both are positive."""
    with np.errstate(divide="ignore", over="ignore"):
        return cast(Amount, np.abs(np.log(np.maximum(one, 0) / (other if other > 0 else np.inf))))


def _evidence(seen: Floats, expected: Floats, count: int) -> float:
    """Berk and Jones's statistic: the largest binomial log likelihood ratio of an excess."""
    seen = np.clip(seen, expected, 1 - 1e-12)
    each = seen * np.log(seen / expected) + (1 - seen) * np.log((1 - seen) / (1 - expected))
    return count * float(each.max())
