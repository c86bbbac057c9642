import csv

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadcast.base.errors import InputError
from roadcast.base.user_csv import CsvColumn, read_csv, write_csv

COLUMNS = {"name": CsvColumn(str, ("id",)), "x": CsvColumn(float, ("x_m",)), "lanes": CsvColumn(int, required=False)}


def read(tmp_path, text, columns=COLUMNS, **options):
    path = tmp_path / "table.csv"
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return read_csv(path, columns, **options)


@pytest.mark.parametrize(
    "text",
    [
        "name,x\na,1234.5\nb,-2\n",
        "\ufeffName;X (m)\r\na;1234,5\r\nb;-2\r\n",
        "id\tx\ra\t1.234,5\rb\t\u22122\r",
        'Units, north side\nexported today\n\nX , NAME,note\n"1,234.5", a ,\n,,\n\n-2,b,"two\nlines"\n',
        "sep=;\nname;x;;\na;1 234,5;;\n# a remark\nname;x;;\nb;-2,0;;",
        "name,x\na,1234.5\nb,-2\nTotal,1232.5\n",
        "name   x\na   1.2345e3\nb   -2\n",
        'name,x\na,"1234,5"\nb,-2\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    assert read(tmp_path, text).to_dict("list") == {"name": ["a", "b"], "x": [1234.5, -2.0]}


@pytest.mark.parametrize(("other", "expected"), [("2,5", 1234.0), ("2.5", 1.234)])
def test_other_numbers_settle_what_a_point_before_three_digits_means(tmp_path, other, expected):
    assert read(tmp_path, f"name;x\na;1.234\nb;{other}\n")["x"].iloc[0] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name;x\na;1,234\n", r"line 2.*could be 1234 or 1\.2340"),
        ("name,x\n\na,1\nb,far\n", "line 4, column 'x': 'far' is not a number"),
        ("name,x\na,inf\n", "not a number"),
        ("name,x\na,\n", "line 2.*missing"),
        ("name,x\na,1,5\n", "line 2: more values"),
        ("name,x (km)\na,1\n", "no column for x"),
        ("name,x,X\na,1,2\n", "two columns"),
        ("name,x,lanes\na,1,2.5\n", "whole number"),
        ('x,name\n1,"a\n2,b\n', "never closed"),
        ("\n\n", "empty"),
        ("name,x\nStraße,1\n".encode("latin-1"), "UTF-8"),
    ],
)
def test_what_cannot_be_read_for_certain_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_rows_are_indexed_by_their_line(tmp_path):
    assert read(tmp_path, "title\nname,x\n\na,1\nb,2\n").index.tolist() == [4, 5]


def test_a_file_past_the_limit_is_refused(tmp_path):
    with pytest.raises(InputError, match="limit of 1 MB"):
        read(tmp_path, "name,x\n" + "a,1\n" * 300_000, max_megabytes=1)


def test_a_formula_stays_text_and_a_negative_number_a_number(tmp_path):
    path = tmp_path / "out.csv"
    write_csv(pd.DataFrame({"name": ["=1+1", "@SUM(A1)", "-E0"], "x": [-1.5, 2, 3], "=mixed": [-1, " +1", None]}), path)
    with path.open(newline="") as file:
        assert list(csv.reader(file)) == [
            ["name", "x", "'=mixed"],
            ["'=1+1", "-1.5", "-1"],
            ["'@SUM(A1)", "2.0", "' +1"],
            ["'-E0", "3.0", ""],
        ]


@given(st.lists(st.tuples(st.text('ab=+@,;"', min_size=1), st.floats(-1e12, 1e12)), min_size=1))
def test_what_is_written_reads_back(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("csv") / "out.csv"
    write_csv(pd.DataFrame(rows, columns=["name", "x"]), path)
    assert list(read_csv(path, COLUMNS).itertuples(index=False, name=None)) == rows
