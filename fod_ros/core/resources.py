"""Where the shipped models, configurations and URDFs are."""

from functools import cache
from pathlib import Path

from fod_ros.core.errors import InputError, choices


@cache
def share() -> Path:
    """The checkout, or share/fod_ros under the prefix that pip or colcon installed into."""
    package = Path(__file__).resolve().parents[1]
    for folder in (package.parent, *(prefix / "share" / "fod_ros" for prefix in package.parents)):
        if (folder / "package.xml").is_file():
            return folder
    raise InputError(f"The data files of fod_ros are not installed near {package}. Install the package again.")


def shipped(folder: str, suffix: str) -> dict[str, Path]:
    return {path.name.split(".")[0]: path for path in sorted((share() / folder).glob(f"*{suffix}"))}


def is_name(text: str) -> bool:
    """Whether this names something shipped, rather than a file."""
    return not any(mark in text for mark in "./")


def find(name_or_path: str | Path, folder: str, suffix: str) -> Path:
    if isinstance(name_or_path, str) and is_name(name_or_path):
        names = shipped(folder, suffix)
        if name_or_path not in names:
            raise InputError(
                f"'{name_or_path}' is not among the shipped {folder}. {choices(name_or_path, names)} "
                f"Or give the path of a {suffix} file."
            )
        return names[name_or_path]
    path = Path(name_or_path).expanduser()
    if not path.is_file():
        raise InputError(f"There is no file {path}. Give the path of a {suffix} file, or a shipped name.")
    return path
