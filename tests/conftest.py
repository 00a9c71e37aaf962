import os
import shutil
from pathlib import Path

import pytest
from distributed import Client, LocalCluster
from hypothesis import HealthCheck, settings

from examples.bank_marketing.prepare import prepare
from examples.synthetic.make_data import make_data
from tests.helpers import ROOT

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=30, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("seeded"), derandomize=False, max_examples=1500)
settings.load_profile(os.environ.get("AUDIT_HYPOTHESIS", "seeded"))
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("AUDIT_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"No skip is allowed here: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SOURCE_DATE_EPOCH", raising=False)


@pytest.fixture(scope="session")
def public_data():
    if "AUDIT_TEST_DATA" not in os.environ:
        pytest.skip("AUDIT_TEST_DATA does not name the folder of public data")
    return Path(os.environ["AUDIT_TEST_DATA"])


@pytest.fixture(scope="session")
def configs(tmp_path_factory):
    """A copy of configs/, beside the synthetic data that it names."""
    root = tmp_path_factory.mktemp("checkout")
    make_data(root / "examples/synthetic/data")
    return Path(shutil.copytree(ROOT / "configs", root / "configs"))


@pytest.fixture(scope="session")
def bank_configs(configs, public_data):
    prepare(public_data / "bank/bank-full.csv.gz", configs.parent / "examples/bank_marketing/data")
    return configs


@pytest.fixture(scope="module")
def client():
    """Of a real scheduler with two worker processes on loopback."""
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client
