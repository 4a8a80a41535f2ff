"""A schedule on the exchange's sessions, and a sensor on the input files."""

import math
import time
from datetime import UTC, datetime

import dagster as dg
import numpy as np
import pandas as pd
from dagster._core.definitions.unresolved_asset_job_definition import (
    UnresolvedAssetJobDefinition as Job,
)

from ambang_pipelines.errors import AmbangError, InputError
from ambang_pipelines.market.calendar import Calendar, audit_calendar
from ambang_pipelines.market.fetch.needs import feed_delay
from ambang_pipelines.market.stamps import DAY, MINUTE, to_times
from ambang_pipelines.reading.databases import is_database
from ambang_pipelines.store.fingerprint import all_versions, fingerprint
from ambang_pipelines.store.manifest import PUBLISHED, Manifest, load_manifest
from ambang_pipelines.store.published import FAILURE
from ambang_pipelines.store.resources import EVERY_HORIZON, range_tags
from ambang_pipelines.study import SETTINGS_FILE, Study, load_study
from ambang_pipelines.study.bars import bar_minutes

# A file that was touched this recently may still be being copied.
SETTLE_SECONDS = 10
# Runs would pile up in the queue.
_FEWEST_MINUTES_APART = 5


def build_schedule(study: Study, job: Job) -> dg.ScheduleDefinition:
    """Returns the schedule: the study's cron line, or else after each session or decided bar."""
    settings, calendar = study.schedule, audit_calendar(study.audit)
    minutes = bar_minutes(study.bars.resolution) if study.bars and study.decides_each_bar else 0
    name, cron = "after_the_close", _after_the_close(calendar, settings.minutes_after_close)
    if minutes:
        name, cron = "after_each_bar", _after_each_bar(calendar, minutes)

    def tick(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        now = pd.Timestamp(context.scheduled_execution_time).value
        closed_today = ((calendar.closes > now - DAY) & (calendar.closes <= now)).any()
        if minutes and not settings.cron:
            ended = _bar_has_ended(calendar, minutes, now)
            return _request(study) if ended else dg.SkipReason("No bar has ended.")
        if settings.cron or closed_today:
            return _request(study)
        return dg.SkipReason(f"{calendar.name} had no session today.")

    try:
        return dg.ScheduleDefinition(
            name="on_cron" if settings.cron else name,
            description="Runs the study.",
            job=job,
            execution_fn=tick,
            cron_schedule=settings.cron or cron,
            execution_timezone=(settings.cron and settings.timezone) or calendar.zone,
            default_status=dg.DefaultScheduleStatus["RUNNING" if settings.running else "STOPPED"],
        )
    except dg.DagsterInvalidDefinitionError:
        raise InputError(
            f"ambang.toml: [schedule] can't run on cron = {settings.cron!r} "
            f"in the zone {settings.timezone or calendar.zone!r}.",
            'Give five fields and a zone, such as cron = "5 0 * * *" and timezone = "UTC".',
        ) from None


def build_sensor(study: Study, job: Job) -> dg.SensorDefinition:
    """Returns a sensor that asks for one run for each state of the inputs and the settings.

    It does not ask for a state that is published, unless the last run stopped.
    """
    loaded_at = datetime.now(UTC)

    @dg.sensor(
        job=job,
        description="Runs the study when an input file, a database's rows or ambang.toml change.",
        default_status=dg.DefaultSensorStatus["RUNNING" if study.schedule.running else "STOPPED"],
    )
    def input_files(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        try:
            current = load_study(study.folder)
            versions = all_versions(current, draft=False)
        except AmbangError as error:
            return dg.SkipReason(str(error))
        published = load_manifest(study.build / PUBLISHED) or Manifest()
        if published.written_at and published.written_at > loaded_at:
            # After an upgrade a run has newer code than this process, which would ask for ever.
            versions["code"] = next(iter(published.parts.values())).reads["code"]
        state = (fingerprint(versions), current.horizons)
        stopped = (study.build / FAILURE).exists()
        if (published.fingerprint, published.horizons) == state and not stopped:
            context.update_cursor(None)
            return dg.SkipReason("The published tables are up to date.")
        # Once that request has been published, the same state may need another.
        request = str((state, published.run_id))
        if context.cursor == request:
            return dg.SkipReason("A run was already asked for, and nothing has changed since.")
        files = [study.folder / SETTINGS_FILE, *current.bar_files(), *current.other_files()]
        touched = [f for f in files if abs(time.time() - f.stat().st_mtime) < SETTLE_SECONDS]
        # A database shows only whole transactions, and a bot may never leave it alone.
        if not all(map(is_database, touched)):
            return dg.SkipReason("A file is still changing.")
        context.update_cursor(request)
        return _request(study)

    return input_files


def _request(study: Study) -> dg.RunRequest:
    horizons = study.horizons
    tags = range_tags(horizons[0], horizons[-1]) | {EVERY_HORIZON: "true"}
    return dg.RunRequest(tags=tags if study.signals else {})


def _tick_minutes(calendar: Calendar, minutes: int) -> int:
    """Vendors start a stock's hourly bars on the hour, or at the open."""
    return max(math.gcd(minutes, 60 if calendar.is_continuous else 30), _FEWEST_MINUTES_APART)


def _after_each_bar(calendar: Calendar, minutes: int) -> str:
    """Returns a cron line for a minute after each bar can be fetched."""
    step, wait = _tick_minutes(calendar, minutes), feed_delay(calendar) // MINUTE + 1
    return f"{','.join(map(str, range(wait % step, 60, step)))} * * * *"


def _bar_has_ended(calendar: Calendar, minutes: int, tick: int) -> bool:
    end, step = tick - feed_delay(calendar) - MINUTE, _tick_minutes(calendar, minutes) * MINUTE
    if calendar.is_continuous:
        return end % (minutes * MINUTE) < step
    return bool(calendar.is_regular(np.array([end - MINUTE, end - step])).any())


def _after_the_close(calendar: Calendar, minutes: int) -> str:
    """Returns a cron line for every day, at the usual close plus `minutes`.

    A half day waits for it.
    """
    times = to_times(calendar.closes[-250:] + minutes * MINUTE).tz_convert(calendar.zone)
    hour, minute = divmod(int(pd.Series(times.hour * 60 + times.minute).mode().max()), 60)
    return f"{minute} {hour} * * *"
