import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import bayes_rg as brg

CLEAN = "id,item,resp,rt\n007,b,1,2.5\n007,a,0,30\n1e3,b,,\n1e3,a,1,4\n07,a,0,8\n"


@pytest.fixture
def read_text(tmp_path):
    def read(text, **options):
        (tmp_path / "data.csv").write_text(text, encoding="utf-8", newline="")
        return brg.read(tmp_path / "data.csv", **options)

    return read


def test_ids_keep_their_spelling_and_order(read_text):
    data = read_text(CLEAN)
    assert list(data.person_ids) == ["007", "1e3", "07"]
    assert list(data.item_ids) == ["b", "a"]
    assert_array_equal(data.resp, [1, 0, np.nan, 1, 0])
    assert_array_equal(data.rt, [2.5, 30, np.nan, 4, 8])


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n,,,\n\n"),
        CLEAN.replace("id,item,resp,rt", "ID, Item ,RESP,Rt"),
        CLEAN.replace(",1,", ",TRUE,").replace(",0,", ",false,").replace(",,", ",NA,NA"),
        "\ufeff" + CLEAN,
        "Spring test, form A\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
    ],
)
def test_files_as_users_save_them(read_text, text):
    pd.testing.assert_frame_equal(read_text(text).to_frame(), read_text(CLEAN).to_frame())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "007,a,1,3\n", "row 7 of data.csv.*duplicate row 3"),
        (CLEAN + "8,a,2,3\n", "row 7 of data.csv: 'resp' is 2.*full_credit='max'"),
        (CLEAN + "8,a,0.5,3\n", "row 7 .*must be 0, 1 or empty"),
        ("Title\n\n" + CLEAN + "8,a,1,fast\n", "row 9 .*'fast', which is not a number"),
        (CLEAN + ",a,1,3\n", "row 7 .*'id' is empty"),
        (CLEAN + '8,a,1,"1,200"\n', "row 7 .*comma"),
        (CLEAN + "8,a,1,3,9\n", "line 7"),
        (CLEAN.replace("resp", "respp"), "no column 'resp'.*Did you mean 'respp'"),
        ("id,item,resp\n", "no rows"),
        ("", "empty"),
        (CLEAN + "8,A,1,3\n", "row 7 .*only in letter case"),
    ],
)
def test_bad_files_name_the_cause(read_text, text, message):
    with pytest.raises(brg.InputError, match=message):
        read_text(text)


def test_unusable_times_are_counted_reported_and_never_flagged(read_text):
    with pytest.warns(brg.DataWarning, match="2 rows, first in row 7"):
        data = read_text(CLEAN + "x,a,1,0\ny,a,1,-2\nz,a,1,\n")
    assert [data.counts[f"{kind} time"] for kind in ("zero", "negative", "missing")] == [1, 1, 1]
    flags = brg.flag(data, seconds=3)
    assert_array_equal(np.flatnonzero(flags.rapid), [0])
    assert not flags.classified[-3:].any()
    assert "1 missing, 1 zero, 1 negative" in repr(flags)


def test_status_tells_omitted_from_timed_out(read_text):
    data = read_text("id,item,resp,rt\n1,a,1,3\n2,a,,4\n3,a,,30\n4,a,,\n", time_limit=30)
    assert list(data.status) == ["answered", "omitted", "timed out", "timed out"]


def test_chance_by_item_is_matched_by_name(read_text, tmp_path):
    (tmp_path / "chance.csv").write_text("item,chance\na,0.2\nb,0.5\n")
    for chance in ({"a": 0.2, "b": 0.5}, tmp_path / "chance.csv"):
        assert_array_equal(read_text(CLEAN, chance=chance).chance, [0.5, 0.2])
    with pytest.raises(brg.InputError, match="for item 'b'"):
        read_text(CLEAN, chance={"a": 0.2})
    with pytest.raises(brg.InputError, match="below 1, not 25"):
        read_text(CLEAN, chance=25)


def test_optional_columns(read_text):
    text = "id,item,resp,n,kin,sex,p\n1,a,1,2,f,m,.2\n1,b,0,1,f,m,.5\n2,a,1,1,f,w,.2\n"
    data = read_text(text, position="n", family="kin", testlet="kin", group="sex", chance="p")
    assert (list(data.position), list(data.group)) == ([2, 1, 1], ["m", "w"])
    assert (list(data.family), list(data.chance)) == (["f", "f"], [0.2, 0.5])
    with pytest.raises(brg.InputError, match="one value per person"):
        read_text(text, group="n")


def test_one_label_typed_two_ways_is_one_label(read_text):
    text = "id,item,resp,Sex at-birth\nJos\u00e9,a,1,F\nJose\u0301,b,0,f\nAl,a,1,f\n"
    data = read_text(text, group="sex_at_birth")
    assert (data.n_persons, list(data.group)) == (2, ["F", "F"])


def test_a_step_that_needs_chance_asks_for_it(frame):
    with pytest.raises(brg.InputError, match="needs the chance rate"):
        brg.fit(brg.EffortModerated(), brg.read(frame), "map")


def test_data_do_not_change_with_their_source(frame):
    data = brg.read(frame)
    before = data.rt.copy()
    frame.loc[:, "rt"] = 1.0
    assert_array_equal(data.rt, before)
    with pytest.raises(ValueError, match="read-only"):
        data.rt[0] = 1.0


labels = st.text('abé0179,;" -', min_size=1, max_size=5).filter(lambda s: s == s.strip())
cells = st.tuples(st.sampled_from([0.0, 1.0, np.nan]), st.floats(0.001, 1e4))


@given(st.dictionaries(st.tuples(labels, labels), cells, min_size=1), st.sampled_from(",;\t|"))
def test_any_table_survives_a_file(tmp_path_factory, rows, separator):
    table = pd.DataFrame([(*k, *v) for k, v in rows.items()], columns=["id", "item", "resp", "rt"])
    path = tmp_path_factory.getbasetemp() / "any.csv"
    table.to_csv(path, sep=separator, index=False)
    pd.testing.assert_frame_equal(brg.read(path, time_unit="s").to_frame()[table.columns], table)
