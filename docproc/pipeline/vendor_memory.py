"""A run's one snapshot of what is known about vendors. It lies in the store, named by its content."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import msgspec

from docproc.core.settings import Settings
from docproc.core.vendors import Vendor, Vendors
from docproc.storage.store import Store


def listed_vendors(settings: Settings) -> list[Vendor]:
    if not settings.vendors:
        return []
    from docproc.storage.vendor_list import read_vendor_list

    return read_vendor_list(Path(settings.vendors))


class Snapshot:
    def __init__(self, vendors: Sequence[Vendor]) -> None:
        self._content = msgspec.msgpack.encode(vendors)
        self.key = f"vendors/{hashlib.sha256(self._content).hexdigest()[:32]}" if vendors else None

    def save(self, store: Store) -> None:
        if self.key:
            store.put(self.key, self._content)


def load_vendors(key: str | None, store: Store) -> Vendors:
    return Vendors(msgspec.msgpack.decode(store.get(key), type=list[Vendor]) if key else ())
