import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from junitparser import JUnitXml

import audit
from tests.helpers import COMMAND, ROOT, command, listed, problems, sound, write_spec

FAST = ("--format", "json")


def test_exit_status_streams_and_files():
    spec = write_spec(table=sound(300))
    done = command("run", spec, "--out", "out", "--format", "html,json,md,junit")
    assert (done.returncode, done.stdout.split()[0]) == (0, "WARN")
    assert "imbalance.few-events" in done.stdout and "out/report.html" in done.stdout
    assert "Reading" in done.stderr and "\x1b" not in done.stdout + done.stderr
    before = {path.name: path.read_bytes() for path in Path("out").iterdir()}
    assert listed("out") == ["junit.xml", "report.html", "result.json", "summary.md"]
    broken = command("run", spec, "--out", "out", "--set", "model.score=q")
    assert (broken.returncode, broken.stdout, "Traceback" in broken.stderr) == (2, "", False)
    assert {path.name: path.read_bytes() for path in Path("out").iterdir()} == before
    gated = command("run", spec, "--out", "out", *FAST, "--fail-on", "warn", "--quiet")
    assert (gated.returncode, len(gated.stdout.splitlines()), gated.stderr) == (1, 1, "")
    assert [command(*wrong).returncode for wrong in (["run"], ["run", spec, "--format", "doc"], ["rules", "nope"])] == [
        2,
        2,
        2,
    ]


def test_many_specs_go_on_past_a_broken_one_and_are_indexed():
    specs = [write_spec("a"), write_spec("b", extra="oops: 1"), write_spec("c", sound().assign(p=0.1))]
    done = command("run", *specs, "--format", "html,junit")
    assert (done.returncode, "b.yaml" in done.stderr) == (2, True)
    index = Path("reports/index.html").read_text()
    links = [path.relative_to("reports").as_posix() for path in sorted(Path("reports").glob("*/2*/report.html"))]
    assert index.index(links[1]) < index.index(links[0])  # the failing model comes first
    (suite,) = JUnitXml.fromfile(str(next(Path("reports/c").glob("2*/junit.xml"))))
    result = audit.load(next(Path("reports/c").glob("2*")))
    assert [case.name for case in suite] == [rule.id for rule in result.rules]
    assert ([case.name for case in suite if case.is_failure], suite.failures) == (["baseline.trivial"], 1)


def test_the_same_inputs_give_the_same_bytes_and_render_gives_them_again():
    spec, fixed = write_spec(table=sound(300)), {"SOURCE_DATE_EPOCH": "1700000000"}
    for seed, out in enumerate(("one", "two")):
        command("run", spec, "--out", out, "--format", "html,json", env=fixed | {"PYTHONHASHSEED": str(seed)})
    Path("model.csv").unlink()
    assert command("render", "one/result.json", "--out", "three", "--format", "html,json").returncode == 0
    for name in ("result.json", "report.html"):
        assert Path("one", name).read_bytes() == Path("two", name).read_bytes() == Path("three", name).read_bytes()
    assert command("render", "one/result.json", "--format", "md").returncode == 0
    assert listed("one") == ["report.html", "result.json", "summary.md"]


def test_without_pango_the_other_files_are_written_and_the_message_gives_the_command():
    Path("shadow").mkdir()
    Path("shadow/weasyprint.py").write_text("raise OSError('cannot load library libpango-1.0-0')")
    done = command("run", write_spec(), "--out", "out", "--history", "all", env={"PYTHONPATH": "shadow"})
    assert (done.returncode, "install" in done.stderr and "pango" in done.stderr) == (3, True)
    assert listed("out") == ["report.html", "result.json"]
    assert "report.html" in Path("all/index.html").read_text()


def test_a_built_wheel_works_outside_the_checkout():
    for name in ("audit", "templates"):
        shutil.copytree(ROOT / name, f"source/{name}")
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, "source")
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", "dist", "source"],
        check=True,
        capture_output=True,
    )
    shutil.rmtree("source")
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", "site", *Path("dist").iterdir()],
        check=True,
    )
    assert [path for path in ROOT.glob("audit/**/*.py") if not Path("site", path.relative_to(ROOT)).exists()] == []
    # Without site's start-up hooks, the editable install cannot stand in for a file that the wheel lacks.
    libraries = Path(pytest.__file__).parents[1]
    done = subprocess.run(
        [sys.executable, "-S", "site/bin/audit", "demo", "--out", "out"],
        env={"PYTHONPATH": f"site:{libraries}"},
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr
    result = audit.load("out/report.pdf")
    assert "synthetic" in result.title
    assert {rule for rule, _ in problems(result)} >= {"leakage.known-after", "metric.misleading", "threshold.cost"}


def test_a_spec_error_loads_no_heavy_library():
    done = command("run", write_spec(extra="oops: 1"), *FAST, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert (done.returncode, "unknown key" in done.stderr) == (2, True)
    assert "pydantic" in done.stderr and not re.search(
        r"\| +(pandas|matplotlib|scipy|pyarrow)$", done.stderr, re.MULTILINE
    )


def test_a_reader_that_stops_early_changes_neither_the_files_nor_the_status():
    arguments = [*COMMAND, "run", write_spec(table=sound().assign(p=0.1)), "--out", "out", *FAST]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        process.stdout.close()
        assert ("ERROR" in process.stderr.read(), process.wait()) == (False, 1)
    assert audit.load("out").verdict == "fail"
