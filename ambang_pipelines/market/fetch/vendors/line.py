"""The line to a vendor. Every page of every SDK passes through it.

1. Wait until the request fits the rate limit.
2. Send it, and look at the reply before the SDK does: SDKs take a broken page for the last one.
3. After a 429, a 5xx, a lost connection or a page that is not whole, wait and send it again.
"""

import json
import logging
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from ambang_pipelines.errors import InputError

log = logging.getLogger("ambang")

Response = TypeVar("Response")
# Says what is wrong with a page, or None if it is whole.
PageCheck = Callable[[dict[str, Any]], str | None]

TIMEOUT_SECONDS = 60
BACKOFF_SECONDS = (1, 4, 15, 60)
LONGEST_WAIT_SECONDS = 900
# A second over, because the vendor's minute starts when a request arrives.
WINDOW_SECONDS = 61
_NOTICED_SECONDS = 5
_TRY_AGAIN = (408, 499)


@dataclass(frozen=True)
class Reply(Generic[Response]):
    """An HTTP library's own `response`, and the parts of it that the line looks at."""

    response: Response
    status: int
    body: bytes
    retry_after: str | None = None


@dataclass(eq=False)
class Line:
    """`keys` are blanked out of whatever the vendor says."""

    vendor: str
    requests_per_minute: int
    keys: Sequence[str] = field(default=(), repr=False)
    sleep: Callable[[float], None] = time.sleep
    clock: Callable[[], float] = time.monotonic

    _sent: deque[float] = field(default_factory=deque)

    def get(
        self,
        send: Callable[[], Reply[Response]],
        check: PageCheck,
        lost: type[Exception] = OSError,
    ) -> Reply[Response]:
        """A whole page, or a refusal for the caller to read. `lost` is a failed connection."""
        for backoff in (*BACKOFF_SECONDS, None):
            self.pace()
            wait: float = backoff or 0
            try:
                reply = send()
            except lost as error:
                fault = f"no reply ({type(error).__name__})"
            else:
                if not (fault := _fault(reply, check) or ""):
                    return reply
                wait = _asked_wait(reply) or wait
            if backoff is not None:
                log.info(f"{self.vendor} gave {fault}. Trying again in {wait:g} s")
                self.sleep(wait)
        slower = " Lower requests_per_minute under [fetch]." if fault == "HTTP 429" else ""
        raise InputError(
            f"{self.vendor} gave {fault}, after {len(BACKOFF_SECONDS) + 1} tries.",
            f"What was finished is kept, and fetching again goes on from there.{slower}",
        )

    def pace(self) -> None:
        """Wait until one more request fits into the last minute's allowance."""
        if len(self._sent) >= self.requests_per_minute:
            wait = self._sent.popleft() + WINDOW_SECONDS - self.clock()
            if wait > _NOTICED_SECONDS:
                limit = f"requests_per_minute under [fetch] is {self.requests_per_minute}"
                log.info(f"Waiting {wait:.0f} s for {self.vendor}: {limit}")
            if wait > 0:
                self.sleep(wait)
        self._sent.append(self.clock())

    def refusal(self, reply: Reply[Any], mend: str) -> InputError:
        said = reply.body.decode(errors="replace")
        for key in self.keys:
            said = said.replace(key, "[key]")
        said = "".join(filter(str.isprintable, " ".join(said.split())))[:200]
        return InputError(f"{self.vendor} refused a request: HTTP {reply.status} {said}", mend)

    def going_round(self) -> InputError:
        return InputError(
            f"{self.vendor} keeps pointing to a page that it has sent already.",
            "What was finished is kept. Fetch again later.",
        )


def _fault(reply: Reply[Any], check: PageCheck) -> str | None:
    if reply.status >= 500 or reply.status in (429, *_TRY_AGAIN):
        return f"HTTP {reply.status}"
    if reply.status != 200:
        return None
    try:
        page = json.loads(reply.body)
    except ValueError:
        return "a page that is not JSON"
    return check(page) if isinstance(page, dict) else "a page that is not a JSON object"


def _asked_wait(reply: Reply[Any]) -> float | None:
    if reply.retry_after and reply.retry_after.isdecimal():
        return min(int(reply.retry_after), LONGEST_WAIT_SECONDS)
    return WINDOW_SECONDS if reply.status == 429 else None
