"""The same table gives the same findings from every source, and no secret leaves with it."""

import hashlib
import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import threading
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import boto3
import polars as pl
import pyarrow as pa
import pytest
import sqlalchemy
from deltalake import write_deltalake
from moto.s3.exceptions import S3ClientError
from moto.server import ThreadedMotoServer

import audit
from audit.io.database import one_statement
from audit.io.locations import find_files
from audit.spec.values import Query
from tests.helpers import dated, program, refusal, run, statuses, values

TABLE = (
    dated(600)
    .round({"a": 4, "b": 4, "p": 6})
    .assign(place=["north", "NA", "south"] * 200, flag=[True, False] * 300, id=range(600))
)
DATASET = {"time": "t", "split": "split", "segments": ["place", "flag"], "id": "id"}
SECRET = "s3cr3t-token"


def same(source, **changes):
    result, clean = run(source, DATASET | changes), run(TABLE, DATASET)
    assert (statuses(result), values(result)) == (statuses(clean), pytest.approx(values(clean)))
    assert (result.segments, result.provenance.fingerprint) == (clean.segments, clean.provenance.fingerprint)
    assert {each.name: each.strength for each in result.features} == {
        each.name: each.strength for each in clean.features
    }
    written = b"".join(path.read_bytes() for path in result.save("out", "html,json,md,junit"))
    assert SECRET.encode() not in written and str(Path.cwd()).encode() not in written and b"127.0.0.1" not in written
    return result


WRITERS = {
    "data.csv": partial(TABLE.to_csv, index=False),
    "data.tsv": partial(TABLE.to_csv, index=False, sep="\t"),
    "data.csv.gz": partial(TABLE.to_csv, index=False),
    "data.csv.zip": partial(TABLE.to_csv, index=False),
    "data.parquet": TABLE.sample(frac=1, random_state=0).to_parquet,
    "data.arrow": TABLE.to_feather,
    "data.jsonl": partial(TABLE.to_json, orient="records", lines=True, date_format="iso"),
    "data.json": partial(TABLE.to_json, orient="records", indent=1, date_format="iso"),
    "data.xlsx": partial(TABLE.to_excel, index=False),
}


@pytest.mark.parametrize("name", WRITERS)
def test_files(name):
    WRITERS[name](name)
    (read,) = same(Path(name).absolute()).provenance.inputs
    assert (read.name, read.sha256) == (name, hashlib.sha256(Path(name).read_bytes()).hexdigest())


def test_folders_globs_and_one_file_for_each_split():
    TABLE.to_parquet("lake", partition_cols=["split"], index=False)
    Path("lake/_SUCCESS").touch()
    same("lake")
    same("lake/*/*.parquet")
    for split, rows in TABLE.groupby("split"):
        rows.drop(columns="split").to_csv(f"{split}.csv", index=False)
    TABLE[TABLE.split == "train"].drop(columns="split").rename(columns=str.upper).rename(
        columns={"A": "a", "B": "b"}
    ).to_parquet("train.parquet")
    same({"train": "train.csv", "test": "test.csv"}, split=None)
    same({"train": "train.parquet", "test": "test.csv"}, split=None)
    assert "Did you mean 'test.csv'?" in refusal("tests.csv")
    assert "No data file matches" in refusal("*.tsv")


@pytest.mark.parametrize(
    "convert",
    [pl.from_pandas, pa.Table.from_pandas, lambda table: table.set_index("id"), lambda table: table.convert_dtypes()],
)
def test_tables_in_memory(convert):
    same(convert(TABLE))


