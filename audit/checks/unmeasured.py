"""The result before anything is measured: which audit it is, of what inputs, and the account of their rows."""

import platform
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pydantic
import scipy

import audit
from audit.checks.data.measure import describe_data
from audit.core.metric import Metric
from audit.dataset.loading import DatasetInfo
from audit.result.provenance import MetricRecord, Provenance
from audit.result.record import Result
from audit.spec.loading import LoadedSpec, public_keys
from audit.spec.locations import public_overrides


def unmeasured_result(
    loaded: LoadedSpec, dataset: DatasetInfo, extra_metrics: list[Metric], time: datetime, in_memory: bool
) -> Result:
    """Describe a run and its inputs. If its window holds no rows, this is all that the rules get."""
    spec = loaded.spec
    libraries = {module.__name__: module.__version__ for module in (np, pd, pa, pydantic, scipy)}
    provenance = Provenance(
        time=time,
        spec_sha256=loaded.sha256,
        overrides=public_overrides(loaded.overrides),
        inputs=dataset.inputs,
        fingerprint=f"{dataset.summary.fingerprint % 2**64:016x}",
        versions={"prediction-audit": audit.__version__, "python": platform.python_version(), **libraries},
        engine="memory" if in_memory else "cluster",
    )
    return Result(
        name=loaded.name,
        title=spec.title or (spec.model.name if spec.model else None) or loaded.name,
        task=dataset.task.name,
        rows=dataset.rows,
        data=describe_data(dataset),
        extra_metrics=[MetricRecord.of(metric, plugin=loaded.registry.defines(metric)) for metric in extra_metrics],
        spec=public_keys(spec),
        provenance=provenance,
    )
