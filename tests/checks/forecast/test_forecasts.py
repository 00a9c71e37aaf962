"""Naive rules, horizons and scaled errors, against pandas and utilsforecast."""

import numpy as np
import pandas as pd
import pytest
from utilsforecast import losses

import audit
from tests.checks.samples import SERIES, ahead, series, stale_forecasts, with_origins
from tests.helpers import VALUE, dated, finding, problems, quantity, refusal, run, status


def rule(result, start):
    (found,) = [baseline for baseline in result.baselines if baseline.name.startswith(start)]
    return found


def rmse(errors):
    return np.sqrt((errors.dropna() ** 2).mean())


def test_each_naive_rule_is_judged_only_where_it_has_a_value():
    table = series().drop(columns="split")
    result, own = run(table.sample(frac=1, random_state=0), SERIES | {"split": None}, VALUE), table.groupby("who").y
    mean_so_far = own.transform(lambda y: y.shift().expanding().mean())
    for start, values in {"naive": own.shift(), "seasonal": own.shift(7), "each series": mean_so_far}.items():
        found = rule(result, start)
        assert (found.rows, found.metrics["rmse"].value) == (values.count(), pytest.approx(rmse(values - table.y)))
        assert found.model_metrics["rmse"].value == pytest.approx(rmse((table.p - table.y)[values.notna()]))


def test_mase_and_wape_agree_with_utilsforecast():
    table = series().assign(q=lambda t: t.p * 1.1)
    result = run(table, SERIES, VALUE, challengers=[{"value": "q"}])
    train, test = (
        table[table.split == side].rename(columns={"who": "unique_id", "t": "ds"}) for side in ("train", "test")
    )
    expected = losses.mase(test, ["p", "q"], 7, train)
    assert result.metrics["mase"].value == pytest.approx(expected.p.mean())
    assert result.challengers[0].metrics["mase"].value == pytest.approx(expected.q.mean())
    assert result.metrics["wape"].value == pytest.approx(losses.wape(test.assign(unique_id=0), ["p"]).p.item())


def test_the_share_of_series_that_the_model_wins():
    table = series().assign(p=lambda t: t.p.where(t.who >= 15, t.p * 1.3))
    forecast = run(table, SERIES, VALUE).forecast
    errors = (table[["p"]].assign(naive=table.groupby("who").y.shift(7)).sub(table.y, axis=0) ** 2)[
        table.split == "test"
    ]
    by_series = errors.groupby(table.who).sum()
    assert (forecast.series, forecast.series_won) == (60, (by_series.p < by_series.naive).sum())
    assert 35 < forecast.series_won <= 45


@pytest.mark.parametrize(
    ("freq", "season", "step"),
    [("h", 24, "1 hour"), ("15min", 96, "15 minutes"), ("D", 7, "1 day"), ("B", 5, "1 weekday"), ("W", 52, "1 week"),
     ("MS", 12, "1 month"), ("ME", 12, "1 month"), ("QS", 4, "3 months")],
)  # fmt: skip
@pytest.mark.parametrize("count", [1, 3])
def test_the_season_follows_from_the_step(freq, season, step, count):
    table = series(count, 300, freq, season)
    result = run(table, SERIES | ({"entity": None} if count == 1 else {}), VALUE)
    assert (result.forecast.season, result.forecast.step) == (season, step)
    errors = (table.groupby("who").y.shift(season) - table.y)[table.split == "test"]
    assert rule(result, "seasonal").metrics["rmse"].value == pytest.approx(rmse(errors))


def test_a_declared_season_and_missing_days_and_a_clock_that_changes():
    table = series(5, 400, season=10).sample(frac=0.9, random_state=0)
    result = run(table, SERIES | {"read": {"timezone": "Europe/Lisbon"}}, VALUE, forecast={"season": 10})
    earlier = table.merge(table.assign(t=table.t + pd.Timedelta(days=10)), on=["who", "t"]).query("split_x == 'test'")
    assert rule(result, "seasonal").metrics["rmse"].value == pytest.approx(rmse(earlier.y_x - earlier.y_y))


