"""Unpacking a downloaded archive, whatever it holds, without touching anything else."""

import shutil
import stat
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from sixpose.errors import SixposeError, describe
from sixpose.files import drafted, writing
from sixpose.progress import progress_bar


def unpack(archive: Path, folder: Path) -> None:
    """Add a zip's files to a folder, without a top folder of the same name. Files that are there stay as they are.

    Each file appears whole, so a run that was stopped goes on where it was. A path that leaves the folder, a link,
    or more than the disk holds is refused before anything is written.
    """
    try:
        with zipfile.ZipFile(archive) as content, progress_bar(f"unpacking {archive.name}") as show:
            wanted = [(each, _place(archive, each, folder)) for each in content.infolist() if not each.is_dir()]
            # The objects come last, since it is they that make a folder a dataset.
            new = sorted(
                ((m, p) for m, p in wanted if not p.exists()), key=lambda pair: pair[1].name == "models_info.json"
            )
            needed, free = sum(member.file_size for member, _ in new), shutil.disk_usage(folder.parent).free
            if needed > free:
                raise SixposeError(f"{archive}: it unpacks to {needed / 1e9:.1f} GB, and the disk has {free / 1e9:.1f}")
            for done, (member, path) in enumerate(new, 1):
                with drafted(path) as draft, writing(path), content.open(member) as source, draft.open("wb") as target:
                    shutil.copyfileobj(source, target)
                show(done / len(new), f"{done} files")
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        archive.unlink()
        raise SixposeError(f"{archive}: damaged, and removed; fetch it again: {describe(error)}") from error


def _place(archive: Path, member: zipfile.ZipInfo, folder: Path) -> Path:
    parts = PurePosixPath(member.filename.replace("\\", "/")).parts
    path = folder.joinpath(*parts[parts[0] == folder.name and len(parts) > 1 :])
    if stat.S_ISLNK(member.external_attr >> 16) or not path.resolve().is_relative_to(folder.resolve()):
        raise SixposeError(
            f"{archive}: {member.filename!r} is a link, or leads out of its folder; nothing was unpacked"
        )
    return path
