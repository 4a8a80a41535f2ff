"""Sending alerts through Apprise, and calling the heartbeat. Neither can fail a run."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from ambang_pipelines.alerts.outbox import Alert
from ambang_pipelines.store.files import digest
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import count, printable, printable_message

ALERTS_VARIABLE = "AMBANG_ALERTS"
HEARTBEAT_VARIABLE = "AMBANG_HEARTBEAT"
TIMEOUT_SECONDS = 20
# Apprise escapes HTML and Markdown. Chat services also act on @everyone, <!channel> and [a](link).
_ACTIVE = re.compile(r"@(?=\w)|<(?=[!@#])|\](?=\()")
_NO_WIDTH = "\N{ZERO WIDTH SPACE}"


def deliver(alerts: Sequence[Alert], urls: str, save: Callable[[], None]) -> list[Alert]:
    """Send each to every address that lacks it, in order. Returns those that must wait."""
    # Its plugins take a second to load, and most runs have nothing to send.
    from apprise import Apprise
    from apprise.utils.parse import parse_urls

    faults, addresses = [], {digest(url)[:8]: url for url in parse_urls(urls) or [urls]}
    with _no_logging():
        for place, (name, url) in enumerate(addresses.items(), 1):
            service = Apprise()
            if not service.add(url):
                faults.append(f"address {place} is no URL that Apprise knows")
                continue
            for alert in (each for each in alerts if name not in each.delivered_to):
                title, body = printable(alert.title), printable_message(alert.body)
                title, body = (_ACTIVE.sub(rf"\g<0>{_NO_WIDTH}", each) for each in (title, body))
                if not service.notify(body, title, body_format="text", timeout=TIMEOUT_SECONDS):
                    faults.append(f"address {place} did not take it")
                    break
                alert.delivered_to.append(name)
                save()
    waiting = [each for each in alerts if addresses.keys() - set(each.delivered_to)]
    if waiting:
        warn(
            f"{count(len(waiting), 'alert')} could not be delivered: in {ALERTS_VARIABLE}, "
            f"{'; '.join(faults)}. The next run tries again."
        )
    return waiting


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
