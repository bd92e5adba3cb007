"""Who may use the service."""

import hmac
from collections.abc import Iterable
from email.utils import parseaddr
from typing import NamedTuple

from pymcp.io.files import open_text, reading
from pymcp.messages import InputError

_SHORTEST_TOKEN = 16


class Member(NamedTuple):
    name: str  # Empty for whoever has the service's own token.
    token: str
    address: str | None

    def link_key(self, job_id: str) -> str:
        """Give what opens one job's results, for links, which can carry no header."""
        return hmac.new(self.token.encode(), job_id.encode(), "sha256").hexdigest()[:32]


def matches(secret: str, given: str) -> bool:
    return hmac.compare_digest(secret.encode(), given.encode(errors="replace"))


def check_address(address: str) -> None:
    if "@" not in address or parseaddr(address)[1] != address:
        raise InputError(f"{address!r} is not a mail address")


def _member(line: str, earlier: Iterable[Member]) -> Member:
    cells = line.split()
    address = cells.pop() if len(cells) > 2 and "@" in cells[-1] else None
    if len(cells) < 2:
        raise InputError("expected a name, a token and perhaps a mail address, with spaces between")
    member = Member(" ".join(cells[:-1]), cells[-1], address)
    if len(member.token) < _SHORTEST_TOKEN or not member.token.isascii() or "@" in member.token:
        raise InputError(f"a token needs {_SHORTEST_TOKEN} or more ASCII characters, and no @")
    if address is not None:
        check_address(address)
    if any(other.name == member.name or other.token == member.token for other in earlier):
        raise InputError("this name or token is already in use")
    return member


def read_members(path: str | None, own: Member) -> dict[str, Member]:
    """Give the members by name, the holder of the service's own token among them."""
    members = {own.name: own}
    if path is None:
        return members
    with reading(path) as file, open_text(file) as lines:
        for number, line in enumerate(lines, 1):
            if line.strip() and not line.lstrip().startswith("#"):
                try:
                    member = _member(line, members.values())
                except InputError as error:
                    raise InputError(f"line {number}: {error}") from error
                members[member.name] = member
    return members
