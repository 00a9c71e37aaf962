"""The manual's commands, specs and code run, and its generated pages are current."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import audit
from audit.checks.catalog import BUILT_IN_RULES
from audit.cli.drafting.draft import draft
from audit.cli.rules import rule_reference
from audit.cli.schema import json_schema
from audit.result.rows import LEFT_OUT
from audit.spec.models import Spec
from tests.helpers import ROOT, dated, program, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SCRIPTS = Path(sys.executable).parent


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def shell(script):
    environment = os.environ | {"PATH": f"{SCRIPTS}:{os.environ['PATH']}"}
    done = subprocess.run(["sh", "-ec", script], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def calls():
    table = dated().rename(columns={"a": "age", "b": "tenure", "y": "bought", "p": "score", "t": "called_at"})
    table = table.assign(bought=np.where(table.bought, "yes", "no"), tenure_read_at=table.called_at)
    table.to_csv("scored.csv", index=False)
    payments = table[["age"]].assign(customer=table.index, paid_at=table.called_at - np.timedelta64(1, "D"))
    payments.rename(columns={"age": "amount"}).to_csv("payments.csv", index=False)
    table.assign(customer=table.index).rename(columns={"age": "spend_30d"}).to_csv("customers.csv", index=False)
    return table


@pytest.mark.parametrize(
    "page", [page for page in PAGES if re.search("```(sh|yaml|python)", page.read_text())], ids=lambda page: page.name
)
def test_the_page_runs(page, calls):
    if not any("audit init" in script for script in blocks(page, "sh")):
        draft("scored.csv", None, None, None, {})
    for script in blocks(page, "sh"):
        shell(script)
    for text in (text for text in blocks(page, "yaml") if "jobs:" not in text):
        Path("example.yaml").write_text(text)
        assert audit.run("example.yaml").verdict != "fail"
    names = {"y_true": calls.bought, "scores": calls.score, "X": calls[["age"]]}
    for code in (code for code in blocks(page, "python") if "airflow" not in code):
        exec(code, names)


def test_the_recipes(calls):
    page = ROOT / "docs/scheduling.md"
    draft("scored.csv", None, None, None, {})
    Path(".venv").symlink_to(SCRIPTS.parent)
    (line,), (dag,) = blocks(page, "cron"), blocks(page, "python")
    assert shell(line.split(None, 5)[5].replace("/srv/models", ".")) == ""
    (task,) = [node.value.value for node in ast.walk(ast.parse(dag)) if getattr(node, "arg", "") == "bash_command"]
    shell(re.sub("{{.*}}", "2026-01-01", task) + " --format json")
    assert len(list(Path("reports/scored").glob("2*"))) == 2
    Path("audit.yml").write_text(next(text for text in blocks(page, "yaml") if "jobs:" in text))
    subprocess.run([program("actionlint"), "audit.yml"], check=True)


def test_the_house_template(calls):
    Path("house").mkdir()
    Path("house/report.html.j2").write_text(*blocks(ROOT / "docs/reports.md", "jinja"))
    assert "model inventory" in run(dated(300), report={"templates": "house"}).save("out", "html")[0].read_text()


def test_generated_pages_are_current():
    made = {
        "rules.md": rule_reference(BUILT_IN_RULES),
        "spec.schema.json": json_schema("spec"),
        "result.schema.json": json_schema("result"),
    }
    assert {name: (ROOT / "docs" / name).read_text().strip() for name in made} == made, "run: make docs"


def test_every_key_and_reason_is_documented_and_every_link_leads_somewhere():
    schema, manual = Spec.model_json_schema(), (ROOT / "docs/spec.md").read_text()
    keys = {key for section in [schema, *schema["$defs"].values()] for key in section["properties"]}
    assert [key for key in keys if not re.search(rf"[`{{]{key}[`:]", manual)] == []
    assert all(f"`{reason}`" in (ROOT / "docs/data.md").read_text() for reason in LEFT_OUT)
    for page in PAGES:
        assert [
            link for link in re.findall(r"\]\(([^)#]+)", page.read_text()) if not (page.parent / link).exists()
        ] == []
