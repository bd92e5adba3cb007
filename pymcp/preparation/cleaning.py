"""From values as they were read to values that carry their conditioning."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pymcp.data.conditioning import Conditioning, Doubles
from pymcp.data.expression import Expression
from pymcp.messages import InputError, counted, log, some
from pymcp.preparation.bad_samples import (
    Marks,
    find_copies,
    find_empty,
    find_inflated,
    find_off_scale,
    find_shallow,
)
from pymcp.preparation.covariates import read_covariates
from pymcp.preparation.normalizing import normalize
from pymcp.preparation.sample_columns import Columns, sample_columns
from pymcp.preparation.units import detect_unit
from pymcp.settings.inputs import Preparing
from pymcp.settings.record import Options

# With fewer, what depth leaves after scaling is far below the noise, and not worth a sample.
_FEWEST_SAMPLES_FOR_DEPTH = 50
_MOST_NAMES_RECORDED = 100
_OFF_SCALE = "in which most genes are far off their scale"


class Cleaned(NamedTuple):
    expression: Expression
    facts: Options  # What was found and done, for the network's parameters.


def read_size_factors(given: Any, expression: Expression) -> Doubles:
    columns = sample_columns(given, expression, "size_factors")
    if len(columns) != 1:
        raise InputError(f"`size_factors` must be one column; name it among {some(columns, 8)}")
    [factors] = columns.values()
    if factors.dtype == object or not (np.isfinite(factors) & (factors > 0)).all():
        raise InputError("`size_factors` must be a positive number for each sample")
    return factors


class _Screen:
    """Keeps track of the samples that are left out."""

    def __init__(self, expression: Expression, labellings: Columns) -> None:
        self.names = expression.samples
        self.kept = np.arange(expression.n_samples)
        self.labellings = [each for each in labellings.values() if each.dtype == object]

    def without(self, expression: Expression, is_bad: Marks, reason: str) -> Expression:
        if not is_bad.any():
            return expression
        names = some(expression.samples[is_bad], 8)
        log.warning(f"Left out {counted(np.count_nonzero(is_bad), 'sample')} {reason}: {names}")
        self.kept = self.kept[~is_bad]
        return expression.select_samples(~is_bad)

    def unexplained(self, is_odd: Marks) -> Marks:
        """Excuse the samples of a batch or group in which most are odd."""
        for labels in self.labellings if is_odd.any() else ():
            _, codes, sizes = np.unique(labels[self.kept], return_inverse=True, return_counts=True)
            is_excused = (2 * np.bincount(codes, is_odd) > sizes) & (sizes > 1)
            is_odd = is_odd & ~is_excused[codes]
        return is_odd

    def left_out(self) -> list[str]:
        return np.delete(self.names, self.kept)[:_MOST_NAMES_RECORDED].tolist()


def _conditioned(expression: Expression, depth: Doubles | None, covariates: Columns) -> Expression:
    if depth is None and not covariates:
        return expression
    return replace(expression, conditioning=Conditioning.on(depth, covariates))


def clean(expression: Expression, settings: Preparing, groups: Columns) -> Cleaned:
    """Leave out bad samples, normalise, and attach the depth and covariates.

    ``groups`` are labels beside the covariates that can explain why some samples stand apart.
    """
    covariates = {}
    if settings.covariates is not None:
        covariates = read_covariates(settings.covariates, expression)
    facts: Options = {"normalized": False}
    if covariates:
        facts["covariates"] = list(covariates)
    # A matrix that is empty or all 0 has nothing to clean. Its size is checked later.
    if settings.normalize == "never" or not expression.detected().any():
        return Cleaned(_conditioned(expression, None, covariates), facts)
    factors = None
    if settings.size_factors is not None:
        factors = read_size_factors(settings.size_factors, expression)

    screen = _Screen(expression, covariates | groups)
    expression = screen.without(expression, find_empty(expression), "with only zeros")
    expression = screen.without(expression, find_copies(expression), "that copy earlier ones")
    is_forced = settings.normalize == "always"
    unit = settings.input_unit or ("counts" if is_forced else detect_unit(expression))
    if unit not in ("counts", "linear"):  # Before a logarithm is undone, which would hide them.
        is_inflated = screen.unexplained(find_inflated(expression))
        expression = screen.without(expression, is_inflated, _OFF_SCALE)

    uses_depth = expression.n_samples >= _FEWEST_SAMPLES_FOR_DEPTH
    factors = None if factors is None else factors[screen.kept]
    expression, depth, is_changed = normalize(
        expression, unit, factors, "conditioning" if uses_depth else "relating"
    )
    if is_changed and not is_forced and settings.input_unit is None:
        log.info('`normalize="never"` would use the values as they are')
    normalized_samples = screen.kept
    if depth is not None:
        is_shallow = screen.unexplained(find_shallow(depth)) | (depth == 0)
        expression = screen.without(expression, is_shallow, "with next to no reads")
    is_off_scale = screen.unexplained(find_off_scale(expression))
    expression = screen.without(expression, is_off_scale, _OFF_SCALE)
    if depth is not None and uses_depth:
        log.info("Conditioning on depth")
        depth = depth[np.isin(normalized_samples, screen.kept)]
    else:
        depth = None

    facts |= {"normalized": is_changed, "input_unit": unit}
    if left_out := screen.left_out():
        facts["samples_left_out"] = left_out
    covariates = {name: values[screen.kept] for name, values in covariates.items()}
    return Cleaned(_conditioned(expression, depth, covariates), facts)
