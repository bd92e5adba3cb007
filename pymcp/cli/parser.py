"""Making the parser from the commands' settings.

A flag that isn't given is left out, so that every default is filled in by its settings.
"""

import argparse
import re
from collections.abc import Sequence
from typing import Any, NoReturn

from pymcp.cli.commands import ARGUMENTS, commands
from pymcp.settings.record import Setting
from pymcp.settings.rules import FLAG, numbers
from pymcp.version import __version__


class _Parser(argparse.ArgumentParser):
    def parse_known_args(self, *arguments: Any, **options: Any) -> Any:
        """Refuse unknown options in the command's own parser, so as to point to its help."""
        known, unknown = super().parse_known_args(*arguments, **options)
        if unknown:
            self.error(f"unrecognized arguments: {' '.join(unknown)}")
        return known, unknown

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"pymcp: error: {message} (see {self.prog} --help)\n")


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def respell(message: str) -> str:
    """Write the options in a message as flags."""

    def as_flag(match: re.Match[str]) -> str:
        return flag(match[1]) + (f" {match[2]}" if match[2] else "")

    return re.sub(r'`(\w+)(?:="?([^`"]*)"?)?`', as_flag, message)


def _help(record: Setting) -> str:
    text, default = record.help, record.default
    if record.needs:
        text += f" Only with `{record.needs}`."
    if isinstance(default, tuple):
        text += f" Default: {','.join(map(str, default))}."
    elif default is not None and default is not False:
        text += f" Default: {default:g}." if isinstance(default, float) else f" Default: {default}."
    return respell(text).replace("%", "%%")


def _add_option(group: Any, record: Setting, required: bool) -> None:
    reading: dict[str, Any]
    if record.rule is FLAG:
        is_off = record.default is False
        reading = {"action": "store_true" if is_off else argparse.BooleanOptionalAction}
    elif record.rule.choices:
        reading = {"choices": record.rule.choices}
    else:
        shown: dict[Any, str] = {int: "N", float: "X", numbers: "X,…"}
        reading = {"type": record.rule.parse, "metavar": shown.get(record.rule.parse)}
    names = ["-o", "--output"] if record.name == "output" else [flag(record.name)]
    group.add_argument(*names, help=_help(record), required=required, **reading)


def make_parser(words: Sequence[str]) -> argparse.ArgumentParser:
    """Build it for these words: only a command that is among them needs its options."""
    parser = _Parser(prog="pymcp", description="Gene networks from expression data, in seconds.")
    parser.add_argument("--version", action="version", version=f"pymcp {__version__}")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, command in commands().items():
        own = subparsers.add_parser(
            name,
            help=command.summary,
            description=command.summary,
            epilog=command.epilog,
            usage=" ".join(["pymcp", name, *map(str.upper, command.arguments), "[options]"]),
            formatter_class=argparse.RawDescriptionHelpFormatter,
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
        )
        if name not in words:
            continue
        own.prog = f"pymcp {name}"
        for argument in command.arguments:
            own.add_argument(argument, metavar=argument.upper(), help=ARGUMENTS[argument])
        for heading, records in command.headings.items():
            group = own.add_argument_group(heading)
            for record in records.values():
                _add_option(group, record, command.needs_output and record.name == "output")
    return parser
