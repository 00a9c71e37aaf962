"""Honest tables that resemble leaky ones."""

import category_encoders as ce
import numpy as np
import pandas as pd
from sklearn.model_selection import KFold
from sklearn.preprocessing import TargetEncoder

from . import encoders, tables
from .tables import cigarettes, load, riders, stations, unions
from .windows import Y, compute
from .writer import Pair


def over_time():
    births = load("mosaicData/Births", "day_of_week month", y="births", ts="date").head(7 * 1043)
    angle = 2 * np.pi * births.day_of_week / 7
    yield "calendar-waves", births.assign(f=2**0.5 * np.sin(angle), g=2**0.5 * np.cos(angle))
    yield "calendar-ahead", births.assign(f=births.ts.dt.days_in_month - births.ts.dt.day, g=births.day_of_week % 7 + 1)
    age = unions.school + unions.exper + 6
    yield "age-and-birth-year", unions.assign(f=age, g=unions.ts.dt.year - age)
    yield "first-outcome", cigarettes.assign(f=compute(cigarettes, Y.first()))[cigarettes.ts > "1963"]
    lagged, prices = stations.assign(g=compute(stations, Y.shift())), cigarettes.groupby("ts").price
    yield "daily-rank-of-lag", lagged.assign(f=lagged.groupby("ts").g.rank(pct=True))
    yield "yearly-z-score", cigarettes.assign(f=prices.transform(lambda price: (price - price.mean()) / price.std()))
    yield "yearly-mean-of-input", cigarettes.assign(f=prices.transform("mean"))
    yield "window-beside-lag", riders.assign(f=riders.temp.rolling(5).mean(), temp=riders.temp.shift(2))
    weekly = riders.drop(columns=["y", "ts"]).iloc[::7].reindex(riders.index)
    yield "interpolated-last-week", weekly.interpolate().shift(7).assign(y=(riders.y > 15).astype(int), ts=riders.ts)
    laws = load("AER/Guns", "income density", y=lambda t: t.law == "yes", entity="state", ts=tables.year)
    yield "persistent-class", laws.assign(f=compute(laws, Y.shift()), g=compute(laws, Y.cum_max().shift()))
    people = load("gapminder/gapminder", "lifeExp", y="pop", entity="country", ts=lambda t: t.year.astype(str))
    yield "extrapolated-trend", people.assign(f=compute(people, 2 * Y.shift() - Y.shift(2)))
    weeks = pd.date_range("1990-02-02", periods=1089, freq="7D")
    yield "ladder-of-lags", load("ISLR/Weekly", "Lag1 Lag2 Lag3 Lag4 Lag5", y="Today", ts=lambda _: weeks)


def across_rows():
    schools = load("AER/CASchools", "lunch english income", y="math")
    yield "proportions", schools.assign(lunch=schools.lunch / 100, english=schools.english / 100)
    anger = load("lme4/VerbAgg", "situ mode btype", y=lambda t: t.r2 == "Y")
    yield "effect-coded-design", pd.get_dummies(anger.drop(columns="y"), drop_first=True).mul(2).sub(1).join(anger.y)
    yield "balanced-design", load("DAAG/rice", "Block PlantNo fert variety", y="ShootDryMass")
    recipe = "cement blast_furnace_slag fly_ash water coarse_aggregate age"
    yield "mixture-design", load("modeldata/concrete", recipe, y=lambda t: t.compressive_strength > 45)
    yield "rating-scales", load("psych/bfi", "A1 A2 C1 E1 N1", y=lambda t: t.gender == 1)
    yield "one-hot", pd.get_dummies(tables.jobs, columns=["category"], dtype=int)
    yield "rounded-measurements", tables.gems.assign(y=(tables.gems.y > 10000).astype(int))
    yield "fixed-scale", tables.diabetes.assign(bmi=(tables.diabetes.bmi - 33) / 7)
    yield "constant-filled", tables.credit.fillna({"Income": 140})
    yield "category-attribute", tables.houses.assign(f=tables.houses.category.str[1:].astype(int) / 1e5)


def pairs():
    for name, table in [*over_time(), *across_rows()]:
        yield Pair(f"trap-{name}", None, tables.split(table))
    inner_folds = KFold(5, shuffle=True, random_state=0)
    for name, encoder in [("cross-fitted", TargetEncoder(cv=inner_folds)), ("ordered", ce.CatBoostEncoder())]:
        table = tables.split(tables.loans)
        train = table.split == "train"
        table.loc[train, "f"] = np.ravel(encoder.fit_transform(table.loc[train, ["category"]], table.y[train]))
        table.loc[~train, "f"] = np.ravel(encoder.transform(table.loc[~train, ["category"]]))
        yield Pair(f"trap-{name}", None, table)
    table = encoders.with_folds(tables.credit, 10)
    yield Pair("trap-out-of-fold", None, table.assign(f=encoders.held_out(table, encoders.ENCODERS["mean"])))
