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
        str | None,
        Option(
            metavar="DIR",
            help="Your own: a folder for each class, or pages to pre-train on, or `store` for those read.",
        ),
    ] = None,
    smoke: Annotated[bool, Option("--smoke", help="Only a few steps, to see that it runs.")] = False,
    list_recipes: Annotated[bool, Option("--list", help="Print the recipes.")] = False,
) -> None:
    """Train a model, and log the run to MLflow."""
    from docproc.training import recipes

    if list_recipes:
        print_text("".join(f"{name:<30}{table['about']}\n" for name, table in recipes.catalogue().items()))
    elif recipe is None:
        raise UsageError("Name a recipe. `docproc train --list` prints them.")
    else:
        print_json(recipes.train(recipe, settings, output, examples, smoke=smoke), indent=2)


@with_settings(*EXTRACTING, "home")
def evaluate(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="Documents and their truth.jsonl.")], settings: Settings
) -> None:
    """Measure docproc on labelled documents."""
    from docproc.training import evaluation

    print_json(evaluation.evaluate(folder, settings), indent=2)
