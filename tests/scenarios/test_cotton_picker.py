"""The whole cell, with the real detector, through the command."""

import pytest

# No setting was chosen by looking at these.
UNSEEN_SEEDS = range(101, 111)
STANDING = ("--set", "platform.max_speed=0")


def test_a_short_row_is_picked_and_reported(fod, tmp_path):
    result = fod("sim", "cotton_picker", "--set", "platform.row_length=1.4", "--report", "out")
    metrics = result["metrics"]
    assert metrics["eligible_bolls"] >= 19
    assert metrics["picked_share"] >= 0.95
    assert metrics["position_rmse_m"] <= 0.006
    assert result["violations"] == 0
    assert sum(result["losses"].values()) + metrics["picked_bolls"] == 21
    page = (tmp_path / "out" / "report.html").read_text()
    assert page.count("data:image/") == 9
    assert "badly placed" in page


def test_a_seed_gives_the_same_run_twice(fod):
    first, second = (fod("sim", "cotton_picker", "--seed", 2, "--duration", 3)["metrics"] for _ in range(2))
    assert first == second
    assert first["picked_bolls"] > 0


@pytest.mark.acceptance
@pytest.mark.parametrize("seed", UNSEEN_SEEDS)
def test_the_default_row_meets_its_targets(fod, seed):
    result = fod("sim", "cotton_picker", "--seed", seed)
    metrics = result["metrics"]
    print(seed, metrics, result["losses"])
    assert metrics["distance_m"] >= 4.19
    assert metrics["picked_share"] >= 0.95
    assert metrics["seconds_per_boll"] <= 1.25
    assert metrics["position_rmse_m"] <= 0.006


@pytest.mark.acceptance
def test_standing_positions_meet_their_target(fod):
    runs = [fod("sim", "cotton_picker", "--seed", seed, *STANDING)["metrics"] for seed in UNSEEN_SEEDS]
    # A standing camera sees only a handful of bolls, so the seeds' tracks are pooled.
    pooled = (
        sum(run["tracks"] * run["position_rmse_m"] ** 2 for run in runs) / sum(run["tracks"] for run in runs)
    ) ** 0.5
    print(pooled, [(run["tracks"], run["position_rmse_m"]) for run in runs])
    assert pooled <= 0.0045
