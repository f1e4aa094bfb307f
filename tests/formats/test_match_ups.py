import numpy as np
import pandas as pd
import pytest

CYCLE = [[50, 60, 40], [40, 50, 70], [60, 30, 50]]
NAMES = ("A", "B", "C")
FRAME = pd.DataFrame(CYCLE, NAMES, NAMES)
LONG = FRAME.stack().rename_axis(["deck", "against"]).rename("win rate").reset_index()
HOLLOW = ",A,B,C\nA,*,60,40\nB,40,*,70\nC,60,30,*\n"


@pytest.mark.parametrize(
    "text, options",
    [
        *((HOLLOW.replace("*", mark), {}) for mark in ["", "-", "--", "\N{EM DASH}", "X", "n/a", "mirror"]),
        (HOLLOW.replace("*", "").replace("60,30,", "60,30"), {}),
        (HOLLOW.replace("*", "-").replace("70", "NA"), {"missing": 70}),
        ("Week 3\n" + HOLLOW.replace("*", "").replace(",A,B", "deck,A,B"), {}),
        ("A,B,C,deck\n50,60,40,A\n40,50,70,B\n60,30,50,C\n", {}),
        ("A,B,C,\n,60,40,A\n40,,70,B\n60,30,,C\n", {}),
        (FRAME.rename_axis("deck").reset_index().to_csv(), {}),
        (FRAME.assign(notes=["new", "", "old"]).to_csv(), {}),
        (LONG.to_csv(index=False), {}),
        (LONG.to_csv(), {}),
        (LONG[["win rate", "against", "deck"]].to_csv(index=False), {}),
        (LONG[["win rate", "deck", "against"]].to_csv(index=False), {}),
        (",,A,B,,C\n,A,50,60,,40\n,B,40,50,,70\n,C,60,30,,50\n", {}),
        (LONG.to_csv(index=False, header=False, sep="\t"), {}),
        (LONG[LONG.deck != LONG.against].to_csv(index=False), {}),
        (LONG.drop(5).to_csv(index=False), {"missing": 70}),
        (LONG.assign(games=9).to_csv(index=False), {"payoff_column": "win rate"}),
    ],
)
def test_every_layout_gives_the_clean_table(load, text, options):
    game = load(".csv", text, **options)
    assert (game.payoffs.tolist(), game.action_names) == (CYCLE, (NAMES, NAMES))


@pytest.mark.parametrize(
    "text, payoffs",
    [
        (",B,C,A\nA,60,40,\nB,,70,40\nC,30,,60\n", np.roll(CYCLE, -1, axis=1)),
        (",60,40\n40,,70\n60,30,\n", CYCLE),
        (HOLLOW.replace("*", "-").replace("0", "0%"), np.divide(CYCLE, 100)),
        (",A,B,C\nA,,55.6,40\nB,44.5,,70\nC,60,30,\n", [[50, 55.6, 40], [44.5, 50, 70], [60, 30, 50]]),
        (",A,B,C\nA,,-1,1\nB,1,,-1\nC,-1,1,\n", [[0, -1, 1], [1, 0, -1], [-1, 1, 0]]),
        (",A,B\nA,,0.7\nB,0.3,\n", [[0.5, 0.7], [0.3, 0.5]]),
        (",10,20\n10,1,2\n20,3,4\n", [[1, 2], [3, 4]]),
        ("price,low,high\n10,5,12\n20,8,25\n", [[5, 12], [8, 25]]),
        (",left,stay,right\nleft,1,2,3\nright,4,6,5\n", [[1, 2, 3], [4, 6, 5]]),
        ("kick,dive,goal\nleft,a,1\nleft,b,2\nright,b,4\nright,a,3\n", [[1, 2], [3, 4]]),
    ],
)
def test_other_tables(load, text, payoffs):
    assert np.array_equal(load(".csv", text).payoffs, payoffs)


