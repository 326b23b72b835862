"""The commands that fit and measure models."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from docproc.cli.flags import EXTRACTING, with_settings
from docproc.cli.output import print_json, print_text
from docproc.core.errors import UsageError
from docproc.core.settings import Settings


@with_settings("workers", "home")
def train(
    settings: Settings,
    recipe: Annotated[
        str | None, Argument(metavar="[RECIPE]", help="One that --list prints, or a recipe file.")
    ] = None,
    output: Annotated[Path | None, Option(metavar="DIR", help="Also write the model to this folder.")] = None,
    examples: Annotated[
        Path | None, Option(metavar="DIR", help="Learn your own classes, from a folder of examples for each.")
    ] = None,
    list_recipes: Annotated[bool, Option("--list", help="Print the recipes.")] = False,
) -> None:
    """Train a model, and log the run to MLflow."""
    from docproc.training import recipes

    if list_recipes:
        print_text("".join(f"{name}\n" for name in recipes.names()))
    elif recipe is None:
        raise UsageError(f"Name a recipe: {', '.join(recipes.names())}")
    else:
        print_json(recipes.train(recipe, settings, output, examples), indent=2)


@with_settings(*EXTRACTING, "home")
def evaluate(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="Documents and their truth.jsonl.")], settings: Settings
) -> None:
    """Measure docproc on labelled documents."""
    from docproc.training import evaluation

    print_json(evaluation.evaluate(folder, settings), indent=2)
