import subprocess
import sys
from pathlib import Path

import pytest

import audit
from audit.cli.plugins import import_plugins
from audit.core.registry import Registry
from tests.helpers import command, finding, saved, sound, write_spec

RULE = '''
import audit

@audit.rule("{id}", "Enough rows", why="Policy asks for them.", remedy="Wait.")
def enough_rows(context, *, min_rows={limit}):
    """Counts the evaluated rows."""
    rows = context.result.rows.evaluated
    yield context.finding("pass" if rows >= min_rows else "fail", f"{{rows}} rows.")
'''
RUN = ("--out", "out", "--format", "json")


def plugin(path="house.py", id="house.rows", limit="1000", before=""):
    return saved(before + RULE.format(id=id, limit=limit), path)


def limits(*names):
    return [(rule.id, rule.limits["min_rows"]) for rule in Registry.of(import_plugins(names)).rules]


@pytest.fixture(autouse=True)
def own_finders(monkeypatch):
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))


def test_a_plugins_rule_decides_the_status_and_is_needed_to_verify():
    spec = write_spec(table=sound(300))
    plugin(id="data.house-rows")
    plugin("more/other.py", "data.other", "10")
    done = command("run", spec, *RUN, "--plugin", "house", "--plugin", "more/other.py")
    assert (done.returncode, "data.house-rows: 300 rows." in done.stdout) == (1, True), done.stderr
    without = command("verify", "out", "--spec", spec, "--plugin", "more/other.py")
    assert (without.returncode, "cannot be verified without them: data.house-rows. Add" in without.stderr) == (2, True)
    assert command("verify", "out", "--spec", spec, "--plugin", "more.other", "--plugin", "house.py").returncode == 0


def test_rules_lists_and_explains_plugins():
    given = ("--plugin", plugin(), "--plugin", plugin("leaks.py", "leakage.house-rows"))
    assert "house.rows                  Enough rows\n" in command("rules", *given).stdout
    explained = command("rules", "house.rows", *given).stdout
    assert "How it is detected: Counts the evaluated rows." in explained and "`min_rows: 1000`" in explained
    reference = command("rules", "--markdown", *given).stdout
    places = ["## Temporal leakage", "`leakage.house-rows`", "## Calibration", "## Additional rules", "`house.rows`"]
    assert sorted(places, key=reference.index) == places


@pytest.mark.parametrize(
    ("name", "code", "message"),
    [
        ("absent", "", "there is no module 'absent', installed or in the working folder"),
        ("json.absent", "", "there is no module 'json.absent'"),
        ("absent.py", "", "there is no file 'absent.py'"),
        ("rules/house", "", "the name of a module or the path of a .py file, and not 'rules/house'"),
        (
            "house",
            "\nimport absent",
            "'house' raised ModuleNotFoundError at house.py, line 2: No module named 'absent'",
        ),
        ("house.py", "\n\n1 / 0", "'house.py' raised ZeroDivisionError at house.py, line 3"),
        ("house", "\ndef broken(:", r"'house' raised SyntaxError: .*house.py, line 2"),
        ("house", "raise SystemExit(0)", "'house' exits while it is imported"),
        ("house", "limit = 3", "'house' has no rule or metric"),
    ],
)
def test_a_plugin_that_cannot_be_used_is_named(name, code, message):
    saved(code, "house.py")
    with pytest.raises(audit.InputError, match=message):
        limits(name)


def test_a_broken_plugin_is_bad_input_and_nothing_is_written():
    done = command("run", write_spec(table=sound(300)), "--out", "out", "--plugin", saved("1 / 0", "house.py"))
    assert (done.returncode, "house.py, line 1" in done.stderr, Path("out").exists()) == (2, True, False)


def test_each_plugin_imports_its_own_siblings():
    for folder, limit in (("a", 1), ("b", 2)):
        saved(f"LIMIT = {limit}", f"{folder}/policy.py")
        plugin(f"{folder}/house.py", f"{folder}.rows", "policy.LIMIT", before="import policy")
    saved("LIMIT = 3", "package/policy.py")
    plugin("package/house.py", "package.rows", "LIMIT", before="from .policy import LIMIT")
    assert limits("a/house.py", "b/house.py", "package.house") == [("a.rows", 1), ("b.rows", 2), ("package.rows", 3)]


def test_a_function_may_import_a_sibling_that_other_code_cannot():
    saved("LIMIT = 7", "late_policy.py")
    (module,) = import_plugins([plugin(before="def limit():\n    import late_policy\n    return late_policy.LIMIT")])
    with pytest.raises(ModuleNotFoundError):
        import late_policy  # noqa: F401
    assert module.limit() == 7
    del sys.modules["late_policy"]


def test_a_plugin_counts_once_however_it_is_reached():
    plugin()
    saved("from house import enough_rows", "everything.py")
    assert limits("everything", "house", "house", "house.py", str(Path("house.py").resolve())) == [("house.rows", 1000)]
    plugin("package/rules.py")
    assert limits("package.rules", "package/rules.py") == [("house.rows", 1000)]


def test_an_installed_plugin_is_imported_as_usual(monkeypatch):
    plugin("site/installed_rules.py")
    monkeypatch.syspath_prepend("site")
    modules = import_plugins(["installed_rules", "site/installed_rules.py"])
    assert modules == [sys.modules.pop("installed_rules")]


@pytest.mark.parametrize("name", ["json", "audit", "colorsys"])
def test_a_file_named_like_an_installed_module_is_loaded_only_by_its_path(name):
    plugin(f"{name}.py")
    with pytest.raises(audit.InputError, match=f"both an installed module and in the working folder.*{name}.py"):
        limits(name)
    assert limits(f"{name}.py") == [("house.rows", 1000)]
    assert not hasattr(__import__(name), "enough_rows")


def test_a_sibling_that_an_installed_module_hides_is_pointed_out(capsys):
    saved("", "statistics.py")
    limits(plugin(before="import statistics, json"))
    (warning,) = capsys.readouterr().err.splitlines()
    assert "house.py imports the installed 'statistics', and not" in warning


def test_files_in_the_working_folder_never_stand_in_for_libraries():
    for library in ("scipy", "numexpr", "bottleneck"):  # pandas imports the last two if it can
        saved("raise SystemExit(9)", f"{library}.py")
    plugin(id="data.house-rows", limit="10", before="import pandas")
    done = command("run", write_spec(table=sound(300)), *RUN, "--plugin", "house")
    assert done.returncode == 0, done.stderr
    assert finding(audit.load("out"), "data.house-rows").status == "pass"


def test_the_workers_of_a_local_cluster_can_run_a_plugins_functions():
    saved("def double(number):\n    return 2 * number", "rules/arithmetic.py")
    saved("raise SystemExit(9)", "selectors.py")  # a worker imports this name as it starts
    script = """
import os
from audit.cli import _ignore_working_folder
from audit.cli.plugins import import_plugins
from audit.engine.dask import DaskFrame, connected, opaque

if __name__ == "__main__":
    _ignore_working_folder()
    (module,) = import_plugins(["rules/house.py"])
    with connected("local") as client:
        ((value, process),) = DaskFrame(client, [opaque(21)]).map(module.loss).collect()
    print(value, process != os.getpid())
"""
    code = "import os, arithmetic\ndef loss(number):\n    return arithmetic.double(number), os.getpid()"
    plugin("rules/house.py", before=code)
    done = subprocess.run([sys.executable, saved(script, "bin/main.py")], capture_output=True, text=True, timeout=200)
    assert done.stdout == "42 True\n", done.stderr
