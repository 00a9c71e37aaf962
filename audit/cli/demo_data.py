"""A synthetic call list, with a fault for each of the five checks to find."""

import numpy as np
import pandas as pd

_ROWS = 12_000


def demo_spec() -> dict[str, object]:
    """Make the demo's spec, with its data in memory."""
    random = np.random.default_rng(7)
    region = random.choice(["north", "south", "east", "west"], _ROWS)
    tenure, products = random.gamma(2, 3, _ROWS), random.poisson(1.2, _ROWS)
    log_odds = -3.6 + 0.08 * tenure + 0.35 * products
    bought = random.random(_ROWS) < 1 / (1 + np.exp(-log_odds))
    log_minutes = random.normal(0.8 + bought, 0.8)  # people who buy stay on the line
    calls = pd.DataFrame(
        {
            "called_at": pd.date_range("2025-01-01", "2025-12-31", periods=_ROWS).floor("min"),
            "region": region,
            "age": random.integers(18, 85, _ROWS),
            "years_as_customer": tenure.round(1),
            "products_held": products,
            "call_minutes": np.exp(log_minutes).round(1),
            "bought": np.where(bought, "yes", "no"),
            "score": (1 / (1 + np.exp(-log_odds - (log_minutes - 1.3) / 0.8**2))).round(4),
        }
    )
    return {
        "name": "demo",
        "title": "Call list (synthetic example)",
        "about": {"purpose": "Choose whom to call. The data is synthetic: it describes no real person or model."},
        "dataset": {
            "source": calls,
            "target": "bought",
            "time": "called_at",
            "split": {"test_from": "2025-09-01"},
            "segments": ["region"],
        },
        "timing": {
            "decision": "before the call is placed",
            "known_before": ["region", "age", "years_as_customer", "products_held"],
            "known_after": ["call_minutes"],
        },
        "model": {
            "name": "Synthetic scorer",
            "score": "score",
            "threshold": 0.5,
            "excludes": [],
            "tuned_on": "accuracy",
        },
        "decision": {
            "metric": "accuracy",
            "costs": {"false_positive": 8, "false_negative": 80},
            "outcomes": {"false_positive": "an unnecessary call", "false_negative": "a missed sale"},
        },
    }
