"""Writes catalogue.md and agents/README.md from the registries. `make docs` runs it, and a test checks both."""

from pathlib import Path

from fair_envs import listing, registry
from fair_envs.envs.registration import ENVIRONMENTS

ROOT = Path(__file__).parents[1]


def markdown(table: listing.Table, code_columns: int = 1) -> str:
    header, *rows = table
    rows = [[f"`{cell}`" if index < code_columns else cell for index, cell in enumerate(row)] for row in rows]
    lines = [[cell.replace("|", r"\|") for cell in row] for row in [header, ["---"] * len(header), *rows]]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def games_page() -> str:
    parts = ["# Games and agents", "`make docs` generates this page, and `fair-envs list` prints the same."]
    parts[-1] += " [The table of agents](../agents/README.md) has their settings, guarantees and sources."
    for name, (family, _) in ENVIRONMENTS.items():
        parts += [f"## Games of [`{name}`]({family}.md)", markdown(listing.games_table(family))]
    note = "On each family's default game, at default settings. `fair-envs list GAME` answers for any game."
    parts += ["## Who can play what", note, markdown(alike_together(listing.seats_table()))]
    return "\n\n".join(parts) + "\n"


def alike_together(table: listing.Table) -> listing.Table:
    header, *rows = table
    names: dict[tuple[str, ...], list[str]] = {}
    for name, *seats in rows:
        names.setdefault(tuple(seats), []).append(name)
    return [header, *(["`, `".join(alike), *seats] for seats, alike in names.items())]


def agents_page() -> str:
    header, *rows = listing.agents_table()
    for row in rows:
        module = registry.agent_class(row[0]).__module__
        row[:2] = f"[`{row[0]}`](../{module.replace('.', '/')}.py)", f"`{row[1]}`"
    about = (
        "They live in `fair_envs.agents` and `fair_envs.opponents`; this folder holds the short name, `import agents`."
    )
    about += " Each file opens with its source, update rule and guarantee. `make docs` generates this page."
    return "\n\n".join(["# Agents and opponents", about, markdown([header, *rows], code_columns=0)]) + "\n"


PAGES = {ROOT / "docs" / "catalogue.md": games_page, ROOT / "agents" / "README.md": agents_page}

if __name__ == "__main__":
    for path, page in PAGES.items():
        path.write_text(page())
