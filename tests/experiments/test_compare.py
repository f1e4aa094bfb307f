"""`compare` gives `play`'s numbers, under the right names."""

import itertools
import re
import threading

import matplotlib.pyplot as plt
import numpy as np
import pytest

import fair_envs
from fair_envs import agents, compare, load_game, play, ranking
from fair_envs.experiments import pieces
from fair_envs.opponents import Fixed, Switching

ORACLE = " (oracle: true loss)"
EXPLORER = "Paid (exploring reward)"


@pytest.fixture(autouse=True)
def _closed_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def swept():
    games = {"name": "vertex", "alpha": [0.3, 0]}
    return compare(games, ["uniform", "exp3_ix", "hedge"], ["informed_hedge", "self"], [100, 1e3], runs=20, seed=5)


@pytest.mark.parametrize(
    ("game", "agent", "opponent"),
    [
        ("biased_rps", "exp3_ix", "informed_hedge"),
        ("spam", "uniform", "switching"),
        ("tilted_jordan", "hedge", "uniform"),
        ("overlapping_groups", "pair_hedge", None),
    ],
)
def test_the_table_holds_plays_numbers_however_the_runs_are_cut(game, agent, opponent, monkeypatch):
    monkeypatch.setattr(pieces, "_BUNDLE_RUNS", 7)
    seats = [agent] + [opponent] * (len(load_game(game).shape) - 1)
    keys = ["seat", "metric", "run", "round"]
    tables = compare(game, agent, opponent, 60, runs=19, seed=2), play(game, seats, 60, runs=19, seed=2)
    ours, direct = (each.to_frame().astype({"metric": str}).set_index(keys).value.sort_index() for each in tables)
    assert ours.index.tolist() == direct.index.tolist() and np.array_equal(ours, direct, equal_nan=True)


def test_every_combination_is_a_cell_and_an_unfit_agent_stays_in_sight(swept):
    card = swept.scorecard()
    assert len(card) == 2 * 3 * 2 * 2
    assert set(card.query("status == 'unsupported'").agent) == {"hedge"}
    assert card.query("agent == 'hedge'").reason.str.contains("payoff").all() and "unsupported" in str(swept)
    direct = play(load_game("vertex", alpha=0), ["exp3_ix", "informed_hedge"], 100, 20, 5)
    row = card.query("agent == 'exp3_ix' and opponent == 'informed_hedge' and alpha == 0 and horizon == 100").iloc[0]
    assert row["mean"] == direct.regret[:, -1, 0].mean() and row.low < row["mean"] < row.high
    assert row.bound == direct.bound().values[-1]


def test_zero_sum_self_play_is_scored_by_exploitability(swept):
    direct = play(load_game("vertex", alpha=0), "exp3_ix", 100, 20, 5).values("exploitability", "worst")[:, -1]
    assert np.array_equal(swept.final(agent="exp3_ix", opponent="self", alpha=0, horizon=100), direct)


def test_a_payoff_is_ranked_highest_first():
    found = compare("prisoners_dilemma", ["uniform", "hedge"], "uniform", 100, 2, metric="mean_payoff").scorecard()
    assert found["mean"][1] > found["mean"][0] and found["rank"].tolist() == [2, 1]


def test_uniform_play_has_exponent_one():
    found = compare("vertex", "uniform", "equilibrium", [10, 100, 1000], runs=3)
    assert found.exponent() == pytest.approx((1, 1, 1)) and found.exponents().exponent[0] == pytest.approx(1)


def test_plots_against_the_horizon_the_round_and_an_option(swept):
    where = {"agent": "exp3_ix", "opponent": "informed_hedge"}
    means = {(a, t): swept.final(alpha=a, horizon=t, **where).mean() for a in (0, 0.3) for t in (100, 1000)}
    by_horizon, by_alpha = swept.plot(alpha=0, **where), swept.plot("alpha", **where)
    assert by_horizon.lines[0].get_xydata().tolist() == [[100, means[0, 100]], [1000, means[0, 1000]]]
    assert f"exponent {np.log10(means[0, 1000] / means[0, 100]):.2f}" in by_horizon.lines[0].get_label()
    assert by_alpha.lines[0].get_xydata().tolist() == [[0, means[0, 1000]], [0.3, means[0.3, 1000]]]
    assert swept.plot("round", alpha=0, **where).lines[0].get_xydata()[-1] == pytest.approx([1000, means[0, 1000]])


