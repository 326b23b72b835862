"""The commands that retrain, promote and roll back."""

from typing import Annotated

from typer import Argument, Option, Typer

from docproc.cli.flags import with_settings
from docproc.cli.output import print_json, print_text, printable, say
from docproc.core.errors import DocprocError
from docproc.core.settings import SHOWINGS, Settings

app = Typer(help="List, promote and roll back models.", no_args_is_help=True, rich_markup_mode=None)

Role = Annotated[str, Argument(metavar="[ROLE]", help="extractor, classifier or long_classifier.")]


@with_settings("workers", "home")
def retrain(
    settings: Settings,
    role: Role = "extractor",
    showings: Annotated[int, Option(metavar="N", min=8, help="Of corrected documents, in all.")] = SHOWINGS,
) -> None:
    """Fine-tune the champion on the reviewed documents, and promote the result if it is better."""
    from docproc.training.retraining import snapshot, steps

    dataset = snapshot.take(settings)
    comparison = steps.compare(steps.train(role, dataset, settings, showings), dataset, settings)
    outcome = steps.conclude(comparison, settings)
    print_json({"outcome": outcome, "data_hash": dataset, **comparison}, indent=2)
    if outcome == "promoted":
        _mention_setting(role, settings)


@app.command("list")
@with_settings("home")
def list_models(settings: Settings) -> None:
    """Print a line for each model. A star marks those that serve."""
    from docproc.storage.registry import ROLES, has_registry, serving

    in_use = serving(settings)
    rows = [(name, role, "shipped") for role, name in ROLES.items()]
    rows += [
        (name, role, "from the settings") for role in ROLES if (name := getattr(settings, role)) and name != ROLES[role]
    ]
    if has_registry(settings):
        from docproc.storage.tracking import Registry

        registry = Registry(settings)
        for name in registry.names():
            for each in registry.versions(name):
                notes = (
                    f"{each.made_at:%Y-%m-%d}",
                    each.tags.get("recipe"),
                    "champion" * each.is_champion,
                    each.tags.get("verdict"),
                )
                rows.append((f"{name}:{each.number}", name, ", ".join(filter(None, notes))))
    for name, role, note in sorted(rows, key=lambda row: row[1]):
        print_text(printable(f"{'*' if in_use.get(role) == name else ' '} {name:<24} {role:<16} {note}\n"))


@app.command()
@with_settings("home")
def promote(
    version: Annotated[str, Argument(metavar="VERSION", help="Such as extractor:3.")],
    settings: Settings,
    force: Annotated[bool, Option("--force", help="Even if it is no better.")] = False,
) -> None:
    """Make a version the champion, if it beats the model that serves."""
    from docproc.storage.registry import serving
    from docproc.training.retraining import promotion, snapshot, steps

    role, _ = promotion.version_of(version)
    is_settled = force or serving(settings)[role] == version or promotion.has_won(version, settings)
    if not is_settled and (objections := steps.compare(version, snapshot.take(settings), settings)["objections"]):
        raise DocprocError(f"{version} was not promoted ({'; '.join(objections)}). --force promotes it all the same.")
    promotion.promote(version, settings, force=is_settled)
    say(f"{version} is the champion, from the next run on.")
    _mention_setting(role, settings)


@app.command()
@with_settings("home")
def rollback(settings: Settings, role: Role = "extractor") -> None:
    """Return to the champion before this one, or to the shipped model."""
    from docproc.training.retraining import promotion

    say(f"{promotion.roll_back(role, settings)} serves again, from the next run on.")
    _mention_setting(role, settings)


def _mention_setting(role: str, settings: Settings) -> None:
    if name := getattr(settings, role):
        say(f"The setting {role} names {name}, which serves until you remove it.")
