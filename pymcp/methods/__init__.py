"""The methods that `infer` offers. Each is one file that ends in its record, and is listed here.

A file imports its stages only when it runs, so that help comes at once and a job loads only the
kernels that it uses.
"""

from typing import Any

from pymcp.methods import aracne, clr, cmi, consensus, ensemble, mcp, mi, mrnet
from pymcp.methods.record import Method
from pymcp.settings.public import describe_again

METHODS: dict[str, Method[Any]] = {
    module.METHOD.name: module.METHOD
    for module in (consensus, mcp, ensemble, cmi, mi, clr, aracne, mrnet)
}


def register(method: Method[Any]) -> None:
    """Offer a method from outside this package, in every interface of this process."""
    METHODS[method.name] = method
    describe_again()
