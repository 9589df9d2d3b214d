"""`streamface plugins`."""

from typing import Annotated

import typer


def plugins(
    gstreamer_env: Annotated[
        bool,
        typer.Option("--gstreamer-env", help="Print the shell lines that let GStreamer find the element."),
    ] = False,
) -> None:
    """List the installed stages, and the programs that streamface plugs into."""
    if gstreamer_env:
        from streamface_plugins.gstreamer.environment import shell_lines

        print(shell_lines())
        return
    from streamface.stages.installed import listings
    from streamface_plugins.hosts import HOSTS

    stages = [(stage.name, stage.error or f"{stage.summary} ({stage.package})") for stage in listings()]
    _print_table("Stages, for --stage NAME:", stages or [("none is installed", "")])
    print()
    _print_table("Hosts:", [(name, host.status()) for name, host in HOSTS.items()])


def _print_table(title: str, rows: list[tuple[str, str]]) -> None:
    print(title)
    width = max(len(name) for name, _ in rows)
    for name, text in rows:
        print(f"  {name:{width}}  {text.strip()}".rstrip())
