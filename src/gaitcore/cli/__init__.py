"""The `gaitcore` command. Each subcommand is a module here, loaded only when it is called."""

import importlib
from typing import Any

import click

import gaitcore
from gaitcore.base.errors import GaitError
from gaitcore.cli.output import printable, progress_bars

COMMANDS = [
    "demo", "enroll", "identify", "verify", "list", "remove", "backup", "restore", "inspect", "extract",
    "watch", "serve", "carve", "train", "adapt", "migrate", "export", "evaluate", "simulate", "info",
]  # fmt: skip


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return importlib.import_module(f"gaitcore.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with progress_bars():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Click ends quietly on this one
        except (GaitError, OSError) as error:
            raise click.ClickException(printable(str(error))) from None
        except click.ClickException as error:
            vars(error)["message"] = printable(error.message)  # a usage error may quote a URL
            raise
        except MemoryError:
            raise click.ClickException("out of memory; give less at a time, or use fewer --threads") from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(gaitcore.__version__)
@click.option("--threads", type=click.IntRange(1, 1024), help="Use at most this many cores.  [default: all]")
def main(threads: int | None) -> None:
    """Name people from the way they walk.

    Exit codes: 0 done (an "unknown" is a result), 1 bad input, 2 bad usage, 3 `verify` said no.
    """
    if threads:
        gaitcore.set_threads(threads)
