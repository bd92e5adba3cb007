"""The options of the estimators of mutual information, which most methods share."""

from typing import Any, Literal

from pymcp.messages import InputError
from pymcp.settings.record import Options, Settings, setting
from pymcp.settings.rules import whole


class Estimating(Settings):
    estimator: Literal["adaptive", "bspline", "pearson", "spearman"] = setting(
        "adaptive",
        "How mutual information is estimated: by adaptive partitioning or B-splines, in bits; or "
        "from a correlation r, as -½ ln(1 - r²) in nats.",
    )
    bins: int = setting(10, "B-spline bins.", whole(2, 64), needs='estimator="bspline"')
    spline_order: int = setting(3, "B-spline order.", whole(1, 12), needs='estimator="bspline"')

    @classmethod
    def check_together(cls, given: Options) -> None:
        super().check_together(given)
        bins = given.get("bins", cls.bins)
        order = given.get("spline_order", cls.spline_order)
        if order > bins:
            raise InputError(f"`spline_order` ({order}) can't exceed `bins` ({bins})")

    def described(self) -> dict[str, Any]:
        """Give the parameters that a network records about its weights."""
        own = {name: value for name, value in self.in_effect().items() if name in _NAMES}
        return own | {"unit": "bits" if self.estimator in ("adaptive", "bspline") else "nats"}


_NAMES = Estimating.records().keys()
