import numpy as np
import pandas as pd
import pytest

from fair_envs.formats import group_table

CLEAN = "round,loss:tree,loss:net,group:all,group:young\n1,0.5,0.25,1,0\n2,1,0,1,1\n"


@pytest.mark.parametrize(
    "text, options",
    [
        (CLEAN, {}),
        (CLEAN, {"family": "groupwise"}),
        (
            "# loss1,loss2,group1,group2\n0.5,0.25,1,0\n1,0,1,1\n",
            {"expert_names": ["tree", "net"], "group_names": ["all", "young"]},
        ),
        (CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n\r\n").encode("utf-8-sig"), {}),
        ("Trial 3\n\n" + CLEAN.replace(",", "\t").replace("0.25", "1/4"), {}),
        (CLEAN.replace(",", " , ").replace("round", ""), {}),
        ("Group_all,Loss tree,note,expert[net],group.young\nTRUE,0.5,fine,0.25,no\nyes,1,,0,1.0\n", {}),
        ("tree,net,all,young\n0.5,0.25,1,0\n1,0,1,1\n", {"group_columns": ["all", "young"]}),
        (
            "age,tree,net,all,young\n61,0.5,0.25,1,0\n19,1,0,1,1\n",
            {"group_columns": ["all", "young"], "loss_columns": ["tree", "net"]},
        ),
    ],
)
def test_every_habit_gives_the_clean_game(load, text, options):
    game = load(".csv", text, **options)
    assert game.losses.tolist() == [[0.5, 0.25], [1, 0]]
    assert game.groups.tolist() == [[1, 0], [1, 1]]
    assert (game.expert_names, game.group_names) == (("tree", "net"), ("all", "young"))


@pytest.mark.parametrize(
    "text, options, message",
    [
        (CLEAN.replace("0.25", ""), {}, "row 2, column 3 is empty"),
        (CLEAN.replace("0.25", "high"), {}, "row 2, column 3 is 'high'"),
        (CLEAN.replace("1,1\n", "1,\n"), {}, "row 3, column 5 is empty"),
        (CLEAN.replace("1,1\n", "2,1\n"), {}, "row 3, column 4 is '2'"),
        (CLEAN.replace("0.25", "0,25"), {}, "row 2, column 6 .* lies beyond"),
        (CLEAN.replace("loss:net", "los:net"), {}, "row 1, column 3 is 'los:net'"),
        (CLEAN.replace("loss:net", ""), {}, "row 1, column 3"),
        (CLEAN.replace("loss:", ""), {}, "names groups but no losses.*group_columns"),
        ("0,0,1,1,1\n" + CLEAN, {}, "row 1 holds numbers"),
        (CLEAN.partition("\n")[0], {}, "no rounds"),
        ("0.5,1\n0,1\n", {"family": "groupwise"}, "no loss column.*loss:EXPERT"),
        ("tree,all\n0.5,1\n", {"group_columns": "al"}, "unknown column 'al'. Did you mean 'all'"),
        (CLEAN, {"family": "fair_zero_sum"}, "is a GroupwiseGame"),
    ],
)
def test_errors_name_the_place_and_the_cause(load, text, options, message):
    with pytest.raises(ValueError, match=message):
        load(".csv", text, **options)


@pytest.mark.parametrize("gaps", [1, 300])
@pytest.mark.parametrize("gap", ["NA", "", "pending"])
def test_an_expert_is_not_dropped_for_its_first_cells(load, gap, gaps):
    with pytest.raises(ValueError, match="'lagged'"):
        load(".csv", "loss:a,lagged,group:all\n" + f"0.1,{gap},1\n" * gaps + "0.8,0.3,1\n")


def test_missing_fills_losses_but_not_memberships(load):
    assert load(".csv", CLEAN.replace("0.25", "NA"), missing=1).losses.tolist() == [[0.5, 1], [1, 0]]
    with pytest.raises(ValueError, match="row 2, column 5 is 'NA'"):
        load(".csv", CLEAN.replace("1,0\n", "1,NA\n"), missing=1)


@pytest.mark.parametrize("layout", [{}, {"sep": ";", "decimal": ","}, {"sep": " "}])
@pytest.mark.parametrize("ending", ["", '"1/2"'])
def test_long_tables_read_exactly_whether_or_not_they_are_plain(load, monkeypatch, layout, ending):
    monkeypatch.setattr(group_table, "_CHUNK_ROWS", 128)
    losses = np.append(np.random.default_rng(0).random(499), 0.5)
    frame = pd.DataFrame({"group:low": losses < 0.3, "remark": "as it was", "loss:a": losses})
    text = "Trial é\r\n\n" + frame.to_csv(index=False, **layout)
    game = load(".csv", text[: -len("0.5\n")] + ending if ending else text)
    assert np.array_equal(game.losses[:, 0], losses) and np.array_equal(game.groups[:, 0], losses < 0.3)


@pytest.mark.parametrize("cell", ["nan", "inf", "1_0", "1.250", "0x1"])
def test_a_bad_loss_far_down_is_named(load, cell):
    with pytest.raises(ValueError, match=f"row 302, column 1 is '{cell}'"):
        load(".csv", "loss:a;group:all\n" + "0,5;1\n" * 300 + f"{cell};1\n")


def test_a_matrix_may_call_its_columns_groups(load):
    assert load(".csv", ",group 1,group 2\nhire,1,0\nwait,0,1\n").family == "fair_zero_sum"


@pytest.mark.parametrize("row", ["0.5,2", "0.5,", "0.5", "0.5,1,1"])
def test_a_bad_membership_far_down_is_named(load, row):
    with pytest.raises(ValueError, match="row 302, column [23]"):
        load(".csv", "loss:a,group:all\n" + "0.5,1\n" * 300 + row)
