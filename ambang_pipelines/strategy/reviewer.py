"""Asking for reviews, and recording each reply before the next question goes out."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from ambang_pipelines.strategy.endpoint import GIVE_UP_AFTER, Endpoint, NoReply, open_endpoint
from ambang_pipelines.strategy.facts import Fact, ReceiptBook, facts_of
from ambang_pipelines.strategy.receipts import stack
from ambang_pipelines.strategy.review import (
    INSTRUCTIONS,
    REPLY_SCHEMA,
    question,
    reviewed,
    unanswered,
)
from ambang_pipelines.study.strategies import ReviewSettings
from ambang_pipelines.warnings import log

NOT_ASKED = f"It was not asked for, as the endpoint had failed {GIVE_UP_AFTER} times in a row."
_BATCH = 200


@dataclass(eq=False)
class Reviewer:
    """`wants_backfilled` extends the review to receipts written with hindsight."""

    settings: ReviewSettings
    folder: Path
    wants_backfilled: bool
    book: ReceiptBook
    resources: ExitStack

    @cached_property
    def endpoint(self) -> Endpoint:
        """Returns the endpoint.

        Opened at the first question: a run with nothing to ask needs no SDK, key or approval.
        """
        return self.resources.enter_context(open_endpoint(self.settings, self.folder))

    def review(self, receipts: pd.DataFrame, extras: pd.Series) -> tuple[pd.DataFrame, list[str]]:
        """Review one strategy's new receipts, which share an index with `extras`.

        Returns those that are still unrecorded, and why replies failed to come.
        """
        wanted = ~receipts["backfilled"] | self.wants_backfilled
        if not wanted.any():
            return receipts, []
        queue = receipts[wanted].sort_values(["backfilled", "created_at"], ascending=[True, False])
        asked: list[int] = []
        failed = defaultdict(list)
        for row, receipt in _one_by_one(queue):
            if self.endpoint.given_up:
                break
            if len(asked) % 50 == 0:
                log.info(f"review of {receipt['strategy']}: {len(asked):,} of {len(queue):,}")
            asked.append(row)
            try:
                self._ask(receipt, json.loads(extras[row]) if pd.notna(extras[row]) else {})
            except NoReply as error:
                failed[str(error)].append(row)

        causes = {**failed, NOT_ASKED: queue.index.difference(asked)}
        marked = [unanswered(queue.loc[rows], self.settings.model, c) for c, rows in causes.items()]
        return stack([receipts[~wanted], *marked]), list(failed)

    def _ask(self, receipt: Fact, extras: Mapping[str, Any]) -> None:
        asked = question(receipt, extras)
        reply = self.endpoint.ask(INSTRUCTIONS, asked, REPLY_SCHEMA)
        self.book.add([reviewed(receipt, asked, self.settings.model, reply)])


def _one_by_one(receipts: pd.DataFrame) -> Iterator[tuple[int, Fact]]:
    for start in range(0, len(receipts), _BATCH):
        batch = receipts.iloc[start : start + _BATCH]
        yield from zip(batch.index, facts_of(batch), strict=True)
