"""The review's endpoint, through the openai SDK.

An endpoint may repeat the key in anything that it sends. So of an error only the status is kept,
and the key is taken out of a reply.
"""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ambang_pipelines.errors import InputError
from ambang_pipelines.strategy.review import read_reply
from ambang_pipelines.study.strategies import ReviewSettings
from ambang_pipelines.study.trust import require_trust, review_destination
from ambang_pipelines.warnings import announce

GIVE_UP_AFTER = 3
LONGEST_REPLY = 50_000
# Local servers take a word such as "none" for a key. That is no secret, and replies use it too.
_SHORTEST_SECRET = 8
# The SDK insists on a key, and would otherwise send OPENAI_API_KEY to whatever host is named.
_NO_KEY = "none"
_ABOUT_THE_REQUEST = (400, 413, 422)
# Ollama and llama-cpp-python ignore the newer name, and OpenAI's reasoning models refuse the older.
_CAP_NAMES = (("max_tokens", "max_completion_tokens"), ("max_completion_tokens",), ("max_tokens",))


class NoReply(Exception):
    """Why no reply came, in words that are safe to store."""


@dataclass(eq=False)
class Endpoint:
    """Asks one question at a time, and stops asking after a few failures in a row."""

    settings: ReviewSettings
    key: str = field(repr=False)
    client: Any = field(repr=False)
    failures: int = 0
    # The options that the server has been seen to accept.
    accepted: dict[str, Any] | None = None

    @property
    def given_up(self) -> bool:
        return self.failures >= GIVE_UP_AFTER

    def ask(self, instructions: str, question: Mapping[str, Any], schema: Mapping[str, Any]) -> str:
        """Returns the model's text, or `NoReply`."""
        import openai

        messages = [
            {"role": "system", "content": instructions},
            {"role": "user", "content": json.dumps(question, ensure_ascii=False)},
        ]
        try:
            reply = _content(self._complete(messages, schema))
        except (openai.OpenAIError, NoReply) as error:
            # One question that is too long says nothing against an endpoint that works.
            self.failures += self.accepted is None or _status(error) not in _ABOUT_THE_REQUEST
            cause = self._cause(error)
        else:
            self.failures = 0
            return self._safe(reply)
        # Raised out here, so that the endpoint's own words are not attached as the context.
        raise NoReply(cause)

    def _complete(self, messages: list[dict[str, str]], schema: Mapping[str, Any]) -> bytes:
        """Returns the body of the reply.

        The first request finds the options that the server accepts.
        """
        import openai

        create = self.client.chat.completions.with_raw_response.create
        choices = self._options(schema) if self.accepted is None else [self.accepted]
        while True:
            options = choices.pop(0)
            try:
                body = create(model=self.settings.model, messages=messages, **options).content
            except (openai.BadRequestError, openai.UnprocessableEntityError):
                if not choices:
                    raise
            else:
                self.accepted = options
                return body

    def _options(self, schema: Mapping[str, Any]) -> list[dict[str, Any]]:
        """Returns the sets of options to try.

        The best first. A schema for the reply helps small models most, and some refuse it.
        """
        named = {"name": "review", "strict": True, "schema": schema}
        forms = [{"response_format": {"type": "json_schema", "json_schema": named}}, {}]
        most = self.settings.max_tokens
        caps = [dict.fromkeys(names, most) for names in _CAP_NAMES] if most else [{}]
        return [{**form, **cap} for form in forms for cap in caps]

    def _cause(self, error: Exception) -> str:
        import openai

        if isinstance(error, NoReply):
            return str(error)
        if isinstance(error, openai.APITimeoutError):
            return f"The endpoint did not answer within {self.settings.timeout_seconds:g} s."
        status = _status(error)
        if status is None:
            return "The endpoint could not be reached."
        variable = self.settings.api_key_env
        lack = f"{variable} is not set." if variable else "No api_key_env is set."
        hints = dict.fromkeys([401, 403], "It refused the key." if self.key else lack)
        hints[404] = "Check base_url and model."
        return f"The endpoint answered HTTP {status}. {hints.get(status, '')}".strip()

    def _safe(self, reply: str) -> str:
        if len(self.key) >= _SHORTEST_SECRET:
            for spelling in (self.key, self.key.replace("/", "\\/")):
                reply = reply.replace(spelling, "[key]")
        # JSON can spell half of a surrogate pair, which no file can hold.
        return reply[:LONGEST_REPLY].encode(errors="replace").decode()


@contextmanager
def open_endpoint(settings: ReviewSettings, folder: Path) -> Iterator[Endpoint]:
    """Yields the review's endpoint, if the user has approved it for the study in `folder`."""
    destination = review_destination(settings)
    require_trust(folder, destination)
    try:
        import openai
    except ImportError:
        raise InputError(
            "The review under [strategies] needs the review extra.",
            'Install it: pip install ".[review]" in a checkout of Ambang.',
        ) from None
    key = os.environ.get(settings.api_key_env or "", "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(
            f"{settings.api_key_env} holds characters that can't be in a key.",
            "Set it again, to the key alone.",
        )
    sent = f"the key in {settings.api_key_env}" if key else "no key"
    address = urlsplit(settings.base_url)
    announce(f"The review sends decisions and {sent} to {address.scheme}://{address.netloc}.")
    # OpenAI's own address may have the ids of the organization and the project, which it bills by.
    hooks: list[Any] = (
        [] if destination.is_vendors_own else [partial(_replace_headers, key or _NO_KEY)]
    )
    client = openai.OpenAI(
        base_url=settings.base_url,
        api_key=key or _NO_KEY,
        timeout=settings.timeout_seconds,
        max_retries=settings.retries,
        # Questions go to the address that the user named, and to no other.
        http_client=openai.DefaultHttpxClient(
            follow_redirects=False, event_hooks={"request": hooks}
        ),
    )
    with client:
        yield Endpoint(settings, key, client)


def _replace_headers(key: str, request: Any) -> None:
    """Leave a request only the headers that it needs.

    The SDK adds others from the environment, such as OPENAI_ORG_ID and OPENAI_CUSTOM_HEADERS,
    which may replace any of its own. The user has approved none of those.
    """
    request.headers.clear()
    request.headers.update(
        {
            "Host": request.url.netloc.decode(),
            "Accept": "application/json",
            "Authorization": f"Bearer {key}",
            "Content-Length": str(len(request.content)),
            "Content-Type": "application/json",
            "User-Agent": "ambang",
            # The SDK reads this back, to know that the body is wanted unparsed.
            "X-Stainless-Raw-Response": "true",
        }
    )


def _content(body: bytes) -> str:
    """Returns the model's text.

    The SDK accepts any body with status 200, so its shape is checked here.
    """
    try:
        choice = json.loads(body)["choices"][0]
        content, ending = choice["message"].get("content") or "", choice.get("finish_reason")
        parts = content if isinstance(content, list) else [{"text": content}]
        text = "".join(part.get("text", "") for part in parts)
        refused = any(part.get("refusal") for part in [choice["message"], *parts])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise NoReply("The endpoint's answer is no chat completion. Check base_url.") from None
    if refused or ending == "content_filter":
        raise NoReply("The model refused to answer.")
    # A small model may answer, and then go on until it is stopped.
    if ending == "length" and read_reply(text, ()).action == "failed":
        raise NoReply(
            "The reply was cut off before its answer. Raise max_tokens under review, "
            "or the model's context length."
        )
    return text


def _status(error: Exception) -> int | None:
    return getattr(error, "status_code", None)
