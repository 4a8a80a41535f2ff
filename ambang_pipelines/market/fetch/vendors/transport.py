"""Pacing and retries for the vendors' SDKs. Every page of every SDK passes through here.

1. Wait until the request fits the rate limit.
2. Send it, and look at the response before the SDK does: SDKs take a broken page for the last one.
3. After a 429, a 5xx, a lost connection or a page that is not whole, wait and send it again. A
   vendor that has not answered once gets fewer tries, since there is most likely no network.
"""

import json
import logging
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import requests
import tenacity

from ambang_pipelines.errors import InputError
from ambang_pipelines.warnings import announce
from ambang_pipelines.wording import count

log = logging.getLogger("ambang")

# Has `status_code`, `content` and `headers`, as the responses of requests and curl_cffi do.
Response = Any
# Says what is wrong with a page, or None if it is whole.
PageCheck = Callable[[Any], str | None]

TIMEOUT_SECONDS = 60
_TRIES = 5
_TRIES_TO_REACH = 3
# For a symbol that an earlier fetch gave up on. Five tries take 80 seconds, and two take one.
_TRIES_AGAIN = 2
_RATE_LIMITED = "HTTP 429"
_BACKOFF = tenacity.wait_chain(*map(tenacity.wait_fixed, (1, 4, 15, 60)))
_LONGEST_WAIT_SECONDS = 900
# A second over, because the vendor's minute starts when a request arrives.
_WINDOW_SECONDS = 61
_NOTICED_SECONDS = 5
_SHORTEST_WAIT_SECONDS = 0.001
# These refuse one request, and not the account or its address.
_BAD_REQUEST = (400, 404, 410, 422)


class BadReply(InputError):
    """A failure that may lie with one symbol, so that the others can still be fetched."""


@dataclass(eq=False)
class _Retryable(Exception):
    """A `fault` that may pass, and the seconds that the vendor asks to be left alone for."""

    fault: str
    wait: int = 0
    response: Response = None


