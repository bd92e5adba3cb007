"""Declaring options. A field of a `Settings` class is the only place where one is written."""

from collections.abc import Mapping
from dataclasses import FrozenInstanceError, dataclass, field, fields
from typing import (
    Any,
    ClassVar,
    Literal,
    NamedTuple,
    Self,
    dataclass_transform,
    get_args,
    get_origin,
    get_type_hints,
)

from pymcp.messages import InputError
from pymcp.settings.rules import ANYTHING, FLAG, Rule, one_of

Options = dict[str, Any]


class Setting(NamedTuple):
    """One option, as help, flags and checks need it."""

    name: str
    annotation: Any
    default: Any
    help: str
    rule: Rule
    needs: str | None = None
    changes_scores: bool = True

    def check(self, value: Any) -> None:
        if not self.rule.accepts(value):
            raise InputError(f"`{self.name}` must be {self.rule.description}, not {value!r}")

    def applies(self, values: Mapping[str, Any]) -> bool:
        if self.needs is None:
            return True
        other, _, wanted = self.needs.partition("=")
        return values[other] == wanted.strip('"') if wanted else values[other] is not None


Records = dict[str, Setting]


def setting(
    default: Any,
    help: str,
    rule: Rule | None = None,
    *,
    needs: str | None = None,
    changes_scores: bool = True,
) -> Any:
    """Declare a field. A `Literal` or `bool` annotation is its own rule.

    ``needs`` names another field that must be set, or as ``name="value"`` have that value.
    """
    about = {"help": help, "rule": rule, "needs": needs, "changes_scores": changes_scores}
    return field(default=default, metadata=about)


def _rule_of(annotation: Any) -> Rule:
    for kind in (annotation, *get_args(annotation)):
        if get_origin(kind) is Literal:
            return one_of(get_args(kind))
    return FLAG if annotation in (bool, bool | None) else ANYTHING


def _describe_fields(kind: Any) -> Records:
    records = {}
    annotations = get_type_hints(kind)
    for each in fields(kind):
        annotation = annotations[each.name]
        about = dict(each.metadata)
        about["rule"] = about["rule"] or _rule_of(annotation)
        records[each.name] = Setting(each.name, annotation, each.default, **about)
    return records


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Settings:
    """Options that belong together. Each subclass is a dataclass that can't be changed.

    They share these methods: generating them for each would take a tenth of a small job's time.
    """

    _records: ClassVar[Records]

    def __init_subclass__(cls) -> None:
        cls.__doc__ = cls.__doc__ or cls.__name__  # Else one is made from the signature.
        dataclass(init=False, repr=False, eq=False, kw_only=True)(cls)
        cls._records = _describe_fields(cls)

    def __init__(self, **given: Any) -> None:
        if unknown := given.keys() - self._records.keys():
            raise TypeError(f"{type(self).__name__} has no option {min(unknown)}")
        vars(self).update({name: each.default for name, each in self._records.items()} | given)

    def __setattr__(self, name: str, value: Any) -> None:
        raise FrozenInstanceError(f"cannot assign to field {name!r}")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(**{vars(self)})"

    @classmethod
    def records(cls, *names: str) -> Records:
        """Describe the named fields, or all."""
        return {name: cls._records[name] for name in names or cls._records}

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """Take and check this class's options from among others. None stands for the default."""
        records = cls._records
        given = {name: options[name] for name in records if options.get(name) is not None}
        for name, value in given.items():
            records[name].check(value)
        cls.check_together(given)
        made = cls(**given)
        for name in given:
            if not records[name].applies(vars(made)):
                raise InputError(f"`{name}` applies only with `{records[name].needs}`")
        return made

    @classmethod
    def check_together(cls, given: Options) -> None:
        """Refuse options that are each right but contradict one another."""

    def in_effect(self) -> Options:
        """Give the options that are set and apply. `of` makes the same settings from them."""
        values = vars(self)
        return {
            name: values[name]
            for name, record in self.records().items()
            if values[name] is not None and record.applies(values)
        }


def merged(*parts: type[Settings] | Records) -> Records:
    """Join the records of several classes."""
    records: Records = {}
    for part in parts:
        records |= part if isinstance(part, dict) else part.records()
    return records