def test_negative_regret_gets_a_linear_scale():
    scales = [compare("vertex", "equilibrium", "uniform", 50, 2), compare("vertex", "uniform", "equilibrium", 50, 2)]
    assert [found.plot().get_yscale() for found in scales] == ["linear", "log"]


def test_an_ambiguous_or_unknown_choice_says_what_to_pass(swept):
    with pytest.raises(ValueError, match="alpha=, horizon="):
        swept.final(agent="uniform", opponent="self")
    with pytest.raises(ValueError, match="Did you mean 'exp3_ix'"):
        swept.plot(agent="exp3ix")


def test_options_of_one_name_and_agents_of_one_label_stay_apart():
    twins = [{"name": "hedge", "eta": 0.1, "label": "mine"}, {"name": "hedge", "eta": 0.9, "label": "mine"}]
    assert compare("tilted_pennies", twins, "uniform", 20, 1).scorecard().agent.tolist() == ["mine", "mine #2"]
    etas = {"name": "hedge", "eta": [0.1, 0.9]}
    found = compare("tilted_pennies", etas, etas, 20, 1).final(agent_eta=0.1, opponent_eta=0.9)
    assert found == play("tilted_pennies", [agents.Hedge(eta=0.1), agents.Hedge(eta=0.9)], 20).regret[0, -1, 0]


def test_an_inner_list_fills_the_other_seats_and_a_strategy_is_not_swept():
    found = compare("tilted_jordan", "hedge", [[{"name": "fixed", "probabilities": [0.9, 0.1]}, "uniform"]], 20, 1)
    assert found.final() == play("tilted_jordan", ["hedge", Fixed([0.9, 0.1]), "uniform"], 20).regret[0, -1, 0]


def test_a_list_that_could_be_swept_or_passed_whole_is_refused_with_both_spellings():
    def shapes(actions):
        found = compare({"name": "random_zero_sum", "actions": actions}, "uniform", "self", 2, 1)
        return [re.search(r"\d(x\d)+", cell.description)[0] for cell in found.cells]

    with pytest.raises(ValueError, match=re.escape('{"sweep": [2, 4]}') + ".*" + re.escape("[[2, 4]]")):
        shapes([2, 4])
    assert shapes({"sweep": [2, 4]}) == ["2x2", "4x4"] and shapes([[2, 4]]) == ["2x4"]
    assert shapes([3, [2, 4]]) == ["3x3", "2x4"]


def test_a_users_option_whose_default_is_a_list_is_refused_a_bare_list():
    with pytest.raises(ValueError, match="hidden takes one value or a list"):
        compare("vertex", {"name": lambda hidden=(8,): Fixed([1, 0, 0]), "hidden": [8, 4]}, "uniform", 2, 1)


def test_an_option_that_takes_lists_is_swept_one_level_further_out():
    floors = [0.1, 0, 0], [0, 0, 0.1]
    sweeps = ({"name": "biased_rps", "floors": given} for given in (floors, [floors], [floors, floors[::-1]]))
    assert [len(compare(games, "uniform", "uniform", 2, 1).cells) for games in sweeps] == [1, 1, 2]


def test_a_files_columns_are_not_swept(tmp_path):
    (tmp_path / "data.csv").write_text("a,b,old,young\n0.1,0.6,1,0\n0.8,0.3,0,1\n")
    game = {"name": tmp_path / "data.csv", "loss_columns": ["a", "b"], "group_columns": ["old", "young"]}
    assert len(compare(game, "uniform", runs=1).cells) == 1


def test_all_who_meet_a_reactive_player_are_ranked_by_policy_regret():
    found = compare("prisoners_dilemma", ["hedge", "tit_for_tat"], ["tit_for_tat", "uniform", "self"], 50, 2)
    assert [cell.metric for cell in found.cells] == ["policy_regret"] * 2 + ["regret"] * 2 + ["policy_regret"] * 2
    direct = play("prisoners_dilemma", ["hedge", "tit_for_tat"], 50, 2).values("policy_regret")[:, -1]
    assert np.array_equal(found.final(agent="hedge", opponent="tit_for_tat"), direct)


