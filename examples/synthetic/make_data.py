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


def scorecard(random: Random, rows: int = 90_000) -> pd.DataFrame:
    """The safest applicants default more often than the model expects, as they do on many real scales."""
    utilisation, arrears, income = random.beta(2, 4, rows), random.poisson(0.3, rows), random.lognormal(10.5, 0.5, rows)
    predicted = expit(-6.1 + 5 * utilisation + 0.9 * arrears - 1.2 * (np.log(income) - 10.5))
    applied = days(random, rows, 730) - pd.Timedelta(days=1096)
    return pd.DataFrame(
        {
            "applied_on": applied.normalize(),
            "sample": np.where(applied.year > 2022, "OOT", random.choice(["DEV", "OOS"], rows, p=[0.7, 0.3])),
            "age_band": random.choice(["18-25", "26-40", "41-61", "62+"], rows, p=[0.1, 0.35, 0.4, 0.15]),
            "utilisation": utilisation.round(3),
            "arrears": arrears,
            "income": income.round(-2),
            "defaulted": (random.random(rows) < np.maximum(predicted, 0.008)).astype(int),
            "pd": predicted.round(6),
            "rating": np.array(list("ABCDEFG"))[np.searchsorted([0.004, 0.008, 0.016, 0.03, 0.06, 0.12], predicted)],
        }
    )


def claims(random: Random, rows: int = 80_000) -> pd.DataFrame:
    age, power, area = random.integers(18, 85, rows), random.integers(4, 13, rows), random.integers(3, size=rows)
    years = np.minimum(random.uniform(0.05, 1.7, rows), 1).round(2)
    expected = years * 0.035 * (1 + 2.5 * np.exp((18 - age) / 8)) * 1.09 ** (power - 4) * np.array([1, 1.3, 1.8])[area]
    return pd.DataFrame(
        {
            "driver_age": age,
            "power": power,
            "area": np.array(["rural", "town", "city"])[area],
            "years": years,
            "split": random.choice(["train", "test"], rows),
            "claims": random.poisson(expected),
            "expected_claims": expected.round(6),
        }
    )


def visits(random: Random, length: int = 1_008) -> pd.DataFrame:
    """One daily series, forecast 14 days ahead. The model follows the week, from the level at each cutoff."""
    day = np.arange(length)
    weekly = np.array([1.2, 1.1, 1.0, 1.0, 1.1, 0.8, 0.8])[day % 7]
    level = 900 * np.exp(random.normal(0, 0.012, length).cumsum())
    is_forecast, dates = day >= length - 14 * 26, pd.date_range("2023-01-02", periods=length)
    known_level = level[np.maximum(day - day % 14 - 1, 0)]
    return pd.DataFrame(
        {
            "day": dates,
            "visits": random.poisson(level * weekly),
            "cutoff": (dates - pd.to_timedelta(day % 14 + 1, "D")).where(is_forecast),
            "forecast": np.where(is_forecast, (known_level * weekly).round(1), np.nan),
        }
    )


def store_sales(random: Random, stores: int = 80, length: int = 210) -> pd.DataFrame:
    store, day = np.repeat(np.arange(stores), length), np.tile(np.arange(length), stores)
    promotion, weekly = random.random(len(day)) < 0.1, np.array([0.8, 0.8, 0.9, 1.0, 1.3, 1.6, 0.6])[day % 7]
    expected = random.lognormal(4.5, 0.5, stores)[store] * weekly * (1 + 0.3 * promotion)
    table = pd.DataFrame(
        {
            "store": store,
            "day": pd.Timestamp("2025-01-06") + pd.to_timedelta(day, "D"),
            "promotion": promotion,
            "units": random.poisson(expected),
            "forecast": expected.round(1),
        }
    )
    units = table.groupby("store").units
    table["units_last_week"] = units.shift(7)
    table["units_mean_28d"] = units.transform(lambda sold: sold.shift(1).rolling(28).mean()).round(4)
    return table.dropna()


def make_data(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    makers = (call_list, screening, fraud, credit, tickets, demand, scorecard, claims, visits, store_sales)
    for seed, make in enumerate(makers):
        make(np.random.default_rng(seed)).to_csv(folder / f"{make.__name__}.csv", index=False)


if __name__ == "__main__":
    make_data(DATA)
    print(f"Wrote {DATA}. Next: audit run configs/call-list.yaml")
