"""The reports: complete, safe to send, and archivable."""

import csv
import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import matplotlib
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from pypdf import PdfReader

import audit
from tests.helpers import ROOT, dated, program, quantity, refusal, run, sound, three_classes

HOSTILE = '<script>x()</script> $a_b$ "}</style> {{7*7}} =1+1 | *b* \x1b[31m'
FOREIGN = ["客户的平均月度账户余额" * 3, "متوسط رصيد الحساب الشهري", "Ångström_" + "très_long_" * 6]


def awkward(**sections):
    table = dated(1200).assign(
        **{name: np.resize(FOREIGN, 1200) for name in FOREIGN}, id=[f"=ID{row:06}" for row in range(1200)]
    )
    table[HOSTILE] = np.where(table.y == 1, HOSTILE, "other")
    table.loc[:5, HOSTILE] = "rare-value"
    table = table.assign(y=np.where(table.y, "$<b>yes$", "no"), at=table.t + pd.Timedelta("1h"))
    waiver = {
        "rule": "leakage.timestamp",
        "reason": "Accepted until the rebuild.",
        "by": HOSTILE,
        "until": "2199-01-01",
    }
    dataset = {"positive": "$<b>yes$", "time": "t", "split": "split", "id": "id", "segments": [HOSTILE, FOREIGN[0]]}
    return run(table, dataset, timing={"known_at": {"a": "at"}}, title=HOSTILE, waivers=[waiver], **sections)


def assert_archival(path):
    checked = subprocess.run(
        [program("verapdf"), "--flavour", "3a", "--format", "text", "-v", path], capture_output=True, text=True
    )
    assert checked.stdout.startswith("PASS"), checked.stdout


def test_users_text_stays_text_and_no_row_or_rare_value_is_named():
    files = {path.name: path for path in awkward().save("out", "html,json,md,junit,rows")}
    page, summary = files["report.html"].read_text(), files["summary.md"].read_text()
    for text in (page, summary):
        assert not re.search("<script>x|<b>yes|\x1b", text)
    assert "{{7*7}}" in page and page.count("</style>") == 1 and r"\| \*b\*" in summary
    drawn = [text for svg in re.findall("<svg.*?</svg>", page) for text in ElementTree.fromstring(svg).itertext()]
    assert "$<b>yes$" in drawn
    assert ElementTree.parse(files["junit.xml"]).find("testsuite").get("failures") == "0"
    assert list(csv.reader(files.pop("rows.csv").open()))[1] == ["leakage.timestamp", "a", "601", "'=ID000600"]
    assert not any(re.search("rare-value|ID000", path.read_text()) for path in files.values())


def test_the_pdf_is_archival_whole_and_holds_its_result():
    Path("logo.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" width="90" height="30"><rect width="90" height="30" '
        'fill="teal"/></svg>'
    )
    style = {
        "paper": "letter",
        "logo": "logo.svg",
        "frameworks": ["eu-ai-act", "sr-26-2", "nist-ai-rmf", "tripod-ai"],
        "sign_off": ["Chief actuary"],
    }
    result = awkward(report=style)
    (path,) = result.save("out", "pdf")
    pdf = PdfReader(path)
    pages = [" ".join(page.extract_text().split()) for page in pdf.pages]
    assert all(words in pages[0] for words in ("WARN", "Temporal leakage", "WAIVED", "Accepted until the rebuild"))
    assert pages[1].count("Contents") == 1 and f"Page 2 of {len(pages)}" in pages[1]
    assert all(words in " ".join(pages) for words in ("Chief actuary", "evidence relevant to", "MEASURE 2.11"))
    assert (pdf.pages[0].mediabox.width, len(pdf.outline[1]) > 12) == (612, True)
    assert audit.load(path) == result and result.provenance.spec_sha256.encode() in pdf.attachments["spec.yaml"][0]
    assert_archival(path)


@pytest.mark.parametrize(("name", "mode"), [("logo.png", "RGBA"), ("logo.jpg", "RGB"), ("logo.jpeg", "CMYK")])
def test_a_picture_as_the_logo_leaves_the_pdf_archival(name, mode):
    Image.new("RGB", (180, 60), "teal").convert(mode).save(name)
    (path,) = run(sound(300)[["y"]], model=False, report={"logo": name}).save("out", "pdf")
    assert len(PdfReader(path).pages[0].images) == 1
    assert_archival(path)
    Path(name).write_bytes(Path(name).read_bytes()[:40])
    assert "report.logo" in refusal(sound(300), report={"logo": name})


def test_saving_from_several_threads_gives_the_same_pages_and_leaves_matplotlib_as_it_was():
    results = [run(sound(500, seed)) for seed in range(4)]

    def page(number):
        return results[number].save(f"out{number}", "html")[0].read_text()

    with matplotlib.rc_context({"font.size": 23}):
        settings, alone = matplotlib.rcParams.copy(), [page(number) for number in range(4)]
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(page, range(4))) == alone
        assert matplotlib.rcParams.copy() == settings


def test_nothing_runs_past_the_margins_with_500_long_names():
    wide = pd.DataFrame(
        np.random.default_rng(0).normal(size=(300, 500)), columns=[f"{at}_{'W' * 56}" for at in range(500)]
    )
    table = pd.concat([sound(300), wide], axis=1).assign(
        g=["M" * 60, "N" * 60] * 150, y=lambda rows: np.where(rows.y, "Y" * 60, "Z" * 60)
    )
    (path,) = run(
        table,
        {"segments": "g", "positive": "Y" * 60},
        {"name": "K" * 60},
        challengers=[{"name": "C" * 60, "score": "p"}],
    ).save("out", "pdf")
    boxes = subprocess.run(
        [program("pdftotext"), "-bbox", path, "-"], capture_output=True, text=True, check=True
    ).stdout
    lefts, rights = ([float(edge) for edge in re.findall(rf'{side}="([\d.-]+)"', boxes)] for side in ("xMin", "xMax"))
    assert min(lefts) > 40 and max(rights) < 555 and "499_W" in boxes


