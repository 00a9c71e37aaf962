"""Folders as pipelines leave them, and files that arrive damaged."""

import gzip
import shutil
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from aiohttp import ClientTimeout
from deltalake import DeltaTable, write_deltalake

from tests.helpers import differences, finding, refusal, run, saved, sound, values

TABLE = sound(600).round(6).assign(id=range(600))
BY_ID = {"id": "id"}
CSV = TABLE.to_csv(index=False).encode()


def test_a_delta_table_is_its_live_rows():
    table = TABLE.assign(g=["a b", "c"] * 300)
    write_deltalake("t", table.assign(p=0.5), partition_by="g")
    write_deltalake("t", table, mode="overwrite", partition_by="g")
    DeltaTable("t").delete("id < 100")
    assert values(run("t", BY_ID)) == pytest.approx(values(run(table[100:], BY_ID)))
    for part in ("t/g=c", "t/*/*.parquet", "."):
        assert "'t' is a Delta table" in refusal(part)
    assert run(Path(shutil.copytree("t", "run=7"))).rows.read == 500
    assert "no set order" in refusal("t", model={"source": TABLE[["p"]][100:]})


@pytest.mark.parametrize(
    ("kind", "log"), [("Iceberg", "metadata/v1.metadata.json"), ("Hudi", ".hoodie/hoodie.properties")]
)
def test_other_table_formats_are_refused_by_name(kind, log):
    saved("{}", f"t/{log}"), saved(TABLE, "t/data/0.csv")
    assert all(f"an {kind} table" in refusal(source) for source in ("t", "t/data", "t/data/*.csv"))


def test_empty_parts_are_passed_over():
    (
        saved(TABLE, "t/part-1.csv"),
        saved("", "t/part-0.csv"),
        saved("\n", "t/part-2.csv"),
        saved(TABLE[:0], "t/part-3.csv"),
    )
    Path("t/part-4.csv.gz").write_bytes(gzip.compress(b""))
    TABLE[:0].astype(str).to_parquet("t/part-5.parquet")
    assert differences(run("t"), run(TABLE)) == []


@pytest.mark.parametrize(
    ("copy", "write"), [("z/again.csv", "to_csv"), ("a.parquet", "to_parquet"), ("a2.csv.gz", "to_csv")]
)
def test_a_file_that_is_there_twice_is_read_once_and_reported(copy, write):
    saved(TABLE[:400], "t/a.csv"), saved(TABLE[400:], "t/z/b.csv")
    getattr(TABLE[:400], write)(f"t/{copy}", index=False)
    result = run("t")
    assert (values(result), finding(result, "data.repeated-file", Path(copy).name).status) == (
        values(run(TABLE)),
        "warn",
    )
    assert "A copy of a.csv" in result.save("out", "html")[0].read_text()


def test_daily_batches_of_decisions_that_agree_by_chance_are_all_read():
    random = np.random.default_rng(0)
    for day in range(30):
        y = random.random(50) < (0.02, 0.4)[day % 2]
        saved(pd.DataFrame({"y": y, "d": y}), f"days/{day}.csv")
    assert run("days", model={"score": None, "predicted": "d"}).rows.read == 1500


def test_batches_of_one_name_and_size_are_no_copies():
    saved(TABLE[:300], "t/january/scores.csv"), saved(TABLE[300:], "t/march/scores.tsv", sep="\t")
    assert differences(run("t"), run(TABLE)) == []


def test_the_same_rows_in_two_partitions_or_splits_are_no_copy_of_a_file():
    saved(TABLE, "t/model=a/0.csv"), saved(TABLE, "t/model=b/0.csv")
    assert run("t").rows.read == run({"train": "t/model=a", "test": "t/model=b"}).rows.read == 1200


def test_a_note_of_a_range_index_is_not_trusted_once_rows_are_gone():
    TABLE[["y"]].set_axis(pd.RangeIndex(600, name="id")).to_parquet("all.parquet")
    pq.write_table(pq.read_table("all.parquet", filters=[("y", "=", 1)]), "labels.parquet")
    assert "no column 'id'" in refusal(TABLE, BY_ID | {"labels": {"source": "labels.parquet"}})


def test_a_parquet_page_that_fails_its_checksum_is_refused():
    TABLE.to_parquet("data.parquet", write_page_checksum=True, compression=None)
    content = Path("data.parquet").read_bytes()
    Path("data.parquet").write_bytes(content.replace(TABLE.p[7].tobytes(), TABLE.p[8].tobytes()))
    assert "damaged" in refusal("data.parquet")


@contextmanager
def serving(answer):
    """`answer` gets each GET request. A HEAD request is told the size of the whole file."""

    class Handler(BaseHTTPRequestHandler):
        def reply(self, status, headers=()):
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()

        def do_HEAD(self):
            self.reply(200, [("Content-Length", len(CSV))])

        do_GET = answer

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/data.csv"
        finally:
            server.shutdown()


def test_a_redirect_keeps_its_signature_and_a_busy_server_is_asked_again(monkeypatch):
    monkeypatch.setattr("audit.io.remote._RETRY_SECONDS", (0, 0))
    signed, statuses = "/store/data.csv?signature=a%2Fb%3D%7E", [503, 503, 200, 503, 503, 503]

    def answer(request):
        if request.path == "/data.csv":
            return request.reply(302, [("Location", signed)])
        request.reply(statuses.pop(0) if request.path == signed else 403)
        return request.wfile.write(CSV)

    with serving(answer) as url:
        assert run(url).rows.read == 600
        assert "HTTP status 503" in refusal(url)


def test_a_download_that_ends_early_is_refused():
    def answer(request):
        request.reply(200)
        request.wfile.write(CSV[: CSV.index(b"\n", 5000) + 1])

    with serving(answer) as url:
        assert "arrived" in refusal(url)


def test_a_download_may_outlast_the_time_allowed_for_silence(monkeypatch):
    monkeypatch.setattr("audit.io.remote._SILENT_SECONDS", 2)
    monkeypatch.setattr("fsspec.implementations.http.HTTPFileSystem.cachable", False)
    monkeypatch.setattr("aiohttp.client.DEFAULT_TIMEOUT", ClientTimeout(total=1))

    def answer(request):
        request.reply(200)
        for line in CSV.splitlines(keepends=True):
            request.wfile.write(line)
            time.sleep(0.004)

    with serving(answer) as url:
        assert run(url).rows.read == 600
