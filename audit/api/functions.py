"""The functions of the Python API."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from audit.api.array_spec import spec_from_arrays
from audit.api.publishing import audit_spec
from audit.api.result import AuditResult, Location
from audit.api.verification import differences
from audit.core.registry import Plugin
from audit.history import changes
from audit.report.index import write_index
from audit.result.change import Change
from audit.result.record import Result
from audit.spec.loading import SpecInput, load_spec
from audit.utils.files import writing_to


def run(
    spec: SpecInput,
    *,
    overrides: Mapping[str, object] | None = None,
    history: Location | None = None,
    cluster: str | None = None,
    plugins: Plugin | Iterable[Plugin] = (),
) -> AuditResult:
    """Audit the predictions that a spec describes.

    Nothing is written unless `history` is given. `AuditResult.save` writes the reports.

    Parameters
    ----------
    spec : str, path-like or mapping
        A YAML file, or the same keys as a dict. In a dict, paths are relative to the working folder, and any
        ``source`` may be a table in memory.
    overrides : mapping of str to object, optional
        Values to use in place of the spec's, by dotted key, as in ``{"model.threshold": 0.2}``.
    history : str or path-like, optional
        A folder of earlier runs. The audit is compared with them, and its HTML and JSON are added.
    cluster : str, optional
        "local", or the address of a Dask scheduler, for data larger than memory.
    plugins : Rule, Metric, module or iterable of those, optional
        Your own rules (see `audit.rule`) and metrics (see `audit.Metric`), for this run only. A module stands for all
        those at its top level.

    Returns
    -------
    AuditResult
        The verdict, the findings and every figure. An audit that fails does not raise: see `AuditResult.check`.

    Raises
    ------
    InputError
        If the spec, the data or a plugin cannot be used. The message names the cause and the fix.

    See Also
    --------
    evaluate : Audit arrays, without a spec.

    Examples
    --------
    >>> import audit
    >>> import pandas as pd
    >>> calls = pd.DataFrame({"bought": [0, 0, 1, 1] * 50, "score": [0.1, 0.6, 0.4, 0.8] * 50})
    >>> result = audit.run({"dataset": {"source": calls, "target": "bought"}, "model": {"score": "score"}})
    >>> result.metrics["roc_auc"].value
    0.75
    """
    folder = None if history is None else Path(history)
    completed = audit_spec(load_spec(spec, overrides, plugins), folder, cluster, list_rows=cluster is None)
    if folder:
        completed.publish(None, ["html", "json"])
        with writing_to(folder):
            write_index(folder)
    return AuditResult._from_run(completed)


def evaluate(
    y_true: object,
    scores: object = None,
    *,
    features: object = None,
    classes: Iterable[object] | None = None,
    plugins: Plugin | Iterable[Plugin] = (),
    **keys: object,
) -> AuditResult:
    """Audit arrays of outcomes and predictions, matched by position.

    Parameters
    ----------
    y_true : array-like of shape (n_rows,)
        The actual classes or values.
    scores : array-like of shape (n_rows,) or (n_rows, n_classes), optional
        One column is taken as decisions if it holds labels, as predicted values if the target is a quantity, and
        otherwise as scores; ``task=`` settles a doubtful case. Several columns are a score for each class, as from
        ``predict_proba``. With no predictions, the dataset alone is audited.
    features : data frame or array-like of shape (n_rows, n_features), optional
        The model's inputs, for the leakage checks, the simple baselines and the segments.
    classes : array-like of shape (n_classes,), optional
        The class of each column of `scores`, such as ``model.classes_``. Not needed where the columns are named for
        the classes.
    plugins : Rule, Metric, module or iterable of those, optional
        Your own rules and metrics, as for `run`.
    **keys
        Keys of the spec, with or without their section: ``threshold=0.3``, ``positive="yes"``, ``timing={...}``. Of
        those, ``predicted``, ``grade``, ``weight``, ``exposure``, ``entity``, ``time``, ``origin``, ``fold``,
        ``repeat``, ``split`` and ``id`` take an array, or name a column of `features`.

    Returns
    -------
    AuditResult
        The verdict, the findings and every figure. Nothing is written.

    Raises
    ------
    InputError
        If the arrays differ in length, pandas objects have one index in different orders, a keyword is not a key of
        the spec, or the data or a plugin cannot be used.

    See Also
    --------
    run : Audit the files or tables that a spec names.

    Examples
    --------
    >>> import audit
    >>> result = audit.evaluate([0, 0, 1, 1] * 50, [0.1, 0.6, 0.4, 0.8] * 50, threshold=0.3, held_out=True)
    >>> result.metrics["recall"].value
    1.0
    """
    return run(spec_from_arrays(y_true, scores, features, classes, keys), plugins=plugins)


def load(path: Location) -> AuditResult:
    """Open a stored result. Neither its data nor its plugins are needed.

    Parameters
    ----------
    path : str or path-like
        A result.json, the folder that holds one, or a PDF report, to which the result is attached.

    Returns
    -------
    AuditResult
        The result as it was saved.

    Raises
    ------
    InputError
        If the file cannot be read, is not a whole result, or has a later format than this version reads.
    """
    return AuditResult.read(Path(path))


def compare(before: Result | Location, after: Result | Location) -> Change:
    """Find what changed between two audits.

    Parameters
    ----------
    before, after : AuditResult, str or path-like
        The earlier result and the later one, or where they are stored, as for `load`.

    Returns
    -------
    Change
        The findings that are ``new``, ``resolved``, ``persisting`` or now ``unchecked``; the change in each of the
        ``metrics``, with its interval; the ``score_drift``; and the ``settings`` of the spec that differ.

    Raises
    ------
    InputError
        If a stored result cannot be opened.

    Examples
    --------
    >>> import audit
    >>> y_true, scores = [0, 0, 1, 1] * 50, [0.1, 0.6, 0.4, 0.8] * 50
    >>> before, after = (audit.evaluate(y_true, scores, threshold=threshold) for threshold in (0.3, 0.5))
    >>> audit.compare(before, after).metrics["recall"].change.value
    -0.5
    """
    return changes.compare(changes.snapshot(_opened(before)), _opened(after))


def verify(
    report: Result | Location,
    spec: SpecInput | Result,
    *,
    overrides: Mapping[str, object] | None = None,
    cluster: str | None = None,
    templates: Location | None = None,
    plugins: Plugin | Iterable[Plugin] = (),
) -> list[str]:
    """Check a report against its inputs, by computing it again as of its recorded time and history.

    Parameters
    ----------
    report : AuditResult, str or path-like
        The result, or where it is stored, as for `load`. Of a PDF, the pages are checked too.
    spec : str, path-like, mapping or AuditResult
        The spec that was audited. A report from `evaluate` has none, so give the result of the same call in its place.
    overrides : mapping of str to object, optional
        As for `run`. Those that the result records are applied by themselves. It records none that names a folder, a
        URL or a query, so give those again.
    cluster : str, optional
        "local", or the address of a Dask scheduler, for data larger than memory.
    templates : str or path-like, optional
        The folder of house templates that a PDF was rendered with, if the spec does not name it.
    plugins : Rule, Metric, module or iterable of those, optional
        The plugins that the result was made with, in any order. Where `spec` is a result, give them to the call that
        made it.

    Returns
    -------
    list of str
        A sentence for each difference. It is empty if the report is sound.

    Raises
    ------
    InputError
        If the report or the spec cannot be read, or the result was made with plugins that are not given.

    Examples
    --------
    >>> import audit
    >>> y_true, scores = [0, 0, 1, 1] * 50, [0.1, 0.6, 0.4, 0.8] * 50
    >>> report = audit.evaluate(y_true, scores)
    >>> audit.verify(report, audit.evaluate(y_true, scores))
    []
    """
    stored = report if isinstance(report, Result) else Path(report)
    return differences(stored, spec, overrides, cluster, None if templates is None else Path(templates), plugins)


def _opened(given: Result | Location) -> Result:
    return given if isinstance(given, Result) else load(given)
