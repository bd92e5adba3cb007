"""The values that an option accepts, and how one is read from a command line."""

import math
from collections.abc import Callable, Collection
from numbers import Integral, Real
from typing import Any, NamedTuple

LONGEST_PATH = 1_000  # Capacities stop changing long before, and each length is a matrix product.


class Rule(NamedTuple):
    accepts: Callable[[Any], bool]
    description: str  # Completes "… must be".
    parse: Callable[[str], Any] = str
    choices: Collection[str] | None = None


def number_or_auto(text: str) -> float | str:
    return text if text == "auto" else float(text)


def numbers(text: str) -> list[float]:
    return [int(part) if part.strip().isdigit() else float(part) for part in text.split(",")]


def words(text: str) -> list[str]:
    return text.split(",")


def whole(low: int, high: float = math.inf) -> Rule:
    limits = f"of at least {low}" if high == math.inf else f"from {low} to {high:,}"
    return Rule(
        lambda value: isinstance(value, Integral) and low <= int(value) <= high,
        f"a whole number {limits}",
        int,
    )


def number(accepts: Callable[[float], bool], description: str) -> Rule:
    return Rule(lambda value: isinstance(value, Real) and accepts(float(value)), description, float)


def one_of(choices: Collection[str]) -> Rule:
    return Rule(
        lambda value: isinstance(value, str) and value in choices,
        "one of " + ", ".join(map(repr, choices)),
        choices=choices,
    )


def one_or_more(rule: Rule) -> Rule:
    def accepts(given: Any) -> bool:
        if not isinstance(given, Collection):
            return rule.accepts(given)
        return len(given) > 0 and all(map(rule.accepts, given))

    return Rule(accepts, f"{rule.description}, or a list of them", numbers)


def _are_shares(values: Any) -> bool:
    return (
        isinstance(values, Collection)
        and 2 <= len(values) <= LONGEST_PATH
        and all(map(NOT_NEGATIVE.accepts, values))
        and abs(sum(values) - 1) < 1e-6
    )


ANYTHING = Rule(lambda _: True, "anything")  # Data, which its reader checks.
WORDS = ANYTHING._replace(parse=words)
FLAG = Rule(lambda value: value in (True, False), "true or false", bool)
FINITE = number(math.isfinite, "a number")
FRACTION = number(lambda value: 0 <= value <= 1, "a number from 0 to 1")
POSITIVE = number(lambda value: value > 0, "a positive number")
NOT_NEGATIVE = number(lambda value: 0 <= value < math.inf, "a number of at least 0")
PERCENTAGE = number(lambda value: 0 < value <= 100, "a percentage above 0")
UNIT_FRACTION = number(
    lambda value: 0 < value <= 1 and abs(1 / value - round(1 / value)) < 1e-6,
    "one over a whole number, such as 0.1 or 0.125",
)
AUTO_OR_NUMBER = Rule(
    lambda value: NOT_NEGATIVE.accepts(value) or (isinstance(value, str) and value == "auto"),
    '"auto" or a number of at least 0',
    number_or_auto,
)
SHARES = Rule(_are_shares, f"2 to {LONGEST_PATH:,} numbers of at least 0 that sum to 1", numbers)