def test_scattered_events_are_no_series():
    times = pd.Timestamp("2025") + pd.to_timedelta(np.random.default_rng(0).integers(3e7, size=3000), "s")
    table = quantity().assign(t=times)
    assert run(table, {"time": "t"}, VALUE).forecast is None
    assert "not evenly spaced" in refusal(table, {"time": "t"}, VALUE, forecast={"season": 7})
    assert "dataset.entity" in refusal(series(), {"time": "t"}, VALUE, forecast={"season": 7})
    assert "does not apply" in refusal(dated(), {"time": "t"}, forecast={"season": 7})


@pytest.mark.parametrize("count", [1, 8, 60])
def test_the_true_mean_passes_and_a_flat_one_fails(count):
    table = series(count, 420 if count < 50 else 84).assign(weekday=lambda t: t.t.dt.day_name())
    table = table.assign(lag=table.groupby("who").y.shift(7)).dropna()
    assert problems(run(table, SERIES, VALUE)) == {}
    found = finding(run(table.assign(p=table.groupby("who").p.transform("mean")), SERIES, VALUE), "baseline.trivial")
    assert (found.status, found.evidence["rule"].startswith("seasonal naive")) == ("fail", True)


def test_a_true_mean_that_barely_beats_the_series_own_is_not_condemned_and_a_copy_of_a_rule_is():
    table = series(season=1, steps=300)
    assert status(run(table, SERIES, VALUE), "baseline.trivial") in ("pass", "note")
    copied = series().assign(p=lambda t: t.groupby("who").y.shift(7))
    assert "The model is that rule" in finding(run(copied, SERIES, VALUE), "baseline.trivial").message


def test_a_rule_that_predicts_zero_does_not_escape_on_a_deviance():
    random = np.random.default_rng(0)
    table = series().assign(p=lambda t: np.where(t.t.dt.day_of_week < 2, 9.0, 0.01))
    table = table.assign(y=random.poisson(table.p), p=(table.p + table.p.mean() * 3) / 4)
    result = run(table, SERIES, VALUE)
    assert (result.yardstick, result.forecast.metric, status(result, "baseline.trivial")) == (
        "poisson_deviance",
        "rmse",
        "fail",
    )


def test_from_an_origin_a_rule_knows_nothing_later():
    table = ahead(series(steps=90))
    result, outcome = audit.run(with_origins(table)), table.set_index(["who", "t"]).y
    rows = table.dropna()
    days = (rows.t - rows.origin).dt.days

    def errors(times):
        return pd.Series(outcome.loc[list(zip(rows.who, times, strict=True))].to_numpy() - rows.y)

    seasonal = errors(rows.t - pd.to_timedelta(np.where(days > 7, 14, 7), "D"))
    assert rule(result, "naive").metrics["rmse"].value == pytest.approx(rmse(errors(rows.origin)))
    assert rule(result, "seasonal").metrics["rmse"].value == pytest.approx(rmse(seasonal))
    assert [horizon.name for horizon in result.forecast.horizons] == ["1 day", *(f"{n} days" for n in range(2, 11))]
    assert result.forecast.horizons[7].rule.metrics["rmse"].value == pytest.approx(rmse(seasonal[days == 8]))
    assert (problems(result), result.rows.left_out) == ({}, {"not_test": len(table) - len(rows)})


def test_overlapping_origins_count_each_past_outcome_once():
    table = series(steps=90)
    both = pd.concat([ahead(table, 10), ahead(table, 4).dropna()]).drop_duplicates(["who", "t", "origin"])
    rows, mean_so_far = (
        both.dropna(),
        table.set_index(["who", "t"]).y.groupby("who").transform(lambda y: y.expanding().mean()),
    )
    errors = mean_so_far.loc[list(zip(rows.who, rows.origin, strict=True))].to_numpy() - rows.y
    assert rule(audit.run(with_origins(both)), "each series").metrics["rmse"].value == pytest.approx(rmse(errors))


