"""Saying by mail that a job has ended. Every header comes from the service's own settings."""

import smtplib
import ssl
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.message import EmailMessage
from email.utils import formatdate, make_msgid

from pymcp.messages import log
from pymcp.web.fields import EXPRESSION
from pymcp.web.members import Member
from pymcp.web.store import Entry, Store

_GIVE_UP_AFTER = 86_400  # Seconds.


@dataclass(frozen=True)
class Mailer:
    server: str
    sender: str
    login: tuple[str, str] | None
    url: str

    def _letter(self, entry: Entry, address: str) -> EmailMessage:
        ending = "is done" if entry.status == "done" else "has failed"
        letter = EmailMessage()
        letter["From"] = self.sender
        letter["To"] = address
        letter["Subject"] = f"Your pymcp job {entry.id} {ending}"
        letter["Date"] = formatdate(localtime=True)
        letter["Message-ID"] = make_msgid(domain=self.sender.rpartition("@")[2])
        cause = f": {entry.error}" if entry.error else "."
        letter.set_content(
            f"Your job on {entry.files[EXPRESSION]} {ending}{cause}\n\n{self.url}/#job={entry.id}\n"
        )
        return letter

    def _send(self, letter: EmailMessage) -> None:
        with smtplib.SMTP(self.server, timeout=20) as connection:
            if self.login is not None:  # A password never travels in the clear.
                connection.starttls(context=ssl.create_default_context())
                connection.login(*self.login)
            connection.send_message(letter)

    def serve(self, store: Store, members: Mapping[str, Member], stopping: threading.Event) -> None:
        while not stopping.wait(0.5):
            for entry in store.where("mail_due <= ?", time.time()):
                member = members.get(entry.owner)
                next_try = None
                try:
                    if member is not None and member.address is not None:
                        self._send(self._letter(entry, member.address))
                except (OSError, ValueError) as error:
                    log.warning(f"Can't send the mail about job {entry.id}: {error}")
                    waited = time.time() - (entry.ended or 0)
                    if waited < _GIVE_UP_AFTER:
                        next_try = time.time() + max(1, waited)
                store.update(entry.id, mail_due=next_try)
