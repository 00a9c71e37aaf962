import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

import audit
from audit.api.verification import differing

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "audit"]


def sound(rows=4000, seed=0, level=-2.0):
    """A calibrated model on two honest features."""
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(2, rows))
    p = expit(level + a + b)
    return pd.DataFrame({"a": a, "b": b, "y": (random.random(rows) < p).astype(int), "p": p})


def dated(rows=4000, seed=0, **options):
    table = sound(rows, seed, **options)
    table["t"] = pd.Timestamp("2025-01-01 09:00") + pd.to_timedelta(np.arange(rows) * (360 * 86400 // rows), "s")
    table["split"] = np.where(np.arange(rows) < rows // 2, "train", "test")
    return table


def three_classes(rows=3000, seed=0, levels=(0, 0, 0)):
    random = np.random.default_rng(seed)
    clues = random.normal(size=(rows, 3))
    chances = softmax(1.5 * clues + levels, axis=1)
    y = np.array(list("xyz"))[(random.random((rows, 1)) > chances.cumsum(1)[:, :-1]).sum(1)]
    return pd.DataFrame(np.c_[clues, chances], columns=["a", "b", "c", "px", "py", "pz"]).assign(y=y)


def quantity(rows=3000, seed=0):
    a, b, noise = np.random.default_rng(seed).normal(size=(3, rows))
    return pd.DataFrame({"a": a, "b": b, "y": 20 + a + b + noise, "p": 20 + a + b})


CLASS_SCORES = {"score": None, "class_scores": {"x": "px", "y": "py", "z": "pz"}}
VALUE = {"score": None, "value": "p"}


def spec_of(source, dataset=None, model=None, timing=None, **sections):
    """Target `y` and score `p`, held out and vouched for, unless the arguments say otherwise."""
    spec = {
        "dataset": {"source": source, "target": "y", "held_out": True, **(dataset or {})},
        "timing": {"known_before": ["*"], **(timing or {})},
        **sections,
    }
    return spec if model is False else spec | {"model": {"score": "p", **(model or {})}}


def run(source, *arguments, **sections):
    return audit.run(spec_of(source, *arguments, **sections))


def refusal(source, *arguments, **sections):
    with pytest.raises(audit.InputError) as caught:
        run(source, *arguments, **sections)
    return str(caught.value)


def finding(result, rule, subject=None):
    (found,) = [each for each in result.findings if each.key == (rule, subject)]
    return found


def status(result, rule, subject=None):
    return finding(result, rule, subject).status


def statuses(result):
    return {each.key: each.status for each in result.findings}


def problems(result):
    return {each.key: each.status for each in result.findings if each.is_problem}


def values(result):
    """To twelve digits: the order of a sum moves the last ones."""
    return {name: each.value and float(f"{each.value:.12g}") for name, each in result.metrics.items()}


def command(*arguments, env=None, **options):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | (env or {}),
        timeout=200,
        **options,
    )


def write_spec(name="model", table=None, extra=""):
    """A CSV file and a spec that passes."""
    (sound() if table is None else table).to_csv(f"{name}.csv", index=False)
    path = Path(f"{name}.yaml")
    path.write_text(
        f'dataset: {{source: {name}.csv, target: y, held_out: true}}\ntiming: {{known_before: ["*"]}}\nmodel: '
        f"{{score: p}}\n{extra}"
    )
    return path


def program(name, *also_in):
    path = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, also_in)]))
    if not path:
        pytest.skip(f"{name} is not installed")
    return path


def listed(folder):
    """The names in a folder, without the hidden ones."""
    return sorted(path.name for path in Path(folder).glob("[!.]*"))


def saved(table, name="data.csv", encoding="utf-8", **options):
    """A frame, or a file's text, as a file."""
    text = table if isinstance(table, str) else table.to_csv(index=False, **options)
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode(encoding))
    return name


def differences(one, other):
    """Between two results, apart from where and when they were made."""
    ignored = {"provenance": {"time", "engine", "inputs", "spec_sha256"}, "spec": True}
    return list(differing(*(result.model_dump(mode="json", exclude=ignored) for result in (one, other))))
