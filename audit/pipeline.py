"""One audit, from a loaded spec to a judged result: table, evidence, measures, findings."""

import os
import platform
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pydantic
import scipy

import audit
from audit.checks.aggregation import gather
from audit.checks.data.measure import describe_data
from audit.checks.measurement import measure
from audit.checks.verdict import check_rule_settings, judge
from audit.dataset.loading import Table, load_table
from audit.errors import InputError, require_extra
from audit.history.changes import compare, snapshot
from audit.io.in_memory import is_dask_frame
from audit.io.pieces import Reader
from audit.report.house import house_style
from audit.result.change import Past
from audit.result.provenance import Provenance
from audit.result.record import Result
from audit.scoring.evaluator import Listed
from audit.spec.loading import LoadedSpec, public_keys
from audit.spec.locations import public_overrides
from audit.spec.values import members


def run_time() -> datetime:
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    if epoch and not (epoch.isascii() and epoch.isdigit() and len(epoch) <= 10):
        raise InputError("SOURCE_DATE_EPOCH must be a whole number of seconds since 1970.")
    return datetime.fromtimestamp(int(epoch), UTC) if epoch else datetime.now(UTC).replace(microsecond=0)


@dataclass(frozen=True)
class RunContext:
    """All that a result depends on besides the spec and its inputs."""

    now: datetime = field(default_factory=run_time)
    today: date = field(default_factory=lambda: datetime.now(UTC).date())  # for waivers, which no setting can extend
    past: Callable[[str], Past | None] = lambda fingerprint: None
    cluster: str | None = None
    list_rows: bool = False
    progress: Callable[[str], None] = lambda step: None


def run_audit(loaded: LoadedSpec, given: RunContext) -> tuple[Result, Listed]:
    spec, listed = loaded.spec, {}
    check_rule_settings(spec, loaded.registry)
    style = house_style(spec.report, loaded.folder)
    reference = snapshot(Result.read(loaded.folder / spec.reference)) if spec.reference else None
    with _engine(loaded, given.cluster) as reader:
        given.progress("Reading the data")
        table, frames = load_table(spec, reader, given.now)
        result = _blank_result(loaded, table, given, bool(frames.dataset and frames.dataset.in_memory))
        if result.rows.evaluated:
            given.progress(f"Tallying {result.rows.read:,} rows")
            evidence = gather(table, frames, given.list_rows)
            measure(result, evidence)
            listed = evidence.listed
    given.progress("Checking")
    result.style, result.reference, result.past = style, reference, given.past(result.provenance.fingerprint)
    result = result.model_copy(update=vars(judge(result, spec, loaded.registry, given.today)))
    if result.past and result.past.previous:
        result.change = compare(result.past.previous, result)
    return result, listed


@contextmanager
def _engine(loaded: LoadedSpec, cluster: str | None) -> Iterator[Reader]:
    spec = loaded.spec
    sources = [each.source for each in (spec.dataset, spec.dataset.labels, *spec.models, *spec.timing.history) if each]
    tables = [table for source in sources for table in members(source).values()]
    if cluster is None and not any(map(is_dask_frame, tables)):
        yield Reader(loaded.folder)
        return
    require_extra("distributed", "dask", "--cluster")
    from audit.engine.dask import CURRENT, connected
    from audit.io.cluster import ClusterReader

    with connected(cluster or CURRENT) as client:
        reader = ClusterReader(loaded.folder, client)
        try:
            yield reader
        finally:  # a file that changed may also be why something else failed
            reader.check_unchanged()


def _blank_result(loaded: LoadedSpec, table: Table, given: RunContext, in_memory: bool) -> Result:
    spec = loaded.spec
    libraries = {module.__name__: module.__version__ for module in (np, pd, pa, pydantic, scipy)}
    provenance = Provenance(
        time=given.now,
        spec_sha256=loaded.sha256,
        overrides=public_overrides(loaded.overrides),
        inputs=table.inputs,
        fingerprint=f"{table.census['fingerprint'] % 2**64:016x}",
        versions={"prediction-audit": audit.__version__, "python": platform.python_version(), **libraries},
        engine="memory" if in_memory else "cluster",
    )
    title = spec.title or (spec.model and spec.model.name) or loaded.name
    return Result(
        name=loaded.name,
        title=title,
        task=table.task,
        rows=table.rows,
        data=describe_data(table),
        spec=public_keys(spec),
        provenance=provenance,
    )
