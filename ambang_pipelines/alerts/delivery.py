"""Sending alerts through Apprise, and calling the heartbeat. Neither can fail a run.

- An alert that is too long, or is refused, loses its middle, down to 280 characters. Then the next
  one is tried.
- A slow service gets 25 seconds, or as long as `rto` in its URL says, up to a minute.
- An address that has spent 45 seconds of a run on failures is offered only a RETIRE.
"""

import logging
import re
import textwrap
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ambang_pipelines.alerts.outbox import Alert
from ambang_pipelines.store.files import digest
from ambang_pipelines.store.lock import ALERTS
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import count, printable, printable_message

if TYPE_CHECKING:
    from apprise import Apprise

ALERTS_VARIABLE = "AMBANG_ALERTS"
HEARTBEAT_VARIABLE = "AMBANG_HEARTBEAT"
TIMEOUT_SECONDS: float = 25
# What one address's failures may cost a run. After that, it is only offered a RETIRE.
PATIENCE_SECONDS: float = 45
# The most characters of an alert. Apprise knows many services' limits, but not a webhook's, so an
# alert that is refused is offered once more, in brief.
FULL_LENGTH, BRIEF_LENGTH = 900, 280
_OVERTAKEN = "This comes late: a newer alert may have replaced it.\n"
# Apprise escapes HTML and Markdown. Chat services also act on @everyone, <!channel> and [a](link).
_ACTIVE = re.compile(r"@(?=\w)|<(?=[!@#])|\](?=\()")
_NO_WIDTH = "\N{ZERO WIDTH SPACE}"
# On a line of its own, so that the halves of two lines are not read as one.
_CUT = "\n[...]\n"
_LONGEST_TITLE = 200
# A service with no titles puts a line break or a heading's mark between the two.
_BETWEEN = 4


def deliver(alerts: Sequence[Alert], urls: str, save: Callable[[], None]) -> list[Alert]:
    """Sends each alert to every address that lacks it, and returns those that must wait."""
    # Its plugins take a second to load, and most runs have nothing to send.
    from apprise.utils.parse import parse_urls

    faults = []
    addresses = {digest(url)[:8]: url for url in parse_urls(urls) or [urls]}
    with _no_logging():
        for place, (name, url) in enumerate(addresses.items(), 1):
            service = _open_service(url)
            if service is None:
                faults.append(f"address {place} is no URL that Apprise knows")
            elif not _deliver_to(service, name, alerts, save):
                faults.append(f"address {place} did not take it")
    waiting = [alert for alert in alerts if addresses.keys() - set(alert.delivered_to)]
    if waiting:
        warn(
            f"{count(len(waiting), 'alert')} could not be delivered: in {ALERTS_VARIABLE}, "
            f"{'; '.join(faults)}. Each run tries again, and calls no heartbeat while an alert "
            f"waits in {ALERTS}."
        )
    return waiting


def _open_service(url: str) -> "Apprise | None":
    """Returns Apprise with this one address, or None if it knows no such URL."""
    from apprise import Apprise, URLBase

    service = Apprise()
    if not service.add(url):
        return None
    # After its own 4 seconds, Apprise would report an alert as lost that is just being taken.
    for setting in ("socket_connect_timeout", "socket_read_timeout"):
        if getattr(service[0], setting) == getattr(URLBase, setting):
            setattr(service[0], setting, TIMEOUT_SECONDS)
    return service


def _deliver_to(
    service: "Apprise", name: str, alerts: Sequence[Alert], save: Callable[[], None]
) -> bool:
    """Offers one address each alert that it lacks, oldest first, and returns whether it took them
    all.

    One that once got no answer goes last: it may have arrived, and must not hold up the others.
    """
    lacking = [(age, alert) for age, alert in enumerate(alerts) if name not in alert.delivered_to]
    seconds_lost = 0.0
    for age, alert in sorted(lacking, key=lambda pair: name in pair[1].unanswered_by):
        if seconds_lost >= PATIENCE_SECONDS and not alert.is_retire:
            continue
        started = time.monotonic()
        if not _offer(service, name, alert):
            seconds_lost += time.monotonic() - started
            continue
        alert.delivered_to.append(name)
        for older in alerts[:age]:
            if name not in older.delivered_to:
                older.overtaken_at.add(name)
        save()
    return all(name in alert.delivered_to for alert in alerts)


def _offer(service: "Apprise", name: str, alert: Alert) -> bool:
    """Returns whether the service took the alert, in full or else in brief."""
    plugin = service[0]
    is_late = name in alert.overtaken_at and not alert.is_retire
    text = _OVERTAKEN + alert.body if is_late else alert.body
    rooms = (min(length, plugin.body_maxlen) for length in (FULL_LENGTH, BRIEF_LENGTH))
    for title, body in dict.fromkeys(fitted(alert.title, text, room) for room in rooms):
        started = time.monotonic()
        if service.notify(body, title, body_format="text"):
            return True
        if time.monotonic() - started >= min(plugin.request_timeout):
            alert.unanswered_by.add(name)
            return False
    return False


def fitted(title: str, body: str, room: int) -> tuple[str, str]:
    """Returns the title and the body, harmless and together no longer than `room` characters.

    A long body loses its middle, since it starts with the finding and ends with the next step.
    It is cut between words, so that no number is cut into another number.
    """
    title, body = _inert(printable(title)), _inert(printable_message(body))
    longest_title = min(_LONGEST_TITLE, room * 2 // 3)
    if len(title) > longest_title:
        title = textwrap.shorten(title, longest_title, placeholder=" ...", break_on_hyphens=False)
    left = room - len(title) - _BETWEEN
    if len(body) <= left:
        return title, body
    half = max(left - len(_CUT), 0) // 2
    head = re.sub(r"\s*\S*\Z", "", body[: half + 1])
    tail = re.sub(r"\A\S*\s*", "", body[-half - 1 :])
    return title, head + _CUT + tail


def _inert(text: str) -> str:
    return _ACTIVE.sub(rf"\g<0>{_NO_WIDTH}", text)


def call_heartbeat(url: str) -> None:
    import requests

    try:
        with _no_logging(), requests.get(url, timeout=TIMEOUT_SECONDS, stream=True) as reply:
            fault = None if reply.ok else f"it answered with HTTP {reply.status_code}"
    except (OSError, ValueError) as error:
        # The error's own words have the URL.
        fault = type(error).__name__
    if fault:
        warn(f"The heartbeat was not taken: {fault}. Check {HEARTBEAT_VARIABLE}.")


@contextmanager
def _no_logging() -> Iterator[None]:
    """Apprise and the HTTP libraries log the addresses that they call."""
    before = logging.root.manager.disable
    logging.disable()
    try:
        yield
    finally:
        logging.disable(before)
