"""Giving a public function its keywords, their checks and their help, from their records."""

import difflib
import inspect
import textwrap
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from inspect import Parameter
from typing import Any, TypeVar, cast

from pymcp.settings.record import Records, Setting, Settings, merged

Function = TypeVar("Function", bound=Callable[..., Any])
Part = type[Settings] | Records

_describers: list[Callable[[], None]] = []


def paragraph(text: str, indent: str = "    ") -> str:
    return textwrap.fill(text, 92, initial_indent=indent, subsequent_indent=indent)


def _entry(record: Setting) -> str:
    values = record.rule.description
    if record.rule.choices:
        values = "{" + ", ".join(map(repr, record.rule.choices)) + "}"
    facts = [] if values == "anything" else [values]
    if record.default is not None:
        facts.append(f"default {record.default!r}")
    heading = f"{record.name} : {', '.join(facts) or 'optional'}"
    needs = f" Only with `{record.needs}`." if record.needs else ""
    return f"{heading}\n{paragraph(record.help + needs)}"


def _signature(own: inspect.Signature, records: Records) -> inspect.Signature:
    """Spell out what ``**options`` stands for."""
    named = [each for each in own.parameters.values() if each.kind != Parameter.VAR_KEYWORD]
    added = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=each.default, annotation=each.annotation)
        for name, each in records.items()
        if name not in own.parameters
    ]
    return own.replace(parameters=named + added)


def public(
    *parts: Part | Callable[[], Records],
    without: Iterable[str] = (),
    references: Iterable[str] = (),
    elsewhere: Mapping[str, str] | None = None,
    **sections: Callable[[], str],
) -> Callable[[Function], Function]:
    """Let a function take the options of some settings, by name or through its ``**options``.

    It gets only those that were given and are not None. In its docstring, ``{options}`` becomes
    their help, ``{references}`` that section, and any other ``{name}`` one of the ``sections``.
    Parts and sections that are functions are asked again by `describe_again`.
    ``elsewhere`` names, for a keyword that it doesn't take, the function that does.
    """

    def decorate(function: Function) -> Function:
        own = inspect.signature(function)
        template = inspect.cleandoc(function.__doc__ or "")
        records: Records = {}

        @wraps(function)
        def checked(*arguments: Any, **keywords: Any) -> Any:
            for name in keywords.keys() - records.keys() - own.parameters.keys():
                close = difflib.get_close_matches(name, records, 1)
                if elsewhere and name in elsewhere:
                    close = [elsewhere[name]]
                raise TypeError(
                    f"{function.__name__}() got an unexpected keyword argument {name!r}"
                    + "".join(f"; did you mean {each!r}?" for each in close)
                )
            bound = own.bind(*arguments, **keywords)
            given = dict(zip(own.parameters, bound.args, strict=False)) | bound.kwargs
            for name in given.keys() & records.keys():
                if given[name] is None:
                    del given[name]
                elif name in own.parameters:  # `Settings.of` checks the others.
                    records[name].check(given[name])
            return function(**given)

        def describe() -> None:
            resolved = (part if isinstance(part, type | dict) else part() for part in parts)
            records.clear()
            records.update(merged(*resolved))
            for name in without:
                del records[name]
            signature = _signature(own, records)
            entries = (_entry(records[name]) for name in signature.parameters if name in records)
            texts = {name: section() for name, section in sections.items()}
            texts["options"] = "\n".join(entries)
            texts["references"] = cited(references)
            text = template
            for name, section in texts.items():
                text = text.replace(f"{{{name}}}", section)
            vars(checked)["__signature__"] = signature
            checked.__doc__ = text

        describe()
        _describers.append(describe)
        return cast(Function, checked)

    return decorate


def cited(references: Iterable[str]) -> str:
    listed = (textwrap.fill(each, 92, subsequent_indent="    ") for each in references)
    return "\n".join(["References", "----------", *listed])


def describe_again() -> None:
    """Bring the functions' keywords and help up to date with a method that has been added."""
    for describe in _describers:
        describe()
