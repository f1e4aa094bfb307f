"""Saving and loading, for every registered agent in every family.

`python tests/live/test_saving.py` stores a learner for each agent that has none in tests/data/learners yet.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pytest

from fair_envs import Agent, Seat, agents, load_game, load_learner, registry
from fair_envs.games.catalogue import MAKERS
from fair_envs.opponents import Fixed, Replay
from fair_envs.seats.admission import refusal

STORED = Path(__file__).parents[1] / "data" / "learners"
HORIZON = 200


def seats():
    """Seat 0 of a game from each family, the partial-monitoring adversary's, and one for reactive players."""
    spam = load_game("spam")
    games = [load_game("overlapping_groups"), load_game("biased_rps"), spam]
    games.append(next(game for game in map(load_game, sorted(MAKERS)) if game.family == "full_information"))
    return [game.seat(0, HORIZON) for game in games] + [
        spam.seat(1, HORIZON),
        load_game("prisoners_dilemma").seat(0, HORIZON),
    ]


def places():
    """For each agent that can be made without arguments and be saved, the seats that it can take."""
    made = {name: agent for name, agent in registry.default_agents() if not agent.informed}
    ours = {name: agent for name, agent in made.items() if not isinstance(agent, agents.SB3)}
    return {name: [seat for seat in seats() if not refusal(agent, seat)] for name, agent in ours.items()}


PLACES = places()


def act(learner):
    groups = learner.seat.groups
    action = learner.act((learner.rounds * 5 >> np.arange(groups)) % 2 if groups else None)
    return [action, *learner.strategy.tolist()]


