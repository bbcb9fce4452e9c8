"""This module refuses an option of one value that is given several. Click would keep the last in silence."""

from collections.abc import Sequence

import click

_LAST_COUNTS = ("--format", "--fail-under")
"""These name no input, so a later one may override that of an alias or a script."""


def refuse_dropped_values(ctx: click.Context, arguments: Sequence[str]) -> None:
    """Parses the arguments of the context's command once more, as if each option could be repeated."""
    params = ctx.command.get_params(ctx)
    single = [param for param in params if _takes_one_value(param)]
    repeatable = [click.Option([*p.opts, str(p.name)], multiple=True, nargs=p.nargs) for p in single]
    others = [param for param in params if param not in single]
    parser = click.Command(None, params=[*repeatable, *others], add_help_option=False).make_parser(ctx)
    try:
        given, _, _ = parser.parse_args(list(arguments))
    except click.UsageError:
        return  # the real parse finds the same fault, and shows it with the command's usage
    for option in single:
        # The values are not shown, because one may be a token.
        if len(values := set(given.get(str(option.name), ()))) > 1:
            cause = f"{option.opts[0]} takes one value, and was given {len(values)} different ones"
            raise click.UsageError(f"{cause}; keep the one that you mean.", ctx)


def _takes_one_value(param: click.Parameter) -> bool:
    return (
        isinstance(param, click.Option)
        and not (param.is_flag or param.count or param.multiple)
        and param.opts[0] not in _LAST_COUNTS
    )