def test_house_templates_override_blocks_and_css_inside_the_sandbox():
    Path("house").mkdir()
    Path("house/house.css").write_text("h1 { color: rebeccapurple }")
    Path("house/report.html.j2").write_text(
        '{% extends "default/report.html.j2" %}{% block sign_off %}Signed for {{ result.name }}{% endblock %}'
    )
    page = run(sound(300), report={"templates": "house"}).save("out", "html")[0].read_text()
    assert "rebeccapurple" in page and "Signed for audit" in page and "Class imbalance" in page
    escapes = [
        "result.save('stolen')",
        "result.__class__.__init__",
        "outline.result.parse_file('x')",
        "view.history.__class__.__init__",
        "METRICS.brier.compute({'brier': 1, 'total': 1}).tofile('stolen')",
        "result.primary_metric.from_loss('x', lipsum)",
    ]
    for number, escape in enumerate(escapes):
        Path(f"bad{number}").mkdir()
        Path(f"bad{number}/report.html.j2").write_text(f"{{{{ {escape} }}}}")
        with pytest.raises(audit.InputError, match="unsafe"):
            run(sound(300), report={"templates": f"bad{number}"}).save("out", "html")


def test_a_house_template_can_use_the_general_macros():
    Path("house").mkdir()
    Path("house/report.html.j2").write_text(
        """{% import "macros.html.j2" as m %}{% set recall = {"value": 0.25, "low": 0.2, "high": 0.3} %}
        {% call m.section(outline, "imbalance", figures.get("imbalance", [])) %}
        {% call m.table("Ours", ["head"]) %}<tr>{{ m.cell("recall", recall) }}</tr>{% endcall %}
        <p>{{ m.plain(recall, true) }}|{{ m.plain(recall) }}|{{ METRICS.f1.label }}|{{ m.badge("unchecked") }}</p>
        {% endcall %}"""
    )
    page = " ".join(run(sound(300), report={"templates": "house"}).save("out", "html")[0].read_text().split())
    assert "<h2>Class imbalance</h2>" in page and page.count("<svg") == 1 and 'class="finding' in page
    assert "<td>25.0%<small>20.0% to 30.0%</small></td>" in page
    assert "25.0% <small>20.0% to 30.0%</small>|0.250 <small>0.200 to 0.300</small>|F1|" in page
    assert ">not checked</span>" in page


def test_the_pdf_renderer_reads_no_file_that_a_template_names():
    Path("house").mkdir()
    Path("private.css").write_text('body::before { content: "PRIVATE" }')
    Path("house/report.html.j2").write_text(
        f'<link rel="stylesheet" href="{Path("private.css").absolute().as_uri()}"><p>public'
    )
    (path,) = run(sound(300), report={"templates": "house"}).save("out", "pdf")
    assert PdfReader(path).pages[0].extract_text() == "public"


def test_the_html_stays_small_and_the_curve_short():
    table = dated(300_000).assign(g=np.arange(300_000) % 200)
    result = run(
        table,
        {"time": "t", "split": "split", "segments": "g"},
        decision={"costs": {"false_positive": 1, "false_negative": 5}},
    )
    assert result.save("out", "html")[0].stat().st_size < 1_000_000 and len(result.curve.thresholds) <= 1000


def test_a_format_1_result_opens_whole_renders_and_fits_the_schema():
    path = ROOT / "tests/fixtures/result-format-1.json"
    stored, result = json.loads(path.read_text()), audit.load(path)
    assert result.model_dump(mode="json", exclude_unset=True) == stored
    assert "call_minutes" in result.save("out", "html")[0].read_text()
    schema = json.loads((ROOT / "docs/result.schema.json").read_text())
    for document in (stored, json.loads(awkward().to_json())):
        jsonschema.validate(document, schema)
    Path("later.json").write_text(json.dumps(stored | {"format": 2}))
    with pytest.raises(audit.InputError, match="Upgrade"):
        audit.load("later.json")


@pytest.mark.parametrize(
    ("table", "task"), [(sound(), "binary"), (three_classes(), "multiclass"), (quantity(), "regression")]
)
def test_a_dataset_alone_renders_for_every_task(table, task):
    page = run(table[["a", "b", "y"]], {"task": task}, model=False).save("out", "html,md,junit")[0].read_text()
    assert "Only the dataset was audited" in page and "What the trivial rules score" in page


def test_a_house_template_can_tabulate_slices_itself():
    Path("house/sections").mkdir(parents=True)
    Path("house/sections/segments.html.j2").write_text(
        '{% import "macros.html.j2" as m %}'
        '{{ m.slices(result, "Ours", "side", result.segments[0].slices, ["recall"]) }}'
    )
    result = run(sound().assign(side=["left", "right"] * 2000), {"segments": "side"}, report={"templates": "house"})
    ours = result.save("out", "html")[0].read_text().split("<caption>Ours</caption>")[1].split("</table>")[0]
    assert all(f"{part.metrics['recall'].value:.1%}" in ours for part in result.segments[0].slices)
