import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

PAYOFFS = [[0.5, 0.25, 1], [0.75, -0.5, 0]]
ROWS, COLUMNS = ("top", "low é"), ("left", "middle", "right")
NUMBERED = (("0", "1"), ("0", "1", "2"))


def table(by_row, by_column, payoffs=PAYOFFS):
    rows = [[name] * by_row + [str(value) for value in row] for name, row in zip(ROWS, payoffs, strict=True)]
    return [[""] * by_row + list(COLUMNS)] * by_column + rows


def text_of(rows, delimiter=",", end="\n"):
    return "".join(delimiter.join(row) + end for row in rows)


def with_fractions(text):
    return text.replace("0.25", "1/4").replace("-0.5", "\N{MINUS SIGN}1 / 2").replace("0.75", "75%")


HABITS = {
    "clean": text_of,
    "semicolons": lambda rows: text_of(rows, ";"),
    "decimal commas": lambda rows: text_of(rows, ";").replace(".", ","),
    "tabs": lambda rows: text_of(rows, "\t"),
    "tabs and decimal commas": lambda rows: text_of(rows, "\t").replace(".", ","),
    "quoted decimal commas": lambda rows: text_of([[f'"{cell}"'.replace(".", ",") for cell in row] for row in rows]),
    "byte-order mark": lambda rows: text_of(rows).encode("utf-8-sig"),
    "UTF-16": lambda rows: text_of(rows, "\t", "\r\n").encode("utf-16"),
    "CRLF": lambda rows: text_of(rows, end="\r\n"),
    "CR": lambda rows: text_of(rows, end="\r"),
    "blank rows": lambda rows: "\n" + text_of(rows, end="\n\n  \n,,,\n"),
    "title": lambda rows: "Payoffs\n" + text_of(rows),
    "title with a comma": lambda rows: "My game, second draft\n" + text_of(rows),
    "spreadsheet title": lambda rows: "Game 7,,,\n,,,\n" + text_of(rows),
    "title over semicolons": lambda rows: "Spiel, 2024\n" + text_of(rows, ";").replace(".", ","),
    "comments": lambda rows: "# made on 2024-01-05\n# by hand\n" + text_of(rows),
    "sep line": lambda rows: "sep=;\n" + text_of(rows, ";"),
    "spaces": lambda rows: text_of(rows, " , ", " \n"),
    "tab after comma": lambda rows: text_of(rows, ",\t"),
    "fractions": lambda rows: with_fractions(text_of(rows)),
    "trailing delimiter": lambda rows: text_of(rows, end=",\n"),
    "decomposed accents": lambda rows: text_of(rows).replace("é", "e\N{COMBINING ACUTE ACCENT}"),
}
LAYOUTS = list(itertools.product([False, True], repeat=2))


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("by_row, by_column", LAYOUTS)
def test_every_habit_gives_the_clean_game(load, habit, by_row, by_column):
    game = load(".csv", HABITS[habit](table(by_row, by_column)))
    assert game.family == "fair_zero_sum"
    assert game.payoffs.tolist() == PAYOFFS
    assert game.action_names == (ROWS if by_row else NUMBERED[0], COLUMNS if by_column else NUMBERED[1])


@pytest.mark.parametrize("damage", ["", "n/a", "NaN", "inf", "#DIV/0!", "oops", "1/0", "1e999", "1_0", "1.2.3"])
@pytest.mark.parametrize("by_row, by_column", LAYOUTS)
def test_a_damaged_cell_is_named_wherever_it_is(load, damage, by_row, by_column):
    for row, column in np.ndindex(2, 3):
        rows = table(by_row, by_column)
        rows[row + by_column][column + by_row] = damage
        with pytest.raises(ValueError, match=f"game.csv: row {row + by_column + 1}, column {column + by_row + 1} is"):
            load(".csv", text_of(rows))


@pytest.mark.parametrize(
    "text, place",
    [
        ("top,,\nlow,1,2\n", "row 1, column 2"),
        (",a,b\ntop,,\nlow,1,2\n", "row 2, column 2"),
        (",a,b\ntop,x,y\nlow,1,2\n", "row 2, column 2"),
        ("n/a,n/a\n1,2\n", "row 1, column 1"),
        ("1,2\n\n\n3\n", "row 4, column 2"),
        ("1,2\n3,4,5\n", "row 1, column 3"),
        ("a,b,c\n1,2\n3,4\n", "row 2, column 3"),
        ("a,b\n0,5,0,25\n", "row 1, column 3"),
        (",1\n1,0\n", "row 1, column 1"),
        (",a,b\ntop,1,2\nTotal,1,2\n", "row 3, column 1 is 'Total'"),
        (",a,b,Sum\ntop,1,2,3\n", "row 1, column 4 is 'Sum'"),
        ('"1,250.5",2\n3,4\n', "row 1, column 1 .* thousands"),
        ("1.250;2\n3;4\n", r"row 1, column 1 .* decimal='\.'"),
        ('"1,250",0.5\n3,4\n', "row 1, column 1 .* decimal=','"),
        ("0,1\n0.5,0.5\n1.0,0.25\n", "row 1, column 1 .* may be labels.* labels="),
        (",10,20\n15,1,2\n25,3,4\n", "row 1, column 1 .* labels="),
        (",a,b\n", "no payoffs"),
        ("\n \n", "empty"),
    ],
)
def test_nothing_doubtful_is_dropped_or_guessed(load, text, place):
    with pytest.raises(ValueError, match=place):
        load(".csv", text)


