import re
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fair_envs import FairZeroSumGame, FullInformationGame, formats, load_game

PAYOFF_FORM = """NFG 1 R "a \\"small\\" game" { "Ann" "Bo" } { 3 2 }
"Two lines, with { braces }
and 1 2 3."

1 -1  2 -2  3/4 -3/4
4. -4  .5 -0.5  6e0 -6
"""
OUTCOME_FORM = """NFG 1 D "" { "a" "b" "c" }
{ { "in" "out" } { "only" } { "x" "y" } }
{
{ "first" 1, 2, 1/3 }
{ "" -4 5 6 }
}
2 0 1 2
"""


def test_payoff_form(load):
    game = load(".nfg", PAYOFF_FORM)
    first = np.array([[1, 4], [2, 0.5], [0.75, 6]])
    assert game == FullInformationGame([first, -first], players=["Ann", "Bo"], name='a "small" game')


def test_outcome_form(load):
    game = load(".nfg", OUTCOME_FORM)
    assert game.action_names == (("in", "out"), ("only",), ("x", "y"))
    assert game.payoffs[:, 0, 0, 0].tolist() == game.payoffs[:, 1, 0, 1].tolist() == [-4, 5, 6]
    assert game.payoffs[:, 1, 0, 0].tolist() == [0, 0, 0]
    assert game.payoffs[:, 0, 0, 1].tolist() == [1, 2, 1 / 3]


def test_windows_files(load):
    assert load(".NFG", OUTCOME_FORM.replace("\n", "\r\n").encode("utf-8-sig")) == load(".nfg", OUTCOME_FORM)


def test_written_text(tmp_path):
    game = FullInformationGame([[[1, 2], [3, 1e-7]], [[5, 6], [7, 0.5]]], players=["a", "b"], name="g")
    game.save(tmp_path / "g.nfg")
    words = 'NFG 1 R "g" { "a" "b" } { 2 2 } 1 5 3 7 2 6 0.0000001 0.5'
    assert (tmp_path / "g.nfg").read_text().split() == words.split()


def test_a_constant_sum_game_plays_as_a_fair_one(load):
    game = load(".nfg", PAYOFF_FORM, "fair_zero_sum", alpha=0.1)
    assert game == FairZeroSumGame([[1, 4], [2, 0.5], [0.75, 6]], 0.1, players=["Ann", "Bo"], name='a "small" game')
    with pytest.raises(ValueError, match="not constant-sum"):
        load(".nfg", PAYOFF_FORM.replace("-6", "6"), "fair_zero_sum")


def test_a_saved_fair_game_is_also_a_full_information_game(tmp_path):
    load_game("mixed2").save(tmp_path / "g.nfg")
    game = load_game(tmp_path / "g.nfg", "full_information")
    assert game.payoffs.tolist() == [[[0.9, 0.2], [0.3, 0.6]], [[-0.9, -0.2], [-0.3, -0.6]]]


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "line 1: expected 'NFG'"),
        ('EFG 2 R ""', "line 1: .*found 'EFG'"),
        (PAYOFF_FORM.replace("3/4 ", "3/0 ", 1), "line 5: .*found '3/0'"),
        (PAYOFF_FORM.replace("3/4 ", "nan ", 1).replace("\n", "\r"), "line 5: .*found 'nan'"),
        (PAYOFF_FORM.replace(" -6", ""), "line 6: .*promises 12 payoffs.*end of the file"),
        (PAYOFF_FORM + "7", "line 7: expected the end of the file"),
        (PAYOFF_FORM.replace("{ 3 2 }", "{ 3 0 }"), "line 1: .*player 2's strategies"),
        (PAYOFF_FORM.replace("{ 3 2 }", "{ 3 2 1 }"), "line 1: .*strategies of 2 players"),
        (PAYOFF_FORM.replace('3."', "3."), "line 2: .*never closed"),
        (OUTCOME_FORM.replace("2 0 1 2", "2 0 3 2"), "line 7: .*from 0 to 2.*found '3'"),
        (OUTCOME_FORM.replace("5 6", "5"), "line 5: expected player 3's payoff"),
        ('NFG 1 R "" { ' + '"p" ' * 70 + "} { " + "1 " * 70 + "}", "line 1: .*70 players"),
    ],
)
def test_errors_name_the_line(load, text, message):
    with pytest.raises(ValueError, match=message):
        load(".nfg", text)


@pytest.mark.parametrize("body", ["1 2", '{ { "" 1 2 } } 1'])
@pytest.mark.parametrize("counts, message", [("1000000 1000000", "the limit"), ("7000 7000", "end of the file")])
def test_a_header_that_promises_too_much_costs_nothing(load, counts, message, body):
    load(".nfg", PAYOFF_FORM)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=f"line [12]: .*{message}"):
            load(".nfg", f'NFG 1 R "" {{ "a" "b" }} {{ {counts} }}\n{body}')
        assert tracemalloc.get_traced_memory()[1] < 10**6
    finally:
        tracemalloc.stop()


def test_labels_that_gambit_refuses_are_tidied_and_still_read_back(tmp_path):
    names = [["dir\\", "two  spaces"], [" a\tb\n", 'say "x"']]
    game = FullInformationGame(np.ones((2, 2, 2)), players=["p\\", "q"], action_names=names, name="title\\")
    game.save(path := tmp_path / "g.nfg")
    text = path.read_text()
    assert text.startswith('NFG 1 R "title/"\n{ "p/" "q" } { { "dir/" "two spaces" }\n  { "a b" "say \\"x\\"" } }')
    assert "\\\\" not in text
    assert load_game(path) == game
    path.write_text(text.replace('"p/"', '"edited"'))
    assert load_game(path).players == ("edited", "q")


def test_a_pinned_range_is_kept_in_the_comment(tmp_path):
    FullInformationGame([[[1]], [[2]]], payoff_range=(0, 5)).save(tmp_path / "g.nfg")
    assert load_game(tmp_path / "g.nfg").payoff_range == (0, 5)


def test_backslashes_that_earlier_versions_doubled_are_still_read(load):
    assert load(".nfg", r'NFG 1 R "" { "p\\" } { 1 } 0').players == ("p\\",)


SCRAPS = st.sampled_from([*'{}",\\/-.e09 \n\0é', "", "1e999", "9" * 5000, "{ {", '"fair-envs {"']) | st.text(max_size=3)
EDITS = st.lists(st.tuples(st.integers(0, 130), st.integers(0, 8), SCRAPS), min_size=1, max_size=3)


@settings(max_examples=500)
@given(st.sampled_from([PAYOFF_FORM, OUTCOME_FORM]), EDITS)
def test_damaged_text_gives_a_game_or_an_error_naming_the_line(text, edits):
    for start, length, scrap in edits:
        text = text[:start] + scrap + text[start + length :]
    try:
        arguments = formats.nfg.parse(text, None)[1]
    except ValueError as error:
        message = str(error)
    else:
        assert np.isfinite(FullInformationGame(**arguments).payoffs).all()
        return
    assert 1 <= int(re.match(r"line (\d+): ", message)[1]) <= len(text.splitlines()) + 1
    assert len(message) < 300
