import numpy as np
import pandas as pd
import pytest

from fair_envs import load_game

DILEMMA = ',C,D\nC,"3,3","0,5"\nD,"5,0","1,1"\n'


@pytest.mark.parametrize("family", [None, "full_information"])
@pytest.mark.parametrize(
    "text",
    [
        DILEMMA,
        "3,3;0,5\n5,0;1,1\n",
        "Stag hunt\n\tstag\thare\nstag\t4,4\t0,3\nhare\t3,0\t2,2\n",
        '"3,2","0,1"\n"1,0","2,4"\n',
        ',C,D\nC,"(3, 3)","(0, 5)"\nD,"(5, 0)","(1, 1)"\n',
        ";0;1\n0;1,-1;-1,1\n1;-1,1;1,-1\n",
    ],
)
def test_pairs_of_payoffs_are_never_read_as_decimals(load, text, family):
    with pytest.raises(ValueError, match=r"column 2 .* two players' payoffs.*\.nfg"):
        load(".csv", text, family)


@pytest.mark.parametrize(
    "text, options, payoffs",
    [
        (DILEMMA, {"decimal": ","}, [[3.3, 0.5], [5, 1.1]]),
        ('"0,5","1,0"\n"0,2","0,7"\n', {}, [[0.5, 1], [0.2, 0.7]]),
        ("12,5;7,3\n4,1;9,9\n", {}, [[12.5, 7.3], [4.1, 9.9]]),
        ("1,25\t0,75\n2,50\t1,00\n", {}, [[1.25, 0.75], [2.5, 1]]),
        (";(1,0);(0,1)\n(1,0);1;2\n(0,1);3;4\n", {}, [[1, 2], [3, 4]]),
    ],
)
def test_decimal_commas_and_labels_with_commas_still_read(load, text, options, payoffs):
    assert load(".csv", text, **options).payoffs.tolist() == payoffs


@pytest.mark.parametrize("index", [False, True])
def test_a_matrix_in_long_form_is_refused(load, index):
    matrix = pd.DataFrame(np.arange(12).reshape(4, 3) / 12)
    text = matrix.stack().rename_axis(["row", "col"]).rename("payoff").reset_index().to_csv(index=index)
    with pytest.raises(ValueError, match=r"'row', and may number the rows in long form.*labels='long'"):
        load(".csv", text)
    assert load(".csv", text, labels="both" if index else "columns").shape == (12, 3)
    assert np.array_equal(load(".csv", text, labels="long").payoffs, matrix)


@pytest.mark.parametrize(
    "text, labels, shape",
    [
        ("1,60,30,80\n2,50,80,70\n3,20,10,90\n4,70,20,40\n", "rows", (4, 3)),
        ("0,3,1\n1,0,4\n2,2,2\n", "rows", (3, 2)),
        ("no.,a,b\n1,3,1\n2,0,4\n3,2,2\n", "both", (3, 2)),
        ("bid,low,high\n10,0.5,0.2\n20,0.1,0.7\n", "both", (2, 2)),
        ("bid,low,high\n19.99,0.5,0.2\n14.99,0.1,0.7\n9.99,0.3,0.3\n", "both", (3, 2)),
        ("bid,low,high\n5,5,12\n10,8,25\n15,2,40\n", "both", (3, 2)),
        ("bid,low,high\n1,5,12\n2,8,25\n5,9,40\n10,3,7\n20,1,2\n", "both", (5, 2)),
        ("10,20,50\n0.5,0.2,0.1\n0.1,0.7,0.3\n", "columns", (2, 3)),
        ("firm,10,20,50\nold,0.5,0.2,0.1\nnew,0.1,0.7,0.3\n", "both", (2, 3)),
    ],
)
def test_counters_and_prices_never_become_an_action(load, text, labels, shape):
    with pytest.raises(ValueError, match="may be labels or payoffs.*labels="):
        load(".csv", text)
    assert load(".csv", text, labels=labels).shape == shape


@pytest.mark.parametrize(
    "payoffs",
    [
        [[0, -1, 1], [1, 0, -1], [-1, 1, 0]],
        [[3, 0], [5, 1]],
        [[1, 0.3, 0.2], [0, 0.6, 0.5]],
        [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
        np.arange(12).reshape(3, 4).tolist(),
    ],
)
def test_ordinary_small_games_raise_no_doubt(load, payoffs):
    assert load(".csv", "\n".join(",".join(map(str, row)) for row in payoffs)).payoffs.tolist() == payoffs


def test_a_gap_does_not_hide_a_row_of_totals(tmp_path):
    (path := tmp_path / "game.csv").write_text(",w,x,y,z\na,1,5,,2\nb,4,2,6,9\nc,3,8,1,1\nall,8,15,7,12\n")
    with pytest.raises(ValueError, match="may be no action"):
        load_game(path, missing=0)