@pytest.mark.parametrize(
    "text, options, payoffs",
    [
        ("0,1\n1,0\n", {}, [[0, 1], [1, 0]]),
        ("1,2,3\n4,5,6\n", {}, [[1, 2, 3], [4, 5, 6]]),
        ("0.5\n", {}, [[0.5]]),
        ("stay\n1\n2\n", {}, [[1], [2]]),
        ("top,1,2\n", {}, [[1, 2]]),
        ("1,250;2\n3;4\n", {}, [[1.25, 2], [3, 4]]),
        ("1.250;0.5\n3;4\n", {}, [[1.25, 0.5], [3, 4]]),
        ("1.250;2\n3;4\n", {"decimal": "."}, [[1.25, 2], [3, 4]]),
        ("1|2\n3|4\n", {"delimiter": "|"}, [[1, 2], [3, 4]]),
        ("0,1\n0.5,0.5\n1.0,0.25\n", {"labels": "columns"}, [[0.5, 0.5], [1, 0.25]]),
        ("0,1\n0.5,0.5\n1.0,0.25\n", {"labels": "none"}, [[0, 1], [0.5, 0.5], [1, 0.25]]),
        (",10,20\n10,1,2\n20,3,4\n", {"labels": "both"}, [[1, 2], [3, 4]]),
        ("a,b\ntop,1,2\nlow,3,4\n", {}, [[1, 2], [3, 4]]),
        ("name,a,b\ntop,1,2\nlow,3,4\n", {}, [[1, 2], [3, 4]]),
        ("action,1,2\n1,5,6\n2,7,8\n", {}, [[5, 6], [7, 8]]),
        (",keeper,\n,a,b\ntop,1,2\n", {}, [[1, 2]]),
        ("a,b,\n1,2,top\n3,4,low\n", {}, [[1, 2], [3, 4]]),
        (",a,b,Notes\ntop,1,2,checked\nlow,3,4\n", {}, [[1, 2], [3, 4]]),
    ],
)
def test_layouts(load, text, options, payoffs):
    assert load(".csv", text, **options).payoffs.tolist() == payoffs


@settings(max_examples=30)
@given(st.integers(2, 5), st.integers(2, 5), st.integers(0, 2**32))
def test_reads_what_numpy_and_pandas_write(load, folder, rows, columns, seed):
    payoffs = np.random.default_rng(seed).normal(size=(rows, columns))
    frame, path = pd.DataFrame(payoffs), folder / "written"
    texts = [frame.to_csv(), frame.to_csv(sep=";", decimal=","), frame.add_prefix("c").to_csv()]
    for delimiter in " ,\t":
        np.savetxt(path, payoffs, delimiter=delimiter, header="my payoffs")
        texts.append(path.read_text())
    for text in texts:
        assert np.array_equal(load(".csv", text).payoffs, payoffs)


def test_a_matrix_is_zero_sum_under_full_information(load):
    game = load(".csv", "Ann \\ Bo,a,b\ntop,1,-2\n", "full_information")
    assert (game.payoffs.tolist(), game.players) == ([[[1, -2]], [[-1, 2]]], ("Ann", "Bo"))


def test_a_code_page_is_named_not_guessed(load):
    data = text_of(table(True, True)).encode("cp1252")
    with pytest.raises(ValueError, match="line 3 is not UTF-8 .* encoding='cp1252'"):
        load(".csv", data)
    assert load(".csv", data, encoding="cp1252").action_names[0] == ROWS


@settings(max_examples=300)
@given(st.text('01.,;/"\n\t a\\-', max_size=25), st.sampled_from([None, "groupwise"]))
def test_any_text_gives_a_game_or_an_error_of_ours(load, text, family):
    try:
        game = load(".csv", text, family)
    except ValueError as error:
        message = str(error)
    else:
        assert np.isfinite(game.payoffs).all()
        return
    assert "row" in message or "it is empty" in message