class Paid(fair_envs.Agent):
    """Follows what it is paid, as reinforcement learning does."""

    needs = ("action", "earned")

    def start(self, seat):
        self.recent = np.zeros(seat.actions)

    def strategy(self, context):
        return 0.7 * np.eye(3)[self.recent.argmax()] + 0.1

    def update(self, feedback):
        self.recent[feedback.action] = feedback.earned


def test_a_learner_from_pay_also_plays_under_the_true_and_the_exploring_reward():
    found = compare("spam", [Paid, "uniform"], Switching(), 200, 4)
    told = play(load_game("spam", reward="true"), [Paid(), Switching()], 200, 4)
    assert np.array_equal(found.final(agent="Paid" + ORACLE), told.regret[:, -1, 0])
    exploring = play(load_game("spam", reward="exploring"), [Paid(), Switching()], 200, 4)
    assert np.array_equal(found.final(agent=EXPLORER), exploring.regret[:, -1, 0])
    assert len({found.final(agent=name).mean() for name in ("Paid", "Paid" + ORACLE, EXPLORER)}) == 3
    card = found.scorecard().set_index("agent")
    assert card["rank"].isna().to_dict() == {"Paid": False, "Paid" + ORACLE: True, EXPLORER: False, "uniform": False}
    assert "reward=true" in card.description["Paid" + ORACLE]
    lines = str(found).splitlines()[2:]
    assert ORACLE in lines[1 + next(index for index, line in enumerate(lines) if "Paid  " in line)]
    own, oracle, *_ = found.plot().lines
    assert (oracle.get_label(), oracle.get_color(), oracle.get_linestyle()) == ("Paid" + ORACLE, own.get_color(), "--")


def test_whoever_is_told_the_loss_is_called_an_oracle_everywhere():
    game = load_game("spam", reward="true")
    assert compare(game, [Paid, "uniform"], "uniform", 9, 1).scorecard().agent.tolist() == ["Paid" + ORACLE, "uniform"]
    results = [play(each, [Paid(), "uniform"], 9, 2) for each in (game, "spam")]
    assert results[0].plot().lines[0].get_label() == "Paid" + ORACLE
    assert sorted(line.split()[0] for line in ranking(results).splitlines()[1:]) == ["1", "Paid"]


def test_ppo_has_an_oracle_and_a_frozen_policy_has_none():
    pytest.importorskip("stable_baselines3")
    frozen = {"name": agents.FromFunction(lambda observation: [1, 0, 0]), "label": "frozen"}
    names = compare("spam", ["ppo", frozen], None, 5, 1).scorecard().agent.tolist()
    assert names == ["ppo", "ppo" + ORACLE, "ppo (exploring reward)", "frozen"]


LOCK = threading.Lock()


def test_local_classes_play_in_other_processes_or_else_here():
    class Local(Paid):
        pass

    class Unpicklable(Paid):
        def update(self, feedback):
            with LOCK:
                super().update(feedback)

    found = compare("spam", [Local, Unpicklable], "uniform", 30, 3, jobs=2)
    expected = play("spam", [Paid(), "uniform"], 30, 3).regret[:, -1, 0]
    assert all(np.array_equal(found.final(agent=name), expected) for name in ("Local", "Unpicklable"))


def test_a_failure_warns_and_leaves_the_rest():
    with pytest.warns(RuntimeWarning, match="1 of 2 cells failed.*NotImplementedError"):
        found = compare("vertex", [fair_envs.Agent, "uniform"], "uniform", 5, 2)
    assert [cell.status for cell in found.cells] == ["failed", "done"] and "failed" in str(found)


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"games": "vertx"}, "^games: .*Did you mean 'vertex'"),
        ({"agents": []}, "^agents: the list is empty"),
        ({"rounds": None}, "^rounds: this key is required"),
        ({"rounds": range(1, 10**12)}, "^rounds: it lists more than 1,000,000 values"),
        ({"checkpoints": itertools.count(1)}, "^checkpoints: it lists more than 1,000,000 values"),
        ({"timeout": 0}, "timeout must be positive"),
        ({"jobs": 0}, "jobs must be a whole number"),
        ({"jobs": 2, "scheduler": object()}, "cannot be given with a scheduler"),
    ],
)
def test_a_bad_argument_is_named(changed, message):
    with pytest.raises(ValueError, match=message):
        compare(**{"games": "vertex", "agents": "uniform", "rounds": 5} | changed)
