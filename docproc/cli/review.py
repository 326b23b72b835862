"""`docproc review`."""

import secrets
from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Option

from docproc.cli.flags import with_settings
from docproc.cli.output import counted, say
from docproc.core.errors import UsageError
from docproc.core.settings import Settings


@with_settings("home")
def review(
    settings: Settings,
    apply: Annotated[Path | None, Option(metavar="FILE", help="Save these corrections, a JSON line each.")] = None,
    host: Annotated[str, Option(metavar="ADDRESS", help="To listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 8765,
) -> None:
    """Correct and decide documents, in a browser or from a file."""
    from docproc.review import bulk, server
    from docproc.review.service import Service
    from docproc.storage.warehouse.database import Warehouse

    with Warehouse(settings) as warehouse:
        if not settings.warehouse and not warehouse.exists():
            raise UsageError(f"There is no warehouse at {warehouse.name} yet. Start with `docproc run FOLDER`.")
        if apply:
            saved = bulk.apply(apply, warehouse, settings)
            statuses = Counter({record.id: record.status for record in saved}.values())
            say(
                ", ".join(
                    [f"Saved {counted(len(saved), 'correction')}", *(f"{n} {name}" for name, n in statuses.items())]
                )
                + "."
            )
            return
        token = settings.review_token or secrets.token_urlsafe(24)
        app, listener = server.application(Service(warehouse, settings), token), server.listen(host, port)
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
        # What follows # stays in the browser. A token from the settings is kept out of logs.
        say(f"Open {address} and enter the review_token." if settings.review_token else f"Open {address}#token={token}")
        server.serve(app, listener)
