"""Where a study may send things: only to addresses that the user has approved outside it.

A study may come from someone else, and its settings name addresses and environment variables.
`destinations` is the one list of those. Whatever opens a connection for a setting calls
`require_trust` first.

An approval holds for one folder, and for exactly the addresses and variables that were shown. It is
kept in the user's configuration folder, where no study can bring one along.
"""

import hashlib
import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from ambang_pipelines.errors import InputError
from ambang_pipelines.study.fetch import VENDOR_ADDRESSES, VENDOR_KEYS
from ambang_pipelines.study.inputs import DatabaseSettings
from ambang_pipelines.study.settings import SETTINGS_FILE, Study
from ambang_pipelines.study.strategies import ReviewSettings
from ambang_pipelines.wording import listing

TRUST_VARIABLE = "AMBANG_TRUST"

_REVIEW = "review under [strategies]"
_FETCH = "base_url under [fetch]"
_DASK = "dask under [compute]"
_DATABASE = "database_env"
_SENT = {
    _REVIEW: "decisions with their readings and extras",
    _FETCH: "the study's symbols and dates",
    _DASK: "the study's data, and run any code that comes back",
}
# Each vendor's own address, with the keys that it issues.
_OWN_KEYS = {address: VENDOR_KEYS[name] for name, address in VENDOR_ADDRESSES.items()}
_OWN_KEYS["https://api.openai.com/v1"] = ("OPENAI_API_KEY",)

_are_typed = ContextVar("are_typed", default=False)


@dataclass(frozen=True)
class Destination:
    """An `address` that a `setting` names, and the environment `variables` that would go there.

    A database's address is in its variable, so `address` says what would be done there.
    """

    setting: str
    address: str
    variables: tuple[str, ...] = ()

    @property
    def is_vendors_own(self) -> bool:
        """Whether this is a vendor's own address, with no key but that vendor's."""
        own_keys = _OWN_KEYS.get(self.address.rstrip("/"))
        return own_keys is not None and set(self.variables) <= set(own_keys)

    def __str__(self) -> str:
        secrets = listing(self.variables) or "no secret"
        if self.setting == _DATABASE:
            return f"{self.setting} would connect to the URL in {secrets}, and {self.address}."
        return f"{self.setting} would send {secrets} to {self.address}, with {_SENT[self.setting]}."


class _Approval(BaseModel):
    """The file of one study. It names the `study` for whoever reads it, and holds no secret."""

    study: str
    destinations: list[Destination]


def destinations(study: Study) -> list[Destination]:
    """Returns everything in the study's settings that needs approval, for any command."""
    named = database_destinations(study)
    if study.strategies and study.strategies.review:
        named.append(review_destination(study.strategies.review))
    if study.fetch and study.fetch.base_url:
        # Where the study names no vendor, `ambang fetch --from` may name any.
        vendors: list[str] = [study.fetch.vendor] if study.fetch.vendor else list(VENDOR_KEYS)
        named += [fetch_destination(study.fetch.base_url, vendor) for vendor in vendors]
    if study.compute.dask:
        named.append(scheduler_destination(study.compute.dask))
    return [destination for destination in dict.fromkeys(named) if not destination.is_vendors_own]


def database_destinations(study: Study) -> list[Destination]:
    inputs = [source.settings for source in study.database_inputs()]
    return [database_destination(settings) for settings in inputs if settings.database_env]


def database_destination(settings: DatabaseSettings) -> Destination:
    """The table or the query is approved too: another could read what is none of the study's."""
    if settings.query:
        use = f"run this query: {settings.query}"
    elif settings.table:
        use = f'read the table "{settings.table}"'
    else:
        use = "read its only table, or freqtrade's trades"
    return Destination(_DATABASE, use, (str(settings.database_env),))


def review_destination(review: ReviewSettings) -> Destination:
    variables = (review.api_key_env,) if review.api_key_env else ()
    return Destination(_REVIEW, review.base_url, variables)


def fetch_destination(base_url: str, vendor: str) -> Destination:
    return Destination(_FETCH, base_url, VENDOR_KEYS[vendor])


def scheduler_destination(address: str) -> Destination:
    return Destination(_DASK, address)


@contextmanager
def typed_by_the_user() -> Iterator[None]:
    """Inside the block, a database needs no approval: its settings are the user's own arguments."""
    token = _are_typed.set(True)
    try:
        yield
    finally:
        _are_typed.reset(token)


def is_trusted(folder: Path, destination: Destination) -> bool:
    """Returns whether the study in `folder` may reach this destination."""
    return (
        destination.is_vendors_own
        or (destination.setting == _DATABASE and _are_typed.get())
        or os.environ.get(TRUST_VARIABLE) == "1"
        or destination in _approved(folder)
    )


def require_trust(folder: Path, destination: Destination) -> None:
    """Raise `InputError` unless the study in `folder` may reach this destination."""
    if not is_trusted(folder, destination):
        raise InputError(
            f"{SETTINGS_FILE}: {destination}",
            "You have not approved that, so nothing was sent there. If it is what you want, run "
            f"`ambang trust {shlex.quote(str(folder))}`. {TRUST_VARIABLE}=1 approves one command.",
        )


def approve(folder: Path, approved: list[Destination]) -> None:
    """Keep these as all that is approved for the study. Any earlier approval ends."""
    file = approval_file(folder)
    if not approved:
        file.unlink(missing_ok=True)
        return
    file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    approval = _Approval(study=folder.resolve().as_uri(), destinations=approved)
    file.write_text(approval.model_dump_json(indent=1), encoding="utf-8")


def approval_file(folder: Path) -> Path:
    """Returns the file for this study's approval, under `$XDG_CONFIG_HOME` or else `~/.config`."""
    config = Path(os.environ.get("XDG_CONFIG_HOME", ""))
    # A relative folder could lie inside the study.
    if not config.is_absolute():
        config = Path.home() / ".config"
    name = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()
    return config / "ambang" / "trusted" / f"{name}.json"


def _approved(folder: Path) -> list[Destination]:
    """Returns what is approved for the study.

    A file that is missing or damaged approves nothing.
    """
    try:
        return _Approval.model_validate_json(approval_file(folder).read_bytes()).destinations
    except (OSError, ValidationError):
        return []
