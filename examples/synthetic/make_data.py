"""Writes the synthetic tables that the specs in configs/ audit, other than Bank Marketing's. No row is real."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

DATA = Path(__file__).parent / "data"
Random = np.random.Generator


def days(random: Random, rows: int, length: int) -> pd.DatetimeIndex:
    return pd.Timestamp("2025-01-01") + pd.to_timedelta(np.sort(random.integers(length * 86_400, size=rows)), "s")


def call_list(random: Random, rows: int = 18_000) -> pd.DataFrame:
    visits, tenure = random.poisson(2, rows), random.gamma(2, 3, rows).round(1)
    chance = expit(-3.8 + 0.45 * visits + 0.1 * tenure)
    return pd.DataFrame(
        {
            "listed_at": days(random, rows, 90),
            "region": random.choice(["north", "south", "east", "west"], rows),
            "site_visits": visits,
            "tenure": tenure,
            "bought": np.where(random.random(rows) < chance, "yes", "no"),
            "p_buy": chance,
            "p_old": expit(-3.1 + 0.43 * visits),
        }
    )


def screening(random: Random, patients: int = 4_000) -> pd.DataFrame:
    patient = np.repeat(np.arange(patients), 2)
    age, marker, density = random.integers(45, 80, patients)[patient], *random.normal(size=(2, len(patient)))
    chance = expit(-4 + 0.03 * (age - 60) + 1.3 * marker + 1.1 * density)
    return pd.DataFrame(
        {
            "patient": patient,
            "fold": patient % 5,
            "clinic": random.choice(["A", "B", "C"], patients)[patient],
            "age": age,
            "marker": marker.round(3),
            "density": density.round(3),
            "finding": np.where(random.random(len(patient)) < chance, "disease", "clear"),
            "risk": chance,
        }
    )


def fraud(random: Random, rows: int = 150_000) -> pd.DataFrame:
    amount, velocity, distance = random.lognormal(4, 1, rows).round(2), *random.normal(size=(2, rows))
    chance, paid = expit(-8.6 + 1.5 * velocity + 1.5 * distance), days(random, rows, 180)
    return pd.DataFrame(
        {
            "payment_id": np.arange(rows),
            "paid_at": paid,
            "amount": amount,
            "velocity": velocity,
            "velocity_at": paid - pd.Timedelta("1min"),
            "distance": distance,
            "fraud": (random.random(rows) < chance).astype(int),
            "p_fraud": chance,
        }
    )


def credit(random: Random, rows: int = 10_000) -> pd.DataFrame:
    score = random.normal(680, 60, rows).clip(300, 850).round().astype(int)
    return pd.DataFrame({"bureau_score": score, "defaulted": random.random(rows) < expit(-3 - (score - 680) / 45)})


def tickets(random: Random, rows: int = 6_000) -> pd.DataFrame:
    queues = ["billing", "technical", "account", "legal"]
    clues = random.normal(size=(rows, 4))
    chances = softmax(1.6 * clues + [1.5, 1.2, 0.3, -2.5], axis=1)
    queue = (random.random((rows, 1)) > chances.cumsum(1)[:, :-1]).sum(1)
    table = pd.DataFrame(clues.round(3), columns=[f"{name}_words" for name in queues])
    return table.assign(
        queue=np.array(queues)[queue], **{f"p_{name}": chances[:, at] for at, name in enumerate(queues)}
    )


def demand(random: Random, stores: int = 120, weeks: int = 52) -> pd.DataFrame:
    store, week = np.repeat(np.arange(stores), weeks), np.tile(np.arange(weeks), stores)
    size, promotion = random.lognormal(5, 0.5, stores)[store], random.random(len(store)) < 0.2
    expected = size * (1 + 0.3 * np.sin(week / 8)) * (1 + 0.6 * promotion)
    return pd.DataFrame(
        {
            "store": store,
            "week": pd.Timestamp("2025-01-06") + pd.to_timedelta(7 * week, "D"),
            "floor_area": (size * random.lognormal(1, 0.6, stores)[store]).round(),
            "promotion": promotion,
            "units": random.poisson(expected * random.gamma(16, 1 / 16, len(store))),
            "forecast": expected.round(1),
        }
    )


def make_data(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for seed, make in enumerate((call_list, screening, fraud, credit, tickets, demand)):
        make(np.random.default_rng(seed)).to_csv(folder / f"{make.__name__}.csv", index=False)


if __name__ == "__main__":
    make_data(DATA)
    print(f"Wrote {DATA}. Next: audit run configs/call-list.yaml")