@dataclass(eq=False)
class Transport:
    """How one vendor is reached. `keys` are blanked out of whatever it says.

    `announcement` says which of them go where, and is made before the first request. A request for
    bars counts as `weight` against the rate, which is None until the SDK has told it.
    The symbols that have `failed_before` get fewer tries.
    """

    vendor: str
    base_url: str | None
    requests_per_minute: int
    keys: Sequence[str] = field(repr=False)
    sleep: Callable[[float], None]
    clock: Callable[[], float]
    announcement: str
    weight: float | None = 1

    failed_before: Collection[str] = ()
    _most_tries: int = _TRIES
    _n_planned: int = 0
    _has_answered: bool = False
    _sent_at: deque[float] = field(default_factory=deque)
    _cursors: set[str] = field(default_factory=set)

    def get(
        self,
        send: Callable[[], Response],
        check: PageCheck,
        lost: type[Exception] = OSError,
        shape: type = dict,
        *,
        sdk_retries_429: bool = False,
        tries_spent: int = 0,
    ) -> Response:
        """Returns a whole page, or a refusal for the caller to read.

        `lost` is a failed connection, and `shape` what the JSON of a page must be. Where the
        `sdk_retries_429`, one is waited out and then returned. Its retry has `tries_spent`.
        """

        def send_and_note() -> Response:
            response = send()
            self._has_answered = True
            return response

        def is_last_try(state: Any) -> bool:
            error = state.outcome.exception()
            most = self._tries_for(error) if self._has_answered else _TRIES_TO_REACH
            return tries_spent + state.attempt_number >= most

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(
                lambda error: (
                    isinstance(error, _Retryable)
                    and not (sdk_retries_429 and error.fault == _RATE_LIMITED)
                )
            ),
            stop=is_last_try,
            wait=lambda state: state.outcome.exception().wait or _BACKOFF(state),  # type: ignore[union-attr]
            sleep=self.sleep,
            before=lambda _: self.pace(),
            before_sleep=self._log_retry,
            reraise=True,
        )
        try:
            return retrying(_send_once, send_and_note, check, lost, shape)
        except _Retryable as last:
            if not self._has_answered:
                raise BadReply(
                    f"{self.vendor} can't be reached: {last.fault} in {_TRIES_TO_REACH} tries.",
                    "Check this machine's network and any proxy, and run the command again.",
                ) from None
            problem = f"{self.vendor} gave {last.fault}, after {self._tries_for(last)} tries."
            mend = "What was finished is kept, and fetching again goes on from there."
            if last.fault != _RATE_LIMITED:
                raise BadReply(problem, mend) from None
            if not sdk_retries_429:
                mend += " Lower requests_per_minute under [fetch]."
                raise InputError(problem, mend) from None
            self._tell_of_wait(last.fault, last.wait)
            self.sleep(last.wait)
            return last.response

    @contextmanager
    def asking_about(self, symbols: Iterable[str]) -> Iterator[None]:
        """Gives up sooner within the block, if one of these symbols has `failed_before`."""
        if any(symbol in self.failed_before for symbol in symbols):
            self._most_tries = _TRIES_AGAIN
        try:
            yield
        finally:
            self._most_tries = _TRIES

    def rerouted(self, url: str, options: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        """For an SDK that takes no address: with a base URL, a request goes there alone."""
        if not self.base_url:
            return url, options
        parts = urlsplit(url)
        url = self.base_url + (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        return url, options | {"allow_redirects": False}

    def pace(self) -> None:
        """Wait until one more request fits into the last minute's allowance."""
        if not self._sent_at:
            announce(self.announcement)
        if len(self._sent_at) >= self.requests_per_minute:
            wait = self._sent_at.popleft() + _WINDOW_SECONDS - self.clock()
            if wait > _NOTICED_SECONDS:
                limit = f"requests_per_minute under [fetch] is {self.requests_per_minute}"
                log.info(f"Waiting {wait:.0f} s for {self.vendor}: {limit}")
            if wait > 0:
                self.sleep(wait)
        self._sent_at.append(self.clock())

    def space_out(self, weight: float) -> None:
        """Wait for this many shares of a minute since the last request."""
        if self._sent_at:
            wait = self._sent_at[-1] + 60 * weight / self.requests_per_minute - self.clock()
            if wait > _SHORTEST_WAIT_SECONDS:
                self.sleep(wait)

    def learn_weight(self, weight: float) -> None:
        """Take the first `weight` that is told, and announce the wait that depended on it."""
        if self.weight is None:
            self.weight = weight
            self.announce_wait(self._n_planned)

    def announce_wait(self, n_requests: int) -> None:
        """Say how long the rate limit alone will hold up this many requests, if at all."""
        self._n_planned = n_requests
        if self.weight is None:
            return
        rate = self.requests_per_minute / self.weight
        minutes = int((n_requests - 1) // rate)
        if minutes > 0:
            announce(
                f"This takes at least {count(minutes, 'minute')}: {n_requests:,} requests or more "
                f"to {self.vendor}, at {rate:,.0f} a minute. If your plan allows more, raise "
                "requests_per_minute under [fetch]. A fetch that is stopped goes on where it was."
            )

    def require_new_page(self, cursor: str | None) -> None:
        """Stop a pagination loop. The first page of an answer has no `cursor`."""
        if cursor in self._cursors:
            raise BadReply(
                f"{self.vendor} keeps pointing to a page that it has sent already.",
                "What was finished is kept. Fetch again later.",
            )
        self._cursors = set() if cursor is None else self._cursors | {cursor}

    def refusal(self, response: Response, mend: str) -> InputError:
        said = response.content.decode(errors="replace")
        for key in self.keys:
            said = said.replace(key, "[key]")
        said = "".join(filter(str.isprintable, " ".join(said.split())))[:200]
        status = response.status_code
        error = BadReply if status in _BAD_REQUEST else InputError
        return error(f"{self.vendor} refused a request: HTTP {status} {said}", mend)

    def _tries_for(self, error: _Retryable) -> int:
        """Returns how many tries a fault gets. A rate limit is never a symbol's fault."""
        return _TRIES if error.fault == _RATE_LIMITED else self._most_tries

    def _log_retry(self, state: Any) -> None:
        self._tell_of_wait(state.outcome.exception().fault, state.upcoming_sleep)

    def _tell_of_wait(self, fault: str, seconds: float) -> None:
        log.info(f"{self.vendor} gave {fault}. Trying again in {seconds:g} s")


class SessionWithoutNetrc(requests.Session):
    """Left alone, requests adds a login from ~/.netrc, whose `default` entry fits any host."""

    def __init__(self) -> None:
        super().__init__()
        self.auth = lambda request: request

    def rebuild_auth(self, prepared_request: requests.PreparedRequest, response: Response) -> None:
        """Send no login after a redirect either."""
        prepared_request.headers.pop("Authorization", None)


def rows_fault(rows: Any, fields: Iterable[str]) -> str | None:
    """Returns what is wrong with a page's `rows`, unless they are records with these fields."""
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        return "a page that holds no list of rows"
    absent = (name for name in fields if any(row.get(name) is None for row in rows))
    return next((f'a row with no "{name}"' for name in absent), None)


def _send_once(
    send: Callable[[], Response], check: PageCheck, lost: type[Exception], shape: type
) -> Response:
    try:
        response = send()
    except lost as error:
        raise _Retryable(f"no reply ({type(error).__name__})") from None
    fault = _response_fault(response, check, shape)
    if fault:
        asked = response.headers.get("Retry-After") or ""
        if asked.isdecimal():
            raise _Retryable(fault, min(int(asked), _LONGEST_WAIT_SECONDS), response)
        raise _Retryable(fault, _WINDOW_SECONDS if response.status_code == 429 else 0, response)
    return response


def _response_fault(response: Response, check: PageCheck, shape: type) -> str | None:
    status = response.status_code
    if status != 200:
        return f"HTTP {status}" if status >= 500 or status in (408, 429, 499) else None
    try:
        page = json.loads(response.content)
    except ValueError:
        return "a page that is not JSON"
    return check(page) if isinstance(page, shape) else "a page that is not a JSON object"
