"""What a move of the threshold does, and what the decisions are worth."""

from collections.abc import Mapping
from dataclasses import dataclass

from audit.checks.threshold.result import Cheapest, Curve, Move, TradeOff
from audit.report.views.spec import Cost, stored_spec
from audit.report.views.tables import Cell, Row, Table, metric_cell, or_dash
from audit.result.record import Result
from audit.utils.wording import count, exact, listing, number, percent


@dataclass(frozen=True)
class ExplorerView:
    last_position: int  # of the slider
    false_positive_cost: str  # empty where the costs vary by row
    false_negative_cost: str
    data: Mapping[str, object]  # for explorer.js


@dataclass(frozen=True)
class ThresholdView:
    moves: Table | None
    explorer: ExplorerView | None
    cost_ratios: str  # how many false alarms a miss must cost for the model to be of use
    value_caught: str
    costs: Table | None
    coverage: Table | None


def threshold_view(result: Result) -> ThresholdView:
    """Lay out what this model's kind of predictions lets the audit say of its threshold."""
    operating = result.operating
    cost_ratios = value_caught = ""
    if operating.cost_ratios:
        least, most = operating.cost_ratios
        lower = or_dash(number, least)
        cost_ratios = f"more than {lower}" if most is None else f"between {lower} and {number(most)}"
    if (caught := operating.value_caught) and caught.value is not None:
        interval = f"{or_dash(percent, caught.low)} to {or_dash(percent, caught.high)}"
        value_caught = f"It catches {percent(caught.value)} of the value at stake ({interval})."
    return ThresholdView(
        moves=_moves(operating.moves) if operating.moves else None,
        explorer=_explorer(result, result.curve) if result.curve else None,
        cost_ratios=cost_ratios,
        value_caught=value_caught,
        costs=_costs(result, operating.cheapest) if operating.cheapest else None,
        coverage=_coverage(result.trade_off) if result.trade_off and result.task_type.has_classes else None,
    )


def _moves(moves: list[Move]) -> Table:
    formats = {"precision": percent, "recall": percent, "f1": number, "flagged": percent}
    _, as_run, _ = moves
    rows = []
    for move in moves:
        confusion = move.confusion
        texts = [count(cases) for cases in (confusion.tp, confusion.fp, confusion.fn, confusion.tn)]
        texts += [or_dash(show, move.metrics[name]) for name, show in formats.items()]
        rows.append(Row(exact(move.threshold), [Cell(text) for text in texts], chief=move is as_run))
    counts, rates = (
        ["found", "false alarms", "missed", "rightly passed"],
        ["precision", "recall", "F1", "share flagged"],
    )
    return Table("A small move of the threshold", ["threshold", *counts, *rates], rows)


def _declared_costs(result: Result) -> dict[str, Cost]:
    return stored_spec(result).get("decision", {}).get("costs", {})


def _explorer(result: Result, curve: Curve) -> ExplorerView:
    costs = _declared_costs(result)
    varies_by_row = any(isinstance(cost, dict) for cost in costs.values())

    def starting_cost(outcome: str) -> str:
        if varies_by_row:
            return ""
        return f"{costs.get(outcome, 0):g}" if costs else "1"  # an outcome that is not listed costs nothing

    data = {
        "thresholds": curve.thresholds,
        "start": result.threshold.value if result.threshold else None,
        "rows": {"tp": curve.tp, "fp": curve.fp, "fn": curve.fn, "tn": curve.tn},
        "weighted": curve.weighted,
        "declared": curve.cost,
        "costs": {} if varies_by_row else costs,
    }
    last_position = len(curve.thresholds) - 1
    return ExplorerView(last_position, starting_cost("false_positive"), starting_cost("false_negative"), data)


def _costs(result: Result, cheapest: Cheapest) -> Table:
    metric = result.metric("cost")
    given = [
        f"{outcome.replace('_', ' ')} " + (f"by {cost['column']}" if isinstance(cost, dict) else exact(cost))
        for outcome, cost in _declared_costs(result).items()
    ]
    chosen = "on the validation rows" if cheapest.chosen_on == "validation" else "by cross-fitting"
    saving = metric.show_difference(cheapest.saving) if cheapest.saving else ""
    rows = [
        Row("The model as it runs", [metric_cell(metric, result.metrics["cost"], "inline"), Cell("")]),
        Row(
            f"At {exact(cheapest.threshold)}, chosen {chosen}",
            [metric_cell(metric, cheapest.cost, "inline"), Cell(saving)],
        ),
    ]
    return Table(f"Cost per row, given {listing(given)}", ["policy", "cost", "saving (95% interval)"], rows)


def _coverage(trade_off: TradeOff) -> Table:
    rows = [
        Row(percent(share), [Cell(number(confidence)), Cell(percent(accuracy))])
        for share, accuracy, confidence in trade_off.marks
    ]
    heads = ["the model decides", "from a confidence of", "accuracy on those"]
    return Table("Passing the least confident cases to a person", heads, rows)
