import subprocess
import sys

import pytest

from fair_envs import registry
from fair_envs.cli.main import main
from fair_envs.games.catalogue import MAKERS


def python(code, **options):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False, **options)


def test_solve_prints_the_solution(capsys):
    assert main(["solve", "biased_rps"]) == 0
    printed = capsys.readouterr().out
    assert all(text in printed for text in ("0.490625", "0.009375", "paper", "0.5875", "no strict saddle"))
    for option in (["alpha=0.8"], ["--alpha", "0.8"]):
        main(["solve", "mixed2", *option])
        assert "\n0.44 " in capsys.readouterr().out


def test_list_shows_every_game_and_agent(capsys):
    main(["list"])
    printed = capsys.readouterr().out
    assert all(name in printed for name in [*MAKERS, *registry.agent_names()])
    main(["list", "biased_rps"])
    rows = {line.split()[0]: line for line in capsys.readouterr().out.splitlines()}
    assert "any seat" in rows["fair_ucb"] and "every action's payoff" in rows["hedge"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["solve", "baised_rps"], "Did you mean 'biased_rps'"),
        (["solve", "biased_rps", "alpha=2"], "from 0 to 1"),
        (["solve", "biased_rps", "alhpa=0"], "Did you mean 'alpha'"),
        (["solve", "missing.csv"], "missing.csv"),
        (["solve", "prisoners_dilemma", "alpha=0.1"], "not constant-sum"),
        (["classify", "biased_rps"], "PartialMonitoringGame"),
        (["run", "missing.toml", "--out", "unused"], "missing.toml"),
    ],
)
def test_a_mistake_is_one_line_and_a_failure(arguments, message, capsys):
    assert main(arguments) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


@pytest.mark.parametrize(
    ("code", "unloaded"),
    [
        ("import fair_envs.cli.main as cli; cli._parser()", "numba torch matplotlib pandas scipy"),
        ("import agents, fair_envs; fair_envs.play", "torch matplotlib pandas"),
    ],
)
def test_heavy_libraries_load_only_when_used(code, unloaded):
    assert python(f"{code}; import sys; print(sorted(sys.modules.keys() & {unloaded.split()}))").stdout == "[]\n"


def test_without_the_extra_ppo_plays_and_the_library_says_what_to_install():
    hidden = "import sys; sys.modules['torch'] = sys.modules['stable_baselines3'] = None; import agents, fair_envs"
    done = python(f"{hidden}; print(fair_envs.play('mixed2', 'ppo', 10).rounds[-1]); agents.SB3('PPO')")
    assert done.stdout == "10\n" and "ImportError" in done.stderr and "[rl]" in done.stderr


def test_environments_work_beside_a_users_own_agents_folder(tmp_path):
    (tmp_path / "agents").mkdir()
    (tmp_path / "agents" / "__init__.py").touch()
    code = """if True:
        import gymnasium as gym, fair_envs.envs.registration as r
        for name in r.ENVIRONMENTS:
            env = gym.make(name)
            print(env.reset(seed=0)[1], env.step(env.action_space.sample())[3])"""
    assert python(code, cwd=tmp_path).stdout == "{} False\n" * 4
