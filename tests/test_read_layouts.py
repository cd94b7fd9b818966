import re

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import reference
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import bayes_rg as brg

WIDE = pd.DataFrame(
    {
        "id": ["007", "b", "c"],
        "y_1": [1, np.nan, np.nan],
        "y_10": [0, 1, np.nan],
        "t_10": [2.5, 30, np.nan],
        "t_1": [4, 8, np.nan],
        "school": ["01", "01", "02"],
    }
)
ROWS = [["007", "1", 1, 4], ["007", "10", 0, 2.5], ["b", "1", -1, 8], ["b", "10", 1, 30]]


def rows(data):
    return data.to_frame()[["id", "item", "resp", "rt"]].fillna(-1).to_numpy().tolist()


WRITERS = {
    "csv": lambda t, path: t.to_csv(path, index=False),
    "TSV": lambda t, path: t.to_csv(path, index=False, sep="\t", decimal=","),
    "xlsx": lambda t, path: t.to_excel(path, index=False, startrow=2, startcol=1),
    "parquet": lambda t, path: t.set_index("id").to_parquet(path),
    "sav": lambda t, path: pyreadstat.write_sav(t, str(path)),
    "dta": lambda t, path: t.to_stata(path, write_index=False),
    "xpt": lambda t, path: pyreadstat.write_xport(t, str(path)),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_gives_the_same_data_wide_or_long(tmp_path, suffix):
    path = tmp_path / f"data.{suffix}"
    WRITERS[suffix](WIDE, path)
    data = brg.read(path, resp="y_*", rt="T_{item}")
    assert rows(data) == ROWS
    assert data.person_columns.school.to_dict() == {"007": "01", "b": "01", "c": "02"}
    WRITERS[suffix](data.to_frame().iloc[:, :4], path)
    assert rows(brg.read(path)) == ROWS


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "sav", "dta", "sas7bdat"])
def test_a_damaged_file_is_a_clear_error(tmp_path, suffix):
    (tmp_path / f"data.{suffix}").write_text("id,item,resp\n1,a,1\n")
    with pytest.raises(brg.InputError, match=f"cannot be read as a .{suffix} file"):
        brg.read(tmp_path / f"data.{suffix}")


def test_a_workbook_is_searched_for_its_table(tmp_path):
    with pd.ExcelWriter(tmp_path / "data.xlsx") as book:
        pd.DataFrame({"Notes": ["none"]}).to_excel(book, sheet_name="About")
        WIDE.to_excel(book, sheet_name="Spring", index=False)
        WIDE[["id", "y_1", "y_10"]].to_excel(book, sheet_name="Autumn", index=False)
    assert rows(brg.read(tmp_path / "data.xlsx", resp="y_*", rt="t_*")) == ROWS
    with pytest.raises(brg.InputError, match="'Spring', 'Autumn'"):
        brg.read(tmp_path / "data.xlsx", resp="y_*")
    assert len(brg.read(tmp_path / "data.xlsx", resp="y_*", sheet="autumn")) == 3


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_not_guessed(tmp_path, encoding):
    (tmp_path / "data.csv").write_text("Title\nid,item,resp\nJosé,a,1\n", encoding=encoding)
    with pytest.raises(brg.InputError, match=r"not UTF-8.*--encoding"):
        brg.read(tmp_path / "data.csv")
    assert list(brg.read(tmp_path / "data.csv", encoding=encoding).person_ids) == ["José"]


