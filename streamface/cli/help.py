"""Help under headings, in plain text: Rich takes longer to draw it than all the rest of `--help`."""

from typing import Any

from typer.core import TyperCommand


class HeadedCommand(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                usual = "Options"
                if parameter.param_type_name == "argument":  # without its Python type
                    usual, record = "Arguments", (parameter.metavar or record[0], record[1])
                sections.setdefault(getattr(parameter, "rich_help_panel", None) or usual, []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)
