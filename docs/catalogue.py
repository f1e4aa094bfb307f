"""Writes catalogue.md from the registries. `make docs` runs it, and a test fails if the page is out of date."""

from pathlib import Path

from fair_envs import listing
from fair_envs.envs.registration import ENVIRONMENTS


def markdown(table: listing.Table, code_columns: int = 1) -> str:
    header, *rows = table
    rows = [[f"`{cell}`" if index < code_columns else cell for index, cell in enumerate(row)] for row in rows]
    lines = [[cell.replace("|", r"\|") for cell in row] for row in [header, ["---"] * len(header), *rows]]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def page() -> str:
    parts = ["# Games and agents", "`make docs` generates this page, and `fair-envs list` prints the same."]
    for name, (family, _) in ENVIRONMENTS.items():
        parts += [f"## Games of [`{name}`]({family}.md)", markdown(listing.games_table(family))]
    parts += ["## Agents and opponents", markdown(listing.agents_table(), code_columns=2)]
    note = "On each family's default game, at default settings. `fair-envs list GAME` answers for any game."
    parts += ["## Who can play what", note, markdown(listing.seats_table())]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page())