def test_sqlite(monkeypatch):
    with closing(sqlite3.connect("data.db")) as connection:
        TABLE.assign(flag=TABLE.flag.astype(str)).to_sql("calls", connection, index=False)
    query = {"sql": f"SELECT * FROM calls WHERE place NOT LIKE '%{SECRET}:x%';", "url_env": "WAREHOUSE"}
    assert "WAREHOUSE is not set" in refusal(query)
    monkeypatch.setenv("WAREHOUSE", "sqlite:///data.db")
    same(query)
    same(query | {"sql": "SELECT * FROM calls WHERE place <> ';'; /* don't edit */"})
    assert "no rows" in refusal(query | {"sql": "SELECT * FROM calls WHERE 0"})
    assert "ORDER BY" in refusal(query, model={"source": TABLE[["p"]]})
    assert "must be one SELECT" in refusal(query | {"sql": "/* select */ VACUUM INTO 'copy.db'"})
    shutil.copy("data.db", "data#2.db")
    for url in ("sqlite:///data#2.db", "sqlite:///file:data.db?uri=true"):
        monkeypatch.setenv("WAREHOUSE", url)
        assert "readonly" in refusal(query | {"sql": "WITH one AS (SELECT 1) DELETE FROM calls"})
    assert sorted(path.name for path in Path().iterdir()) == ["data#2.db", "data.db", "out"]


@pytest.mark.parametrize(
    ("sql", "backend"),
    [
        ("SELECT 1; DELETE FROM calls", "postgresql"),
        (r"SELECT E'\''; COMMIT; DELETE FROM calls; --'", "postgresql"),
        ("SELECT $$'$$; COMMIT; DELETE FROM calls; SELECT '", "postgresql"),
        ("SELECT 1 /* /* */ ' */; COMMIT; DELETE FROM calls; --'", "postgresql"),
        ("SELECT 1 --1; DELETE FROM calls", "mysql"),
        ("SELECT 1 /*!; DELETE FROM calls */", "mysql"),
        ("SELECT 1 DELETE FROM calls COMMIT", "mssql"),
    ],
)
def test_a_second_statement_is_refused_however_it_hides(sql, backend):
    with pytest.raises(audit.InputError, match="must be one SELECT"):
        one_statement(Query(sql, "WAREHOUSE"), backend)


def free_port():
    with closing(socket.create_server(("127.0.0.1", 0))) as listener:
        return listener.getsockname()[1]


@pytest.fixture
def postgres():
    programs = Path(program("initdb", *sorted(Path("/usr/lib/postgresql").glob("*/bin")))).resolve().parent
    folder, port = Path(tempfile.mkdtemp()), free_port()
    (folder / "password").write_text(SECRET)
    user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
    if user:
        shutil.chown(folder, user)
    call = partial(subprocess.run, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)
    call([programs / "initdb", "-D", "db", "-U", "auditor", "-A", "scram-sha-256", "--pwfile", "password", "--no-sync"])
    call([programs / "pg_ctl", "-D", "db", "-l", "log", "-o", f"-p {port} -h 127.0.0.1 -k {folder}", "start"])
    yield f"postgresql://auditor:{SECRET}@127.0.0.1:{port}/postgres"
    call([programs / "pg_ctl", "-D", "db", "-m", "immediate", "stop"])
    shutil.rmtree(folder)


def test_postgresql(postgres, monkeypatch):
    engine = sqlalchemy.create_engine(postgres.replace("://", "+psycopg://"), poolclass=sqlalchemy.NullPool)
    TABLE.to_sql("calls", engine, index=False, dtype={"a": sqlalchemy.Numeric(), "p": sqlalchemy.Numeric()})
    query = {"sql": "SELECT * FROM calls WHERE place LIKE '%'", "url_env": "WAREHOUSE"}
    monkeypatch.setenv("WAREHOUSE", postgres)
    same(query)
    assert "failed" in refusal(query | {"sql": "WITH gone AS (DELETE FROM calls RETURNING *) SELECT * FROM gone"})
    same(query)
    for driver in ("psycopg", "psycopg2"):
        monkeypatch.setenv("WAREHOUSE", postgres.replace("://", f"+{driver}://"))
        assert "must be one SELECT" in refusal(query | {"sql": "select 1; commit; delete from calls; commit"})
        same(query | {"sql": "SELECT * FROM calls WHERE place <> 'a;b' -- all; of them\n; -- done"})
        for kind in ("date", "timestamp", "timestamptz"):
            known = f"(CASE WHEN id % 100 = 0 THEN 'infinity' ELSE '-infinity' END)::{kind} AS known"
            dataset = DATASET | {"read": {"timezone": "Asia/Tokyo"}}
            result = run(query | {"sql": f"SELECT *, {known} FROM calls"}, dataset, timing={"known_at": {"a": "known"}})
            assert result.features[0].timestamps.rows == 3
    monkeypatch.setenv("WAREHOUSE", postgres.replace(SECRET, f"{SECRET}-wrong"))
    assert "password authentication failed" in refusal(query) and SECRET not in refusal(query)
    assert "url_env" in refusal(postgres) and SECRET not in refusal(postgres)


