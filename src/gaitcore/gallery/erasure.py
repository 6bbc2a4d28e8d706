"""Delete rows so that none of their bytes stays in the file, without rewriting all of it.

`secure_delete` zeroes a deleted row, but not the copies that SQLite leaves in a page's unused space when it
moves rows between pages. In a table that grows only at its end, rows move only when one near them is
deleted. So those are blanked while that happens, and no copy is ever made. Small tables, whose indexes move
rows at any time, are rebuilt.
"""

import sqlite3
from collections.abc import Collection, Iterator

# Rebalancing a B-tree page involves the two beside it, so three pages to each side, and one to spare.
REACH_PAGES = 4


def delete_rows(sql: sqlite3.Connection, table: str, column: str, rows: Collection[int]) -> None:
    """Delete these row ids from a table that grows only at its end, and whose secrets are a blob `column`."""
    page_bytes = sql.execute("PRAGMA page_size").fetchone()[0]
    doomed = set(rows)
    near = {other for row in doomed for other in _neighbours(sql, table, column, row, doomed, page_bytes)}
    saved = {}
    for row in near | doomed:
        with sql.blobopen(table, column, row) as blob:  # this writes in place, which UPDATE may not
            # Whatever lies past one page is in overflow pages, which never move.
            saved[row] = blob.read(page_bytes)
            blob.seek(0)
            blob.write(bytes(len(saved[row])))
    sql.executemany(f"DELETE FROM {table} WHERE rowid = ?", [(row,) for row in doomed])
    for row in near:
        with sql.blobopen(table, column, row) as blob:
            blob.write(saved[row])


def rebuild(sql: sqlite3.Connection, table: str) -> None:
    """Zero every page of a table and of its indexes, and put its rows back."""
    sql.execute(f"CREATE TEMP TABLE kept AS SELECT * FROM {table}")
    sql.execute(f"DELETE FROM {table}")
    sql.execute(f"INSERT INTO {table} SELECT * FROM kept")
    sql.execute("DROP TABLE kept")


def _neighbours(
    sql: sqlite3.Connection, table: str, column: str, row: int, doomed: set[int], page_bytes: int
) -> Iterator[int]:
    """The rows that deleting `row` could move, as far as the next doomed row on each side."""
    for side in "< ? ORDER BY rowid DESC", "> ? ORDER BY rowid":
        left = REACH_PAGES * page_bytes
        for other, size in sql.execute(
            f"SELECT rowid, length({column}) FROM {table} WHERE rowid {side}", [row]
        ):
            if other in doomed or left <= 0:
                break
            yield other
            left -= min(size, page_bytes // 9)  # the least that a long row keeps in its own page
