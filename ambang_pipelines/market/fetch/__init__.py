"""Downloading what a study lacks: `ambang fetch`, and the asset `downloads`.

No range is recorded on trust:

- HTTP 429: waits a minute, or as long as `Retry-After` says, up to 15 minutes.
- HTTP 451 or 403 from an exchange: stops: it may not serve your country. Name another.
- An exchange's page is short or empty: goes on to the next, since bars with no trade may be left
  out.
- HTTP 5xx, 408 or 499, a lost connection, or a page that is not JSON, lacks fields, miscounts its
  rows or says that the exchange is busy: waits 1, 4, 15 and 60 s.
- The fifth try fails too, or one symbol's request is refused or unreadable: skips that symbol and
  names it. That range is dropped, and earlier ones are kept. Until the symbol answers again, later
  fetches give it two tries.
- A 429 lasts, the benchmark fails, or another symbol fails when asked for next: stops with exit 2.
- An answer is empty, or stops before the last close: asks again from there, until nothing more
  comes.
- There are no bars at either end of a range: records those sessions only if the vendor has the
  benchmark's, or another symbol's.
- The plan's history starts later, or the vendor lags: fetches the rest and warns. The next fetch
  tries again.
- Yahoo has no close for a session of the last 14 days: leaves that session unrecorded and warns.
  Yahoo often fills it in, so the next fetch asks again.
- Yahoo answers 401, 403 or 429: lets yfinance get a new cookie and crumb, and stops if that is
  refused too.
- The vendor has nothing at all for a symbol of your own files: records nothing and warns: it may
  spell the symbol otherwise.
"""