@pytest.mark.parametrize(
    "text, options, message",
    [
        (HOLLOW.replace("*", "").replace("70", "75"), {}, "row 2, column 2 is empty.*between 100 and 105"),
        (",A,B,C\nA,,1,1\nB,0,,-1\nC,-1,1,\n", {}, "row 2, column 2 is empty"),
        (",A,B\nA,,3\nB,4,\n", {}, "row 2, column 2 is empty"),
        (HOLLOW.replace("*", "-").replace("70", ""), {}, "row 3, column 4 is empty.*constant_sum=100"),
        (",A,B,C\nA,,,\nB,40,,\nC,60,30,\n", {}, "row 2, column 3 is empty.*first of 3.*constant_sum=100"),
        (FRAME.to_csv().replace("70", "7O"), {"missing": 50}, "row 3, column 4 is '7O'"),
        (FRAME.to_csv(), {"missing": "half"}, "missing must be a finite number"),
        (LONG.drop(5).to_csv(index=False), {}, "'B' against 'C'.*constant_sum=100"),
        (LONG[LONG.deck < LONG.against].to_csv(index=False), {}, "'B' against 'A'.*constant_sum=100"),
        (LONG.to_csv(index=False) + "B,C,71\n", {}, "row 11, column 1 .* repeats that of row 7"),
        (LONG.to_csv(index=False).replace("70", "high"), {"missing": 50}, "row 7, column 3 is 'high'"),
        (LONG.assign(games=9).to_csv(index=False), {}, r"payoff_column= with one of \['win rate', 'games'\]"),
        (",a,b\nx,1,2\n", {"labels": "shared"}, "no payoffs under shared labels"),
    ],
)
def test_the_first_gap_or_doubt_is_named(load, text, options, message):
    with pytest.raises(ValueError, match=message):
        load(".csv", text, **options)


@pytest.mark.parametrize("flip", [False, True])
@pytest.mark.parametrize("place, name", [(0, "Meta share"), (3, "Schnitt"), (3, "Games")])
def test_what_labels_one_side_only_is_no_action(load, place, name, flip):
    frame = FRAME.copy()
    frame.insert(place, name, [45, 35, 20])
    text = (frame.T if flip else frame).to_csv()
    with pytest.raises(ValueError, match=f"'{name}', which may be no action.*labels='shared'"):
        load(".csv", text)
    assert np.array_equal(load(".csv", text, labels="shared").payoffs, FRAME.T if flip else FRAME)
    assert load(".csv", text, labels="both").payoffs.size == 12


@pytest.mark.parametrize("summary", [FRAME.sum(axis=1), FRAME.mean(axis=1).round(1)])
def test_a_summary_in_any_language_is_told_by_its_numbers(load, summary):
    with pytest.raises(ValueError, match="'Razem', which may be no action"):
        load(".csv", FRAME.add_prefix("v ").assign(Razem=summary).to_csv())


@pytest.mark.parametrize(
    "text",
    [
        ",A,B,C\nA,,60%,30%\nB,,,80%\nC,,,\n",
        ",C,A,B\nA,30%,50%,\nB,80%,40%,\nC,,n/a,20%\n",
        "deck,against,wins\nA,B,60%\nA,C,30%\nB,C,80%\n",
    ],
)
def test_constant_sum_fills_gaps_from_their_opposites(load, text):
    with pytest.raises(ValueError, match="constant_sum="):
        load(".csv", text)
    game = load(".csv", text, constant_sum="100%")
    by_name = game.payoffs[:, np.argsort(game.action_names[1])]
    assert by_name == pytest.approx(np.array([[0.5, 0.6, 0.3], [0.4, 0.5, 0.8], [0.7, 0.2, 0.5]]))


@pytest.mark.parametrize(
    ("text", "message"), [(",A,B\nA,,0.6\nB,lost,\n", "'lost'"), (",x,y\nA,1,0.6\nB,,1\n", "the same actions")]
)
def test_constant_sum_fills_nothing_else(load, text, message):
    with pytest.raises(ValueError, match=message):
        load(".csv", text, constant_sum=1)


def test_a_filler_among_percentages_is_a_share_or_has_its_sign(load):
    text = ",x,y\nA,10%,\nB,70%,20%\n"
    assert [load(".csv", text, missing=each).payoffs[0, 1] for each in ("50%", 0.5)] == [0.5, 0.5]
    with pytest.raises(ValueError, match="missing='50%'"):
        load(".csv", text, missing=50)