def test_a_loss_at_one_horizon_shows_though_the_average_wins():
    result = audit.run(with_origins(stale_forecasts()))
    assert status(result, "baseline.trivial") == "pass"
    assert finding(result, "baseline.horizons").evidence["horizons"] == ["1 day"]


def test_outcomes_that_had_not_settled_are_unknown_to_the_rules():
    table = series()
    result = run(table, SERIES, VALUE, {"horizon": "3d"})
    errors = (table.groupby("who").y.shift(3) - table.y)[table.split == "test"]
    assert rule(result, "naive").metrics["rmse"].value == pytest.approx(rmse(errors))


def test_a_lag_shorter_than_the_forecasts_lead_is_a_leak():
    table = series(steps=90)
    table = ahead(table.assign(short=table.groupby("who").y.shift(1), long=table.groupby("who").y.shift(14)), 10)
    result = audit.run(with_origins(table))
    found = finding(result, "leakage.look-ahead", "short")
    assert (found.status, found.evidence["rows"]) == ("fail", ((table.t - table.origin).dt.days > 1).sum())
    assert [feature.timing for feature in result.features] == ["late", "verified"]


def test_a_forecast_made_after_its_time_fails():
    table = ahead(series()).assign(origin=lambda t: t.origin + pd.Timedelta(days=3))
    assert status(audit.run(with_origins(table)), "leakage.outcome-first") == "fail"


def test_series_that_have_no_forecast_are_not_quietly_taken_for_history():
    table = ahead(series())
    table.loc[table.who < 20, ["p", "origin"]] = None
    found = finding(audit.run(with_origins(table)), "data.left-out", "series")
    assert (found.status, found.evidence["series"]) == ("warn", 20)


def test_a_series_size_and_its_hour_are_strong_and_no_suspects():
    table = series(80).assign(noise=np.random.default_rng(0).normal(size=80 * 84))
    table["p"] = table.groupby("who").p.transform("mean") * (1 + table.noise / 20)
    table = table.assign(
        y=np.random.default_rng(1).poisson(table.p), size=table.groupby("who").p.transform("mean").round(-1)
    )
    hourly = series(1, 2400, "h", 24).drop(columns="who").assign(hour=lambda t: t.t.dt.hour, noise=table.noise)
    hourly = hourly.assign(y=hourly.hour * 50 + hourly.y, p=hourly.hour * 50 + hourly.p + hourly.noise * 60)
    for rows, dataset in ((table, SERIES), (hourly, SERIES | {"entity": None})):
        assert status(run(rows, dataset, VALUE), "leakage.suspect") == "pass"
        undated = run(rows.drop(columns="t"), dataset | {"time": None}, VALUE)
        assert any(each.rule == "leakage.suspect" and each.is_problem for each in undated.findings)


def test_what_is_the_same_for_all_rows_of_a_date_is_not_taken_for_the_calendar():
    random, table = np.random.default_rng(0), series(60, 156, "W", 1)
    table = table.assign(market=np.tile(random.normal(size=156), 60), x=random.normal(size=len(table)))
    table = table.assign(y=table.market + random.normal(0, 0.1, len(table)), p=table.market + table.x / 30)
    assert status(run(table, SERIES, VALUE), "leakage.suspect", "market") == "warn"


def test_a_series_constant_is_a_suspect_where_its_past_was_not_known():
    random, table = np.random.default_rng(0), series(400, 12, "MS", 1).drop(columns="split")
    value, x = random.lognormal(5, 0.4, 400)[table.who], random.normal(size=len(table))
    total = value * random.lognormal(0, 0.02, 400)[table.who]
    table = table.assign(y=value * random.lognormal(0, 0.03, len(table)), total=total, x=x, p=total + x)
    result = run(table, SERIES | {"split": None}, VALUE, {"horizon": "24mo", "as_of": "2026-01-01"})
    assert status(result, "leakage.suspect", "total") == "warn"