def observe(learner):
    seat, t = learner.seat, learner.rounds
    others = [(t * t // 3) % count for count in seat.others]
    if "symbol" in seat.reveals:
        learner.observe(symbol=seat.symbols[learner.pending, others[0]], earned=0)
    else:
        learner.observe(losses=(t * t + 3 * np.arange(seat.actions)) % 7 / 6, opponent_actions=others)


def go_on(learner, rounds):
    moves = []
    for _ in range(rounds):
        if learner.pending is not None:
            observe(learner)
        moves.append(act(learner))
    return moves


@pytest.mark.parametrize("name", PLACES)
def test_every_agent_resumes_exactly_before_and_after_observing(name, tmp_path):
    assert PLACES[name]
    path = tmp_path / "learner"
    for seat in PLACES[name][:2]:
        expected = go_on(registry.agent_class(name)().learner(seat, seed=7), 90)
        learner, moves = registry.agent_class(name)().learner(seat, seed=7), []
        for rounds, observes in [(0, False), (1, False), (9, True), (30, False), (20, True), (30, False)]:
            moves += go_on(learner, rounds)
            if observes:
                observe(learner)
            learner.save(path)
            learner = load_learner(path)
        assert moves == expected
    assert [file.name for file in tmp_path.iterdir()] == ["learner"]


@pytest.mark.parametrize(
    "agent",
    [
        agents.PairHedge(anytime=False),
        agents.Hedge(eta=0.3),
        agents.BlumMansour(agents.Hedge(eta=2)),
        Fixed([0.1, 0.2, 0.3, 0.4]),
        Replay(["1", "3"] * HORIZON),
    ],
    ids=repr,
)
def test_settings_are_saved(agent, tmp_path):
    learner = agent.learner(seats()[0])
    go_on(learner, 5)
    learner.save(tmp_path / "saved.npz")
    loaded = load_learner(tmp_path / "saved.npz")
    assert repr(loaded) == repr(learner)
    assert go_on(loaded, 20) == go_on(learner, 20)


DRAWN_BY_TORCH = ("ppo", "a2c", "dqn")  # tests/rl checks these


@pytest.mark.parametrize(
    "path", [p for p in sorted(STORED.glob("*.npz")) if p.stem not in DRAWN_BY_TORCH], ids=lambda path: path.stem
)
def test_stored_learners_go_on_as_they_did_when_they_were_written(path):
    """If this fails, migrate the state in `restore_state`: the files that users saved must keep opening."""
    expected = json.loads(path.with_suffix(".json").read_text())
    np.testing.assert_allclose(go_on(load_learner(path), len(expected)), expected, atol=1e-7)


@pytest.fixture
def saved(tmp_path):
    learner = agents.AdaNormalHedge().learner(seats()[0])
    go_on(learner, 5)
    learner.save(tmp_path / "learner.npz")
    return tmp_path / "learner.npz"


def edit(path, old, new):
    with np.load(path) as archive:
        arrays = dict(archive)
    header = arrays["header"].tobytes().decode()
    assert old in header
    np.savez(path, **arrays | {"header": np.frombuffer(header.replace(old, new, 1).encode(), np.uint8)})


OURS = '"ada_normal_hedge", 1, {"dict": []}'


@pytest.mark.parametrize(
    "old, new, message",
    [
        ('"version": 1', '"version": 2', "format version is 2"),
        ('"fair-envs learner"', '"other"', "not a saved learner"),
        ('"ada_normal_hedge", 1', '"ada_normal_hedge", 9', "version 9 of ada_normal_hedge's state"),
        ("state.movement", "state.distance", "lacks 'state.movement'"),
        ('["groups", 4]', '["groups", 5]', r"'state.regret' has shape \(4, 4\)"),
        ('"ada_normal_hedge"', '"pair_hedge"', "has 'state.movement'"),
        ('"ada_normal_hedge"', '"colorsys:Agent"', "unknown agent"),
        (OURS, '"blum_mansour", 1, {"dict": [["base", "colorsys:Agent"]]}', "could name code"),
        (OURS, '"pretrained", 1, {"dict": [["model", "model.zip"]]}', "cannot be restored"),
    ],
)
def test_a_file_that_does_not_fit_is_refused_and_nothing_is_imported(saved, old, new, message, monkeypatch):
    monkeypatch.delitem(sys.modules, "colorsys", raising=False)
    edit(saved, old, new)
    with pytest.raises(ValueError, match=f"cannot load .*learner.npz: .*{message}"):
        load_learner(saved)
    assert "colorsys" not in sys.modules


def test_damaged_files_are_refused(saved):
    whole = saved.read_bytes()
    changed = whole.replace(load_learner(saved).agent.state.regret.tobytes(), bytes(128))
    for content in (b"", b"text", whole[: len(whole) // 2], changed):
        saved.write_bytes(content)
        with pytest.raises(ValueError, match="damaged"):
            load_learner(saved)


def test_a_changed_byte_anywhere_gives_the_same_learner_or_names_the_file(saved):
    whole, expected = saved.read_bytes(), go_on(load_learner(saved), 3)
    for place in [*range(0, len(whole), 97), *range(len(whole) - 130, len(whole), 3)]:
        saved.write_bytes(whole[:place] + bytes([whole[place] ^ 0x5D]) + whole[place + 1 :])
        try:
            outcome = go_on(load_learner(saved), 3)
        except ValueError as error:
            outcome = expected if "learner.npz" in str(error) else error
        assert outcome == expected


def test_pickled_arrays_are_not_read(saved):
    np.savez(saved, header=np.array([{}], object))
    with pytest.raises(ValueError, match="allow_pickle"):
        load_learner(saved)


def test_a_failed_save_leaves_the_old_file(saved, monkeypatch):
    learner, before = load_learner(saved), saved.read_bytes()

    def fill_the_disk(file, **arrays):
        file.write(b"half")
        raise OSError("no space left")

    monkeypatch.setattr(np, "savez", fill_the_disk)
    with pytest.raises(OSError, match="no space"):
        learner.save(saved)
    assert saved.read_bytes() == before and list(saved.parent.iterdir()) == [saved]


class Counting(agents.Hedge):
    def update(self, feedback):
        self.updates = feedback.t
        super().update(feedback)


class Unlisted(agents.Hedge):
    pass


class Coin(Agent):
    def start(self, seat):
        self.rng, self.notes = seat.rng, {"heads": [], 1: (None, np.inf)}

    def strategy(self, context):
        self.notes["heads"].append(self.rng.random())
        return [(mean := np.mean(self.notes["heads"])), 1 - mean]

    def saved_state(self):
        return self.notes

    def restore_state(self, saved):
        self.notes = saved


def test_a_registered_python_agent_resumes_with_its_generator(tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "agent_names", lambda: ["coin"])
    monkeypatch.setattr(registry, "agent_class", {"coin": Coin}.get)
    learner = Coin().learner(Seat(actions=2, reveals=frozenset({"reward"})))
    go_on(learner, 4)
    learner.save(tmp_path / "coin")
    loaded = load_learner(tmp_path / "coin")
    assert loaded.agent.notes == learner.agent.notes
    assert go_on(loaded, 9) == go_on(learner, 9)


def test_agents_that_cannot_be_saved_say_so(tmp_path):
    for agent, message in [(Counting(), "saved_state"), (Unlisted(), "not registered")]:
        with pytest.raises(TypeError, match=message):
            agent.learner(Seat(actions=2)).save(tmp_path / "learner")
    assert not list(tmp_path.iterdir())


if __name__ == "__main__":
    STORED.mkdir(exist_ok=True)
    for name, (seat, *_) in PLACES.items():
        if not (STORED / f"{name}.npz").exists():
            learner = registry.agent_class(name)().learner(seat)
            go_on(learner, 25)
            learner.save(STORED / f"{name}.npz")
            (STORED / f"{name}.json").write_text(json.dumps(np.round(go_on(learner, 6), 10).tolist()) + "\n")
