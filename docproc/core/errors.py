"""Errors that a user can act on. Each carries its exit code."""

from typing import Literal

RejectionCode = Literal["empty", "corrupt", "encrypted", "unsupported", "too_large", "timeout"]


class DocprocError(Exception):
    """The job itself failed."""

    exit_code = 1


class UsageError(DocprocError):
    """Wrong arguments or settings."""

    exit_code = 2


class UnreadableFileError(DocprocError):
    """One file cannot be read. It becomes a `rejected` record, and the job goes on."""

    def __init__(self, code: RejectionCode, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message
