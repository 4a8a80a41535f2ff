"""A database server, reached through SQLAlchemy by a URL that is a secret.

No error holds the URL. A driver's own words lose the password, and its exception is not chained, as
Dagster would keep that in the run's events.
"""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from ambang_pipelines.errors import AmbangError, InputError
from ambang_pipelines.reading.ambiguity import under
from ambang_pipelines.reading.databases import rows
from ambang_pipelines.reading.databases.rows import Fetch, Request, read_rows
from ambang_pipelines.reading.sheet import Sheet

# Importing SQLAlchemy takes a fifth of a second, which a study of files need not pay.
if TYPE_CHECKING:
    import sqlalchemy as sa

_POSTGRESQL = "postgresql"
_EXAMPLE = "postgresql://USER:PASSWORD@HOST/DATABASE"
_SECRET_OPTION = re.compile("pass|pwd|secret|token|key|odbc_connect", re.IGNORECASE)
# PostgreSQL's codes for a statement that ran out of time, and for one that waited for a lock.
_CANCELLED, _LOCKED = "57014", "55P03"


@dataclass(frozen=True)
class _Server:
    """`schema` is looked in too, besides the connection's own."""

    connection: sa.Connection
    inspector: sa.Inspector
    schema: str | None

    def tables(self) -> dict[str, str]:
        spell = self.connection.dialect.identifier_preparer.quote
        tables = {name: spell(name) for name in self._names_in(None)}
        if self.schema and self.inspector.has_schema(self.schema):
            for name in self._names_in(self.schema):
                tables[f"{self.schema}.{name}"] = f"{spell(self.schema)}.{spell(name)}"
        return tables

    def in_order(self, table: str) -> str:
        """Returns the order by a key that counts the rows, if any, since an UPDATE moves a row."""
        schema = None if table in self._names_in(None) else self.schema
        name = table.removeprefix(f"{schema}.") if schema else table
        key = self.inspector.get_pk_constraint(name, schema)["constrained_columns"]
        kinds = {c["name"]: str(c["type"]) for c in self.inspector.get_columns(name, schema)}
        if len(key) == 1 and "INT" in kinds[key[0]]:
            return f"ORDER BY {self.connection.dialect.identifier_preparer.quote(key[0])}"
        return ""

    def run(self, sql: str) -> tuple[list[str], Fetch]:
        # PostgreSQL declares a cursor only for one statement, so no COMMIT can ride along.
        options = {"stream_results": True, "no_parameters": True}
        result = self.connection.exec_driver_sql(sql, execution_options=options)
        return list(result.keys()), result.fetchmany

    def _names_in(self, schema: str | None) -> list[str]:
        names = self.inspector.get_table_names(schema) + self.inspector.get_view_names(schema)
        if self.connection.dialect.name == _POSTGRESQL:
            names += self.inspector.get_materialized_view_names(schema)
        return names


def url_in(variable: str, request: Request) -> sa.URL:
    """Returns the URL that the environment variable holds.

    PostgreSQL is always read with psycopg, whichever driver the bot's own URL names.
    """
    import sqlalchemy as sa

    text = os.environ.get(variable, "").strip()
    if not text:
        raise InputError(
            f"{variable} is not set, and database_env{under(request.section)} names it.",
            f"Set it to the database's URL, such as {_EXAMPLE}.",
        )
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    # After a bare @ in the password, the rest of it would be taken for the host, and be shown.
    if url is None or (url.password and text.split(":", 2)[2].count("@") > 1):
        raise InputError(
            f"{variable} does not hold a database's URL.",
            f"Write it like {_EXAMPLE}, with %40 for each @ in the password.",
        )
    if url.get_backend_name() in (_POSTGRESQL, "postgres"):
        return url.set(drivername="postgresql+psycopg")
    return url


def read_server(url: sa.URL, request: Request) -> Sheet:
    """Returns the rows, read in a transaction that is never committed."""
    import sqlalchemy as sa

    is_postgresql = url.get_backend_name() == _POSTGRESQL
    if request.query and not is_postgresql:
        raise InputError(
            f"{request.name} is not PostgreSQL, SQLite or DuckDB, and only those can be held to "
            "reading while they run a query.",
            f"Save the query there as a view, and name that in table{under(request.section)}.",
        )
    is_connected = False
    try:
        with _engine(url).connect() as connection:
            is_connected = True
            if is_postgresql:
                _hold_to_reading(connection)
            schema = (request.table or "").rpartition(".")[0] or None
            return read_rows(_Server(connection, sa.inspect(connection), schema), request)
    except AmbangError:
        raise
    except (ImportError, sa.exc.NoSuchModuleError) as error:
        failure = _no_driver(url, request, error)
    except Exception as error:
        # Drivers share no class of error, and SQLAlchemy wraps only some.
        cause = getattr(error, "orig", None) or error
        failure = _explained(cause, url, request, is_connected=is_connected)
    raise failure


def _engine(url: sa.URL) -> sa.Engine:
    import sqlalchemy as sa

    options: dict[str, Any] = {}
    if url.get_backend_name() == _POSTGRESQL:
        options = {"connect_timeout": rows.WAIT_SECONDS, "client_encoding": "utf8"}
    unstated = {name: value for name, value in options.items() if name not in url.query}
    return sa.create_engine(url, poolclass=sa.NullPool, connect_args=unstated)


def _hold_to_reading(connection: sa.Connection) -> None:
    """Each setting ends with the transaction, so none stays on a pooler's connection."""
    connection.exec_driver_sql(
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;"
        f"SET LOCAL statement_timeout = {round(1000 * rows.MAX_SECONDS)};"
        f"SET LOCAL lock_timeout = {round(1000 * rows.WAIT_SECONDS)};"
        "SET LOCAL TimeZone = 'UTC';"
        # Otherwise a large table is read from wherever another reader has got to.
        "SET LOCAL synchronize_seqscans = off"
    )


def _no_driver(url: sa.URL, request: Request, error: Exception) -> InputError:
    if url.get_backend_name() == _POSTGRESQL:
        mend = 'Install it: pip install ".[postgres]" in a checkout of Ambang.'
    else:
        mend = "Check how the URL starts, and install the package that SQLAlchemy needs for it."
    words = str(error).partition("\n")[0].rstrip(".")
    return InputError(f"{request.name}: there is no driver for {url.drivername}: {words}.", mend)


def _explained(cause: object, url: sa.URL, request: Request, *, is_connected: bool) -> InputError:
    words = _without_secrets(str(cause), url).strip().partition("\n")[0]
    code = getattr(cause, "sqlstate", None)
    if not is_connected:
        return InputError(
            f"{request.name} can't be reached: {' '.join(words.split()).rstrip('.')}.",
            "Check that the server is running, and the URL's host, port, user, password and "
            "database.",
        )
    if code == _LOCKED:
        return InputError(
            f"{request.name}: the table has been locked for {rows.WAIT_SECONDS} seconds.",
            "Run again once the transaction that holds it has ended.",
        )
    return request.too_slow() if code == _CANCELLED else request.failure(words)


def _without_secrets(text: str, url: sa.URL) -> str:
    secrets = [url.password or ""]
    for name, values in url.normalized_query.items():
        if _SECRET_OPTION.search(name):
            secrets += values
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        text = text.replace(secret, "***").replace(quote(secret, safe=""), "***")
    return text