def test_s3(monkeypatch):
    server = ThreadedMotoServer("127.0.0.1", free_port(), verbose=False)
    server.start()
    endpoint = "http://{}:{}".format(*server.get_host_and_port())
    settings = {
        "ENDPOINT_URL": endpoint,
        "ACCESS_KEY_ID": "id",
        "SECRET_ACCESS_KEY": SECRET,
        "DEFAULT_REGION": "us-east-1",
        "EC2_METADATA_DISABLED": "true",
    }
    for name, value in settings.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    try:
        store = boto3.client("s3")
        store.create_bucket(Bucket="models")
        store.put_object(Bucket="models", Key="data[1].csv", Body=TABLE.to_csv(index=False))
        for split, rows in TABLE.groupby("split"):
            store.put_object(
                Bucket="models", Key=f"lake/split={split}/0.parquet", Body=rows.drop(columns="split").to_parquet()
            )
        for marker in ("lake", "lake/", "lake/split=test/", "lake/split=test_$folder$"):
            store.put_object(Bucket="models", Key=marker, Body=b"")
        write_deltalake("delta", TABLE[::-1], partition_by="place")
        for path in filter(Path.is_file, Path("delta").rglob("*")):
            store.put_object(Bucket="models", Key=path.as_posix(), Body=path.read_bytes())
        for source in ("data[1].csv", "lake", "lake/", "lake/*", "lake/*/*.parquet", "delta"):
            same(f"s3://models/{source}")
        assert "absent.csv" in refusal("s3://models/absent.csv")
        assert "Name its own folder" in refusal("s3://models/delta/*/*.parquet")

        def deny(*arguments, **options):
            raise S3ClientError("AccessDenied", "This user may not list the bucket.")

        monkeypatch.setattr("moto.s3.models.S3Backend.list_objects_v2", deny)
        same("s3://models/data[1].csv")
        assert "your access" in refusal("s3://models/lake")
    finally:
        server.stop()


def test_a_signed_url():
    class Signed(SimpleHTTPRequestHandler):
        def send_head(self):
            return super().send_head() if self.path.endswith(f"?signature={SECRET}%2F%3D") else self.send_error(403)

    TABLE.to_parquet("data.parquet")
    with ThreadingHTTPServer(("127.0.0.1", 0), Signed) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/data.parquet?signature={SECRET}"
        try:
            same(f"{url}%2F%3D")
            (file,) = find_files(f"{url}%2F%3D", Path())
            version = file.version()
            TABLE[:10].to_parquet("data.parquet")
            assert file.version() != version  # on which a cluster relies, since it reads a file many times
            assert "403" in refusal(url) and SECRET not in refusal(url)
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("source", "extra"),
    [("data.xlsx", "excel"), ("s3://bucket/data.csv", "remote"), ({"sql": "SELECT 1", "url_env": "X"}, "sql")],
)
def test_a_missing_extra_gives_its_install_command(source, extra, monkeypatch):
    Path("data.xlsx").touch()
    monkeypatch.setattr("audit.errors.find_spec", lambda module: None)
    assert f"pip install 'prediction-audit[{extra}]'" in refusal(source)


def test_a_file_that_changes_while_it_is_read_is_refused(monkeypatch):
    TABLE.to_csv("data.csv")
    read = Path.read_bytes

    def read_then_append(path):
        content = read(path)
        path.write_bytes(content * 2)
        return content

    monkeypatch.setattr(Path, "read_bytes", read_then_append)
    assert "changed while it was being read" in refusal("data.csv")
