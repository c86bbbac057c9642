import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadcast.cosim.recorder import Column
from roadcast.experiments.tables import ParquetTable

COLUMNS = {"number": Column(float, ""), "count": Column(int, ""), "word": Column(str, "")}
FORMS = [list, tuple, np.array, lambda values: np.array(values, object)]


@given(st.lists(st.tuples(st.lists(st.integers(-9, 120), max_size=3), st.sampled_from([*FORMS, None]), st.booleans())))
def test_rows_come_back_in_order_in_whatever_form_they_were_added(calls):
    with tempfile.TemporaryDirectory() as folder:
        table, expected = ParquetTable(path := Path(folder, "t.parquet"), "", COLUMNS), []
        for numbers, form, flush in calls:
            if form:
                table.add(number=np.float32(0.5), count=form(numbers), word=form([*map(str, numbers)]))
                expected += [{"number": 0.5, "count": number, "word": str(number)} for number in numbers]
            else:
                table.add(number=len(numbers), count=np.int8(7), word=None)
                expected.append({"number": len(numbers), "count": 7, "word": None})
            if flush:
                table.flush()
        table.close()
        assert pq.read_table(path).to_pylist() == expected


def test_the_caller_may_change_what_it_has_added(tmp_path):
    table, numbers, words = ParquetTable(tmp_path / "t.parquet", "", COLUMNS), np.ones(2), ["a", "b"]
    table.add(number=numbers, count=range(2), word=words)
    numbers[0], words[0] = 5, "c"
    table.close()
    assert pq.read_table(tmp_path / "t.parquet").to_pydict() == {"number": [1, 1], "count": [0, 1], "word": ["a", "b"]}


def test_a_wrong_value_names_its_table_and_costs_no_other_row(tmp_path):
    table = ParquetTable(tmp_path / "mine.parquet", "", COLUMNS)
    with pytest.raises(ValueError, match="'mine' differ in length"):
        table.add(number=[1.0], count=[1, 2], word="")
    for number in (1.0, "two", 3.0):
        table.add(number=number, count=0, word="")
    with pytest.raises(ValueError, match="table 'mine'"):
        table.close()
    assert pq.read_table(tmp_path / "mine.parquet")["number"].to_pylist() == [1, 3]


def test_a_growing_table_holds_few_of_its_rows_in_memory(tmp_path):
    table, rows, held = ParquetTable(tmp_path / "t.parquet", "", COLUMNS), 2000, []
    tracemalloc.start()
    for _ in range(330):
        table.add(number=np.ones(rows), count=np.arange(rows), word="a")
        held.append(tracemalloc.get_traced_memory()[0] + pa.total_allocated_bytes())
    tracemalloc.stop()
    assert max(held[-100:]) - max(held[:100]) < 200_000
