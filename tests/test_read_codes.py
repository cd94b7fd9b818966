import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bayes_rg as brg

KEY = pd.DataFrame({"item": ["mc", "open"], "key": ["B", "10 | 11"], "n_options": [4, 0]})


def answers(mc, constructed, **options):
    table = pd.DataFrame({"id": range(len(mc)), "mc": mc, "open": constructed})
    return brg.read(table, resp="*", **{"key": KEY} | options)


def test_a_key_accepts_several_codes_in_any_spelling():
    for key in (KEY, {"mc": "b", "open": [10, 11]}):
        data = answers(["b ", "A", "B"], [10.0, 79.0, 11.0], key=key)
        assert_array_equal(data.resp, [1, 1, 0, 0, 1, 1])
    assert_array_equal(answers(["B"], [10]).chance, [0.25, 0])


def test_codes_and_the_policy_for_blanks():
    codes = {"omitted": [9, 99], "not_reached": 6, "not_given": "x"}
    data = answers(["9", "6", "x"], [99, 10, 70], **codes)
    assert list(data.status) == ["omitted", "omitted", "not reached", "answered", "answered"]
    assert_array_equal(data.resp, [np.nan, np.nan, np.nan, 1, 0])
    strict = answers(["9", "6", "x"], [99, 10, 70], as_wrong="omitted", **codes)
    assert_array_equal(strict.resp, [0, 0, np.nan, 1, 0])
    assert "(2 omitted) count as wrong" in repr(strict)
    assert "(1 not reached) count as missing" in repr(strict)


def test_a_quick_skip_that_is_scored_wrong_is_no_guess(frame):
    frame.loc[0, ["resp", "rt"]] = [np.nan, 0.5]
    assert not brg.flag(brg.read(frame, as_wrong="omitted")).classified[0]


@pytest.mark.parametrize(
    ("mc", "constructed", "options", "message"),
    [
        (["B", "6"], [10, 70], {}, r"row 1 \(item 'mc'\).*'6', which looks like a missing code"),
        (["B", "A"], [10, 99], {}, "'99', which looks like a missing code"),
        ([2, 1], [1, 2], {}, "No answer is in the key"),
        ([0, 1], [1, 0], {"key": {"mc": 1, "open": 3}}, "scored already"),
        (["B", "A"], [10, 70], {"omitted": 11}, "accepts '11', a declared code"),
        (["B", "A"], [10, 70], {"omitted": 9, "not_reached": "9"}, "two meanings"),
        (["B", "A"], [1, 0], {"key": None}, "not a number.*key="),
        ([1, 9], [2, 0], {"key": None, "full_credit": "max"}, "missing code"),
    ],
)
def test_codes_that_would_be_misread_are_errors(mc, constructed, options, message):
    with pytest.raises(brg.InputError, match=message):
        answers(mc, constructed, **options)


def test_partial_credit_is_recoded_on_request():
    for rule, expected in (("max", [1, 1, 0, 0, 1, 0]), (1, [1, 1, 0, 1, 1, 0])):
        assert_array_equal(answers([1, 0, 1], [2, 1, 0], key=None, full_credit=rule).resp, expected)


@pytest.mark.parametrize(
    ("unit", "convert", "message"),
    [
        ("ms", lambda t: t * 1000, "milliseconds"),
        ("log-s", np.log, "logarithms.*log-s"),
        ("log-ms", lambda t: np.log(t * 1000), "logarithms.*log-ms"),
    ],
)
def test_other_units_never_pass_as_seconds(frame, unit, convert, message):
    with pytest.raises(brg.InputError, match=message):
        brg.read(frame.assign(rt=convert(frame.rt)))
    assert_allclose(brg.read(frame.assign(rt=convert(frame.rt)), time_unit=unit).rt, frame.rt)


@pytest.mark.parametrize(("code", "n"), [(9999999999, 1), (9999, 1), (999, 1), (99, 40)])
def test_missing_codes_never_pass_as_times(frame, code, n):
    frame.loc[5 : 4 + n, "rt"] = code
    with pytest.raises(brg.InputError, match=rf"row 5: 'rt' is {code}, which looks like a missing"):
        brg.read(frame)
    assert brg.read(frame, rt_missing=[code, "skipped"]).counts["missing time"] == n


def test_ordinary_times_pass_and_a_fast_test_heads_the_findings(frame):
    assert (brg.read(frame.assign(rt=(2 * frame.rt).round() + 1)).rt == 99).sum() > 10
    fast = brg.read(frame.assign(rt=frame.rt / 12), chance=0.25)
    assert "too fast" in brg.analyze(fast, quick=True).findings[0]
    data = brg.read(frame, chance=0.25)
    assert (
        "above chance"
        in brg.analyze(data, flags=brg.flag(data, seconds=25), quick=True).findings[0]
    )


@pytest.mark.parametrize("program", ["mirt", "catr"])
def test_item_tables_go_to_r_and_back(sim, tmp_path, program):
    items = sim.items.assign(D=1.7)
    exported = brg.export_items(items, program)
    assert_allclose(exported.iloc[:, 0], 1.7 * items.a)
    assert_allclose(exported.iloc[:, 1], -1.7 * items.a * items.b if program == "mirt" else items.b)
    exported.rename_axis("").to_csv(tmp_path / "r.csv")
    assert_allclose(brg.score(sim.data, tmp_path / "r.csv").theta, brg.score(sim.data, items).theta)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"a": 1, "d": 0.5}, "no 'b'"),
        ({"a": 1, "b": 0, "c": 0.2, "d": 0.9}, "upper asymptote"),
        ({"a1": 1, "d": 0, "g": 0.2, "u": 0.9}, "upper asymptote"),
        ({"a1": 1, "a2": 1, "d": 0}, "Only one slope"),
        ({"a1": 1, "d": 0, "g": -1.4}, "c must be at least 0"),
    ],
)
def test_ambiguous_item_tables_are_refused(columns, message):
    with pytest.raises(brg.InputError, match=message):
        brg.cat.Pool(pd.DataFrame({"item": ["x"], **columns}))


@pytest.mark.parametrize("wide", [False, True])
def test_none_is_an_option_among_words_and_missing_among_letters(wide):
    def scores(cells, key, **options):
        table = pd.DataFrame({"id": [1, 2], "x": cells[:2], "y": cells[2:]})
        source = table if wide else table.melt("id", var_name="item", value_name="resp")
        data = brg.read(source, resp="*" if wide else "resp", key=key, **options)
        return data.to_frame().dropna(subset="resp").sort_values(["item", "id"]).resp.tolist()

    words = ["all", "None", "none", "some"]
    assert scores(words, {"x": "all", "y": "none"}) == [1, 0, 1, 0]
    with pytest.raises(brg.InputError, match=r"row .*'[Nn]one'.*wrong="):
        scores(words, {"x": "all", "y": "some"})
    assert scores(words, {"x": "all", "y": "some"}, wrong="none") == [1, 0, 0, 1]
    assert scores(words, {"x": "all", "y": "some"}, omitted="none") == [1, 1]
    assert scores(words, {"x": "all of them", "y": "none"}) == [0, 0, 1, 0]
    assert scores(["a", "None", "NA", "b"], {"x": "a", "y": "ac"}) == [1, 0]
