"""Reading the files that users type, and writing files that survive a kill."""

import os
import re
from pathlib import Path
from typing import Any

import yaml

from fod_ros.core.errors import InputError

MAX_TEXT_BYTES = 16 * 2**20
MAX_YAML_BYTES = 2**20
MAX_YAML_DEPTH = 32
MAX_YAML_VALUES = 100_000


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    try:
        if path.stat().st_size > limit:
            raise InputError(f"{path} is larger than the limit of {limit // 2**20} MB. Is it the right file?")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


class _StrictLoader(yaml.SafeLoader):
    """Refuses a repeated key, where PyYAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f"'{key.value}' is given twice", problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def _whole_number(loader: _StrictLoader, node: yaml.ScalarNode) -> int | str:
    return int(node.value) if re.fullmatch(r"[-+]?\d{1,30}", node.value) else str(node.value)


# YAML 1.1 reads 010 as eight, 1:30 as ninety, 2027-13-01 as a broken date and 1e-3 as text. People mean none of it.
_StrictLoader.add_constructor("tag:yaml.org,2002:int", _whole_number)
_StrictLoader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: str(node.value))
# A section whose lines are all commented out is empty; only a written null means none.
_StrictLoader.add_constructor("tag:yaml.org,2002:null", lambda _, node: None if node.value else {})
_StrictLoader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), list("-+0123456789.")
)


def parse_yaml(text: str, source: str) -> Any:
    try:
        _check_extent(text, source)
        return yaml.load(text, _StrictLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        remedy = "Fix the YAML there; it takes plain spaces, not tabs or non-breaking ones."
        raise InputError(f"{source}{line}: {error.problem}. {remedy}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{source} is not YAML text: {error}") from None


def _check_extent(text: str, source: str) -> None:
    """Counts values with aliases expanded, since a few nested aliases can stand for billions."""
    values = 0
    opened: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    for event in yaml.parse(text, yaml.SafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = values - before
        values += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(opened) > MAX_YAML_DEPTH or values > MAX_YAML_VALUES:
            raise InputError(f"{source} exceeds {MAX_YAML_DEPTH} levels or {MAX_YAML_VALUES} values. Simplify it.")


def read_yaml(path: Path) -> dict[str, Any]:
    content = parse_yaml(read_text(path, MAX_YAML_BYTES), str(path))
    if content is not None and not isinstance(content, dict):
        raise InputError(f"{path} must hold 'key: value' lines, with a space after each colon.")
    return content or {}


def write_atomically(path: Path, content: bytes, durable: bool = False) -> None:
    """A `durable` file also survives a power cut, at the cost of waiting for the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("wb") as file:
        file.write(content)
        if durable:
            file.flush()
            os.fsync(file.fileno())
    partial.replace(path)
