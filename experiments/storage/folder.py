"""An output folder. Its manifest lists the files that are ours, and no other file is ever replaced."""

import hashlib
import tempfile
from collections.abc import Callable
from pathlib import Path

from pydantic import BaseModel, ValidationError

from topicrates.experiments.errors import InputError

MANIFEST = ".topicrates.json"


class Manifest(BaseModel):
    """`files` maps each name to the hash of what we wrote; `source` is the digest of its inputs."""

    owner: str
    source: str = ""
    files: dict[str, str] = {}


def check_folder(folder: Path, owner: str, names: list[str]) -> Manifest:
    """The folder's manifest, if `owner` may write the files `names` there. Creates the folder."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder")
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / MANIFEST
    try:
        manifest = Manifest.model_validate_json(path.read_bytes()) if path.exists() else Manifest(owner=owner)
    except ValidationError:
        raise InputError(f"{path} is damaged; choose another folder") from None
    check_owner(folder, manifest.owner, owner)
    foreign = [name for name in names if name not in manifest.files and (folder / name).exists()]
    if foreign:
        raise InputError(f"{folder} holds {', '.join(foreign)}, not written by us; choose another folder")
    return manifest


def check_owner(folder: Path, found: str, owner: str) -> None:
    if found != owner:
        raise InputError(f"{folder} holds the results of {found!r}, not {owner!r}; choose another folder")


def publish(folder: Path, owner: str, names: list[str], source: str, write: Callable[[Path], None]) -> None:
    """Have `write` make the files `names`, unless the folder already has them from the same `source`.

    Each file is replaced whole. Files of ours that are no longer wanted go, unless someone edited them.
    """
    old = check_folder(folder, owner, names)
    if old.source == source and all(_hash(folder / name) == old.files.get(name) for name in names):
        return
    with tempfile.TemporaryDirectory(dir=folder, prefix=".writing-") as temporary:
        staging = Path(temporary)
        write(staging)
        files = {name: _hash(staging / name) for name in names}
        # Claim the names first: a run killed below must still know them as its own.
        _save(Manifest(owner=owner, files={**old.files, **files}), staging, folder)
        for name in names:
            (staging / name).replace(folder / name)
        for name in old.files.keys() - files.keys():
            if Path(name).name == name and _hash(folder / name) == old.files[name] != "":
                (folder / name).unlink()
        _save(Manifest(owner=owner, source=source, files=files), staging, folder)


def _save(manifest: Manifest, staging: Path, folder: Path) -> None:
    (staging / MANIFEST).write_text(manifest.model_dump_json(indent=1) + "\n", encoding="utf-8")
    (staging / MANIFEST).replace(folder / MANIFEST)


def _hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16] if path.is_file() else ""