def test_patterns_matrices_and_xarray_agree():
    scores, times = (
        WIDE.set_index("id").filter(like=k).rename(columns=lambda name: name[2:])
        for k in ("y_", "t_")
    )
    arrays = [xr.DataArray(t[["1", "10"]], dims=("id", "item")) for t in (scores, times)]
    suffixed = scores.join(times.add_suffix(".secs"))
    for data in (
        brg.read(WIDE, resp=re.compile(r"y_(\d+)"), rt="t_*"),
        brg.read(suffixed.assign(sex=1), resp="*", rt="*.secs", keep="sex"),
        brg.read(scores, times=times[::-1]),
        brg.read(arrays[0].T, times=arrays[1]),
    ):
        assert rows(data) == ROWS
    assert rows(brg.read(xr.Dataset({"resp": arrays[0], "rt": arrays[1]})))[:4] == ROWS
    bare = brg.read(arrays[0].to_numpy(), times=arrays[1].to_numpy())
    assert [row[2:] for row in rows(bare)] == [row[2:] for row in ROWS]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (WIDE.assign(y_10=[0, 3, 1]), r"row 1 \(item '10'\).* is 3"),
        (WIDE.assign(id="x"), "person 'x' occurs again"),
        (WIDE.assign(y_2=1), "no rt column.*item '2'"),
        (WIDE.assign(t_2=1), "no column of responses to pair with the times 't_2'"),
        (WIDE.rename(columns={"y_1": "y1", "y_10": "y10"}), r"match 'y_\*'"),
    ],
)
def test_faults_in_a_wide_table_are_named(table, message):
    with pytest.raises(brg.InputError, match=message):
        brg.read(table, resp="y_*", rt="t_*")


cell = st.tuples(st.sampled_from([0, 1, np.nan]), st.sampled_from([0.5, 12.25, 61, np.nan]))


@given(
    st.lists(st.tuples(cell, cell, cell), max_size=6),
    st.sampled_from(",;\t"),
    st.permutations(range(7)),
)
def test_any_wide_file_is_its_matrices(tmp_path_factory, people, separator, order):
    scores, times = np.array([((1, 3),) * 3, *people]).transpose(2, 0, 1)
    table = pd.DataFrame(
        np.c_[range(len(scores)), scores, times], columns=["ID", *"abc", "a_t", "b_t", "c_t"]
    )
    path = tmp_path_factory.getbasetemp() / "wide.csv"
    table.iloc[:, order].to_csv(
        path, sep=separator, index=False, decimal="," if separator == ";" else "."
    )
    data = brg.read(path, resp="*", rt="*_t")
    by_name = data.item_ids.argsort()
    assert_array_equal(reference.matrix(data)[:, by_name], scores)
    assert_array_equal(reference.matrix(data, data.rt)[:, by_name], times)


def test_the_raw_timss_booklet_scores_as_the_long_file(shared, timss):
    raw = brg.read(
        shared("timss2019/booklet1_raw_wide.csv"),
        id="IDSTUD",
        resp="*",
        rt="*_S",
        rt_missing=[9999999996, 9999999999],
        key=shared("timss2019/items.csv"),
        omitted=9,
        not_reached=6,
    )
    both = raw.to_frame().merge(timss.to_frame(), "left", ["id", "item"])
    assert len(both) > 3000
    assert_array_equal(both.resp_x, both.resp_y)
    assert_allclose(both.rt_x, both.rt_y)
    assert (raw.chance == 0.25).all()


def test_wide_pisa_fits_as_its_long_form(shared):
    path = shared("pisa2018/wide.csv")
    long = pd.wide_to_long(
        pd.read_csv(path, dtype=str), ["y", "RT", "log_RT"], "ID", "item", sep="_"
    )
    forms = [
        brg.read(long, resp="y", chance=0.25),
        brg.read(path, resp="y_*", rt="RT_*", chance=0.25),
        brg.read(path, resp="y_*", rt="log_RT_*", chance=0.25, time_unit="log-s"),
    ]
    fits = [brg.fit(brg.EffortModerated(), data, "map") for data in forms]
    for fit in fits[1:]:
        assert_frame_equal(fit.items.reset_index(drop=True), fits[0].items.reset_index(drop=True))
        assert_allclose(fit.persons.theta, fits[0].persons.theta)
    with pytest.raises(brg.InputError, match="logarithms"):
        brg.read(path, resp="y_*", rt="log_RT_*")
