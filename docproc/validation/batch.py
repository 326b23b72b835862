"""What is expected of a run as a whole. A miss holds no document back: it alerts a person."""

from collections.abc import Sequence

from msgspec import Struct

from docproc.core.settings import Settings
from docproc.storage.warehouse.figures import Batch


class Bound(Struct, frozen=True):
    """A figure of the run, and the most that it may be."""

    code: str
    value: float
    most: float
    message: str  # if it is more


def bounds(batch: Batch, recent: Sequence[Batch], settings: Settings) -> list[Bound]:
    """None for a run too small for its shares to mean anything."""
    if batch.documents < settings.alert_min_documents:
        return []

    def share(code: str, count: int, what: str, most: float) -> Bound:
        value = count / batch.documents
        message = f"{count:,} of {batch.documents:,} documents ({value:.0%}) {what}; the most expected is {most:.0%}"
        return Bound(code, value, most, message)

    found = [
        share("rejected_share", batch.rejected, "were rejected", settings.alert_rejected_share),
        share("review_share", batch.in_review, "are in review", settings.alert_review_share),
    ]
    weight = sum(earlier.payable for earlier in recent)
    if min(weight, batch.payable) >= settings.alert_min_documents:
        usual = sum(earlier.confidence * earlier.payable for earlier in recent) / weight
        message = f"The mean confidence is {batch.confidence:.2f}, against {usual:.2f} in recent runs"
        found.append(Bound("confidence_drift", abs(batch.confidence - usual), settings.alert_confidence_drift, message))
    return found
