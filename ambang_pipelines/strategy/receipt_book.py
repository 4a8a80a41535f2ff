"""The recorded receipts, read once for a step that appends many times."""

from collections.abc import Iterable
from dataclasses import dataclass

from ambang_pipelines.store.records import Records, Row

KIND = "receipts"


@dataclass(frozen=True)
class ReceiptBook(Records):
    """Use it only while the study's lock is held, when nothing else can append."""

    rows: list[Row]

    @classmethod
    def of(cls, records: Records) -> "ReceiptBook":
        return cls(records.folder, records.settle(KIND))

    def add(self, receipts: Iterable[Row]) -> None:
        self.rows.extend(self.append(KIND, receipts, key=["receipt_id"]).added)

    def settle(self, kind: str) -> list[Row]:
        """`append` starts with this. Checking the chain after every review would be quadratic."""
        return self.rows if kind == KIND else super().settle(kind)
