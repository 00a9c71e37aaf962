"""Recognise folders in which a log says which files are the table. Read plainly, they would give deleted rows too."""

import glob
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import pyarrow as pa

from audit.errors import InputError, require_extra
from audit.io.remote import FileSystem
from audit.io.size import BYTES_PER_CELL, BYTES_PER_ROW, refuse_beyond_memory
from audit.spec.values import public_name

_LOGS = {"Delta": "_delta_log/*.json", "Iceberg": "metadata/*.metadata.json", "Hudi": ".hoodie/*"}
_SEARCHED_FOLDERS = 30


@dataclass(frozen=True)
class DeltaFolder:
    """A Delta table, by its path or URL."""

    address: str

    def read(self) -> pa.Table:
        """Read the table's current version."""
        require_extra("deltalake", "delta", "Reading a Delta table")
        from deltalake import DeltaTable

        # The user's own settings say whether the store is reached over plain HTTP.
        table = DeltaTable(self.address, storage_options={"allow_http": "true"})
        row_bytes = len(table.schema().fields) * BYTES_PER_CELL + BYTES_PER_ROW
        refuse_beyond_memory(table.count() * row_bytes, public_name(self.address))
        return pa.table(table.scan(session_config={"datafusion.execution.target_partitions": 1}))  # in a fixed order


def find_lake(source: str, root: str, paths: Iterable[str], store: FileSystem | None) -> DeltaFolder | None:
    """Find the Delta table that a source names. Refuse a source that reaches into one, or names another kind."""
    folders = {
        folder for path in paths for folder in PurePosixPath(path).parents if folder.name and "=" not in folder.name
    }
    shallowest = sorted(folders | {PurePosixPath(root)}, key=lambda folder: (len(folder.parts), folder))
    for folder in shallowest[:_SEARCHED_FOLDERS]:
        for kind, log in _LOGS.items():
            with suppress(OSError):  # the folders above may be closed to this user
                if not any(store.glob(f"{folder}/{log}") if store else Path(folder).glob(log)):
                    continue
                if kind != "Delta":
                    raise InputError(
                        f"'{folder.name}' is an {kind} table, whose files include replaced rows. Export it to Parquet, "
                        "or read it with a query."
                    )
                if str(folder) != root or glob.has_magic(source):
                    raise InputError(f"'{folder.name}' is a Delta table. Name its own folder as the source.")
                return DeltaFolder(source if "://" in source else root)
    return None
