"""What a request may set, worked out from the records of a job's options.

No request names a file. An option that takes data gets an upload, or a list of names. Any text
could still be tried as a path by the code that takes it, so a job works in an empty folder, and
text that could lead out of a folder is refused.
"""

import json
import shlex
from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Any, Literal, get_args

from pymcp.messages import InputError, not_found
from pymcp.methods import METHODS
from pymcp.settings.inputs import TruthReading
from pymcp.settings.record import Options, Records, Setting, merged
from pymcp.settings.rules import FLAG, words
from pymcp.settings.running import Checkpointing
from pymcp.workflows.job import Job, job_records

Kind = Literal["choice", "flag", "number", "text", "file", "columns"]
EXPRESSION = "expression"


def request_records() -> Records:
    records = merged(job_records(), TruthReading)
    return {name: each for name, each in records.items() if name not in Checkpointing.records()}


def kind_of(record: Setting) -> Kind:
    """Say what an option takes. What is not known to be a plain value counts as a file."""
    if record.rule.choices:
        return "choice"
    if record.rule is FLAG:
        return "flag"
    if record.rule.parse is words:  # A file, names of columns, or both.
        return "columns"
    if record.rule.parse is not str:
        return "number"
    is_text = set(get_args(record.annotation) or [record.annotation]) <= {str, type(None)}
    return "text" if is_text else "file"


def file_fields() -> list[str]:
    records = request_records()
    return [
        EXPRESSION,
        *(name for name in records if kind_of(records[name]) in ("file", "columns")),
    ]


def _check_name(option: str, text: Any) -> None:
    if not isinstance(text, str) or not text or not text.isprintable():
        raise InputError(f"`{option}` takes names, not {text!r}")
    path = PureWindowsPath(text)  # It knows both kinds of slash, and drives.
    if path.anchor or text.lstrip("./\\").startswith("~") or ".." in path.parts:
        raise InputError(f"`{option}` can't name a path, such as {text!r}; upload the file instead")


def _value(record: Setting, value: Any) -> Any:
    kind = kind_of(record)
    if kind in ("number", "columns") and isinstance(value, str):  # As typed into the form.
        value = record.rule.parse(value)
    if kind in ("file", "columns"):
        if not isinstance(value, list) or not value:
            raise InputError(f"`{record.name}` takes an uploaded file or a list of names")
        value = [name.strip() if isinstance(name, str) else name for name in value]
        for name in value:
            _check_name(record.name, name)
    elif kind == "text":
        _check_name(record.name, value)
    elif isinstance(value, dict) or (kind == "number" and isinstance(value, bool)):
        raise TypeError(value)
    record.check(value)
    json.dumps(value, allow_nan=False)
    return value


def read_options(text: str) -> Options:
    """Read and check a request's `options`."""
    try:
        given = json.loads(text or "{}")
    except (ValueError, RecursionError) as error:
        raise InputError(f"`options` is not JSON: {error}") from error
    if not isinstance(given, dict):
        raise InputError("`options` must be a JSON object")
    records = request_records()
    options = {}
    for name, value in given.items():
        if name not in records:
            raise not_found("option", name, records)
        try:
            if value is not None:
                options[name] = _value(records[name], value)
        except InputError:
            raise
        except (ValueError, TypeError, OverflowError) as error:
            wanted = records[name].rule.description
            raise InputError(f"`{name}` must be {wanted}, not {value!r}") from error
    return options


def with_files(options: Options, files: Mapping[str, str]) -> Options:
    """Put uploaded files among the options that they are for."""
    records = request_records()
    joined = dict(options)
    for name, path in files.items():
        if name == EXPRESSION:
            continue
        if kind_of(records[name]) == "columns":
            joined[name] = [path, *options.get(name, [])]
        elif name in options:
            raise InputError(f"give `{name}` as a file or as names, not both")
        else:
            joined[name] = path
    return joined


def checked_job(options: Options) -> Job:
    if TruthReading.of(options).in_effect() and "known" not in options:
        raise InputError("`minus_one` applies only with `known`")
    return Job.of(options)


def command_for(options: Options, file_names: Mapping[str, str], device: str = "cpu") -> str:
    """Give the lines of shell that make the same network from the user's own files."""
    files = {field: "./" * name.startswith("-") + name for field, name in file_names.items()}
    records = request_records()
    # The default is named too, as it may differ in a later release.
    given = {"method": next(iter(METHODS))} | with_files(options, files)
    lines = []
    command = ["pymcp", "infer", files[EXPRESSION]]
    for name, value in given.items():
        flag = name.replace("_", "-")
        if kind_of(records[name]) == "flag":
            if bool(value) is not records[name].default:
                command.append(f"--{flag}" if value else f"--no-{flag}")
            continue
        if kind_of(records[name]) == "file" and isinstance(value, list):
            listing = shlex.join(["printf", r"%s\n", "name", *value])
            value = f"listed-{flag}.txt"
            lines.append(f"{listing} > {value}")
        text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
        command += [f"--{flag}={text}"] if text.startswith("-") else [f"--{flag}", text]
    if device != "cpu":
        command += ["--device", device]
    return "\n".join([*lines, shlex.join([*command, "-o", "network.h5"])])
