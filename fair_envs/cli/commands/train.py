"""Train a model on random games, for agents.Pretrained to seat on games that it never saw."""

import argparse

from fair_envs.cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("env", metavar="ID", help="a Gymnasium id, such as FairZeroSum-v0")
    parser.add_argument(
        "arguments",
        metavar="NAME=VALUE",
        nargs="*",
        type=options.setting,
        help="the environment's arguments (default: game=random observation=statistics actions=discrete horizon=200)",
    )
    parser.add_argument("--out", metavar="FILE", required=True, help="where to save the model, such as model.zip")
    parser.add_argument("--algorithm", default="PPO", help="PPO (default), A2C, DQN, or module:Class")
    parser.add_argument("--steps", type=float, default=1e6, help="rounds over all copies (default: 1e6)")
    parser.add_argument("--copies", type=int, default=64, help="episodes side by side (default: 64)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--set", metavar="NAME=VALUE", action="append", type=options.setting, help="a setting of the algorithm"
    )


def run(arguments: argparse.Namespace) -> None:
    from pathlib import Path

    from fair_envs import atomic
    from fair_envs.agents.rl.training import train

    chosen = {name: getattr(arguments, name) for name in ("steps", "copies", "seed")} | dict(arguments.arguments)
    if Path(arguments.out).is_dir():
        raise IsADirectoryError(f"--out must name a file, and {arguments.out} is a folder")
    # The file is opened first, so that a path that cannot be written costs no training.
    with atomic.replacing(arguments.out) as draft, draft.open("wb") as file:
        model = train(arguments.env, arguments.algorithm, settings=dict(arguments.set or ()), **chosen)
        model.save(file)
    print(f"Trained for {model.num_timesteps:,} rounds. Seat it with agents.Pretrained({arguments.out!r}).")
