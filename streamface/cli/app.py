"""The commands."""

from typing import Annotated

import typer

from streamface.cli.enhance import enhance
from streamface.cli.help import HeadedCommand
from streamface.cli.live import live
from streamface.cli.plugins import plugins
from streamface.cli.train import train

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.command(cls=HeadedCommand)(enhance)
app.command(cls=HeadedCommand)(live)
app.command(cls=HeadedCommand)(train)
app.command(cls=HeadedCommand)(plugins)


@app.callback(invoke_without_command=True)
def streamface(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Restore faces in streaming video, in real time on a CPU."""
    if version:
        from importlib import metadata

        print(f"streamface {metadata.version('streamface')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())
