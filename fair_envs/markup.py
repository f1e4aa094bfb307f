"""Tables as HTML for notebooks and as LaTeX for papers, in which users' names stay text."""

from collections.abc import Iterable, Sequence
from html import escape

Rows = Sequence[Sequence[str]]

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*-`'"}  # braces stop optional arguments and ligatures
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", '"': r"\texttt{\char34}", "\n": " ", "\r": " "}
)


def html_table(heads: Rows, body: Rows, left: int = 1, title: str = "", notes: Iterable[str] = ()) -> str:
    """The first `left` columns are flush left, and the rest flush right. All text is escaped here."""

    def section(rows: Rows, tag: str) -> str:
        cells = [
            [f'<{tag} style="text-align: {"left" if i < left else "right"}">{escape(text)}</{tag}>' for i, text in row]
            for row in map(enumerate, rows)
        ]
        return "".join(f"<tr>{''.join(row)}</tr>" for row in cells)

    table = f"<table><thead>{section(heads, 'th')}</thead><tbody>{section(body, 'td')}</tbody></table>"
    parts = [f"<p><strong>{escape(title)}</strong></p>" * bool(title), table * bool(heads or body)]
    # The classes keep a notebook's MathJax from reading a name between dollar signs.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore">{"".join([*parts, *(f"<p>{escape(n)}</p>" for n in notes)])}</div>'
    )


def latex_text(text: str) -> str:
    return text.translate(_LATEX)


def booktabs(heads: Rows, body: Rows, left: int = 1) -> str:
    """A tabular of entries that are LaTeX already."""
    head, rest = ([" & ".join(row) + r" \\" for row in rows] for rows in (heads, body))
    columns = "l" * left + "r" * (max(map(len, [*heads, *body])) - left)
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", *head, r"\midrule", *rest, r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}", ""])
