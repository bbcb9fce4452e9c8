"""This module has rich colour text and line up tables. The callers print them, and so see any write fail.

Each function imports rich for itself, because loading it would slow every run that shows neither.
"""

from collections.abc import Iterable, Sequence

from kernos_gitops.core.text import printable

_BOUNDLESS = 10**9


def styled(text: str, style: str) -> str:
    """Returns the text with the terminal's codes for a style such as ``bold red``. An empty one adds none."""
    if not style:
        return text
    from rich.style import Style

    return Style.parse(style).render(text)


def table(rows: Iterable[Sequence[str]]) -> list[str]:
    """Returns one line for each row, in columns. No cell is wrapped, cut or read as markup."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table.grid(padding=(0, 2))
    for row in rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    lines = Console(width=_BOUNDLESS, height=_BOUNDLESS).render_lines(grid, pad=False)
    return ["".join(segment.text for segment in line).rstrip() for line in lines[: grid.row_count]]
