"""The symbols that a fetch gives up on, so that one of them can't stop the rest.

After a symbol has failed, another is asked for in the same way. If that fails too, the fault is the
vendor's, and the fetch stops. So it does when the benchmark fails, since no call is priced past it.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.fetch.needs import Needs
from ambang_pipelines.market.fetch.vendors.transport import BadReply
from ambang_pipelines.market.fetch.vendors.vendor import OutsidePlan, UnknownSymbol


@dataclass(eq=False)
class Skipped:
    """`unknown` says why the vendor lacks a symbol, and `failed` has each other one's error."""

    vendor_title: str
    needs: Needs
    unknown: dict[str, str] = field(default_factory=dict)
    failed: dict[str, InputError] = field(default_factory=dict)

    def __contains__(self, symbol: str) -> bool:
        return symbol in self.unknown or symbol in self.failed

    def add(self, symbol: str, error: Exception, ask: Callable[[str], object]) -> None:
        """Give up on a symbol, or stop the fetch. `ask` makes a like request for another symbol."""
        if not isinstance(error, InputError):
            usual = f"{self.vendor_title} does not know the symbol, or the plan leaves it out"
            self.unknown[symbol] = str(error) or usual
            return
        if symbol == self.needs.benchmark:
            raise InputError(f"{symbol}, the benchmark: {error.problem}", error.mend) from None
        others = (name for name in self._witnesses() if name != symbol and name not in self)
        witness = next(others, None)
        if witness and isinstance(error, BadReply):
            try:
                with suppress(UnknownSymbol, OutsidePlan):
                    ask(witness)
            except BadReply:
                raise InputError(f"{symbol} and {witness}: {error.problem}", error.mend) from None
        self.failed[symbol] = error

    def _witnesses(self) -> list[str]:
        """Return the benchmark, and then the symbols from the last: bad ones may be neighbours."""
        needs = self.needs
        return [needs.benchmark] if needs.benchmark else [*reversed(needs.symbols)]
