"""Where a pretrained network's files are."""

from pathlib import Path


def pretrained_folder(name: str, revision: str | None, *further_files: str) -> Path:
    """Asked for file by file at a commit's hash, what is cached needs no call to the hub.

    Some networks are loaded in mid-run, so a failure is no DocprocError: it must not stop the invoices.
    """
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import hf_hub_download

    try:
        files = ("config.json", "model.safetensors", *further_files)
        paths = [hf_hub_download(name, file, revision=revision) for file in files]
    except (OSError, ValueError) as error:
        raise ConnectionError(f"{name} could not be downloaded: {error}") from error
    return Path(paths[0]).parent
