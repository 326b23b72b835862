"""Names of files and folders that are never documents: hidden ones, what systems leave, and unfinished transfers."""

import re

_LITTER = re.compile(
    r"|\..*|~\$.*|.*:zone\.identifier|(eh)?thumbs\.db|desktop\.ini|icon\r"
    r"|__macosx|@eadir|\$recycle\.bin|system volume information|lost\+found|.*_\$folder\$|_success",
    re.IGNORECASE | re.DOTALL,
)
_UNFINISHED = (".part", ".partial", ".filepart", ".crdownload", ".tmp")


def is_litter(path: str) -> bool:
    """For a path below a source, or inside an archive. One that ends in a slash marks a folder."""
    *folders, name = path.split("/")
    names = [*(folder for folder in folders if folder.strip(".")), name]
    return any(map(_LITTER.fullmatch, names)) or name.lower().endswith(_UNFINISHED)
