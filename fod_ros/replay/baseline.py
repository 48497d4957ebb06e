"""Whether a replay did worse than another."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel, FiniteFloat, ValidationError

from fod_ros.core.errors import InputError, choices
from fod_ros.core.files import read_text

Metrics = Mapping[str, float | None]
_HIGHER_IS_BETTER = ("ap50", "ap", "precision", "recall", "tracked_objects")
_LOWER_IS_BETTER = ("position_rmse_m", "id_switches", "duplicate_tracks", "false_tracks")
# These follow from precision and recall.
_DERIVED = ("a_rate", "f_rate", "m_rate", "miss_rate")


class _Saved(BaseModel):
    metrics: dict[str, FiniteFloat | None]


def read_baseline(path: Path) -> Metrics:
    try:
        metrics = _Saved.model_validate_json(read_text(path)).metrics
    except ValidationError as failure:
        error = failure.errors()[0]
        cause = f"{'.'.join(map(str, error['loc']))} {error['msg']}".strip()
        example = '{"metrics": {"ap50": 0.8}}'
        raise InputError(f"{path}: {cause}. Give the results.json of a replay, or a file like {example}.") from None
    known = (*_HIGHER_IS_BETTER, *_LOWER_IS_BETTER)
    for name in metrics.keys() - {*known, *_DERIVED}:
        raise InputError(f"{path} has the unknown metric '{name}'. {choices(name, known)}")
    if all(metrics.get(name) is None for name in known):
        raise InputError(f"{path} has no metric to hold a replay to. Make it with --labels, or from a bag with truth.")
    return metrics


def regressions(metrics: Metrics, baseline: Metrics, tolerance: float) -> list[str]:
    """`tolerance` is a share of each baseline figure. A metric that is no longer measured has regressed."""
    worse = []
    for name in (*_HIGHER_IS_BETTER, *_LOWER_IS_BETTER):
        value, before, sign = metrics.get(name), baseline.get(name), 1 if name in _HIGHER_IS_BETTER else -1
        if before is not None and (value is None or sign * (before - value) > tolerance * abs(before)):
            worse.append(f"{name} is {'not measured' if value is None else f'{value:.4g}'}, against {before:.4g}")
    return worse
