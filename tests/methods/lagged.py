"""A directed method from outside the package: how well one gene foretells another."""

import numpy as np

from pymcp.association.estimators import new_network
from pymcp.association.pairwise import fill_pairs
from pymcp.methods.record import Method, Needs
from pymcp.settings.record import Settings, setting
from pymcp.settings.rules import whole


class Lagging(Settings):
    lag: int = setting(1, "How many samples later a target responds.", whole(1))


def run(expression, sources, settings, runner):
    values = expression.dense(slice(None))
    values -= values.mean(axis=1, keepdims=True)

    def compute(genes, columns):
        return np.abs(values[genes, : -settings.lag] @ values[columns, settings.lag :].T)

    tile = 16, 16
    scores = fill_pairs("Lags", sources, len(values), tile, compute, runner, symmetric=False)
    return new_network(expression, sources, scores)


METHOD = Method(
    name="lagged",
    summary="The covariance of a gene with another's later samples.",
    settings=Lagging,
    run=run,
    cost=lambda size, settings: Needs((4,), nanoseconds_per_pair=1e9 * settings.lag),
    directed=True,
    selects=False,
    has_null=False,
)
