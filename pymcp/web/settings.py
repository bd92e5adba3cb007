"""The options of the service."""

from typing import Any, Literal

from pymcp.messages import InputError
from pymcp.settings.record import Options, Settings, setting
from pymcp.settings.rules import Rule, number, whole


def _is_size(value: Any) -> bool:
    from pymcp.machine import parse_size

    try:
        return parse_size(value) > 0
    except InputError:
        return False


_SIZE = Rule(_is_size, "a size such as 500M or 16G")
_HOURS = number(lambda value: 0 < value <= 24 * 365, "a positive number of hours, at most a year")


class Access(Settings):
    data: str = setting("pymcp-jobs", "The folder that keeps the jobs.")
    port: int = setting(8000, "The port; 0 takes a free one.", whole(0, 65_535))
    host: str = setting("127.0.0.1", "The address to listen on.")
    url: str | None = setting(None, "The address that users type, if a proxy stands in front.")
    members: str | None = setting(
        None, "A file with a line for each member of a lab: name, token and perhaps a mail address."
    )


class Sharing(Settings):
    jobs: int | None = setting(
        None, "The jobs that run at once. By default 2, or with `slurm` 20.", whole(1)
    )
    threads: int | None = setting(
        None, "Threads for each job. By default an equal share, or with `slurm` 4.", whole(1)
    )
    memory: str | None = setting(
        None, "Memory for each job. By default an equal share, or with `slurm` 16G.", _SIZE
    )
    device: Literal["auto", "cpu", "cuda"] = setting(
        "auto", "Where to compute; auto gives a job one of this machine's GPUs if one is free."
    )
    slurm: bool = setting(False, "Send jobs to SLURM.")


class Limits(Settings):
    max_upload: str = setting("2G", "The most that one job may upload.", _SIZE)
    max_unpacked: str = setting("8G", "The most that a job's files may unpack to.", _SIZE)
    max_queue: int = setting(100, "The most jobs that one member may have waiting.", whole(1))
    max_hours: float = setting(24, "The longest that a job may run.", _HOURS)


class Mailing(Settings):
    smtp: str | None = setting(None, "A mail server, as HOST:PORT, to say when a job has ended.")
    mail_from: str | None = setting(None, "The sender's address.", needs="smtp")
    mail_to: str | None = setting(
        None, "The address for jobs that were sent with the service's own token.", needs="smtp"
    )

    @classmethod
    def check_together(cls, given: Options) -> None:
        if "smtp" in given and "mail_to" not in given and "mail_from" not in given:
            raise InputError("`smtp` needs `mail_to`, or for members `mail_from`")


class Serving(Access, Sharing, Limits, Mailing):
    pass
