"""The recorded receipts, read once for a step that appends many times."""

from collections.abc import Iterable
from dataclasses import dataclass

from ambang_pipelines.store.records import Records, Row

RECEIPT_RECORDS = "receipts"


@dataclass(frozen=True)
class ReceiptBook(Records):
    """Use it only while the study's lock is held, when nothing else can append."""

    rows: list[Row]

    @classmethod
    def of(cls, records: Records) -> "ReceiptBook":
        return cls(records.folder, records.settle(RECEIPT_RECORDS))

    def add(self, receipts: Iterable[Row]) -> None:
        self.rows.extend(self.append(RECEIPT_RECORDS, receipts, key=["receipt_id"]).added)

    def settle(self, kind: str) -> list[Row]:
        """`append` starts with this. Checking the chain after every review would be quadratic."""
        return self.rows if kind == RECEIPT_RECORDS else super().settle(kind)
