from dataclasses import replace

import pytest

from fod_ros.cells import configure
from fod_ros.cells.line_clearer.wiring import BATTERY
from fod_ros.core.errors import InputError
from fod_ros.perception.model_file import choose_file
from fod_ros.replay.types import make, outgoing

SPAN = """name: 14
length: 80
sag: 2
fittings:
  - {kind: Spacer, at: 40, keep_out: 0.5}
  - {kind: clamp, at: 0}
  - {kind: spacer, at: 60, passable: no}
"""


@pytest.fixture
def with_span(clearer, tmp_path):
    def read(text, *changes):
        (tmp_path / "span.yaml").write_text(text)
        (tmp_path / "my.yaml").write_text("span_file: span.yaml\n")
        return clearer.configure(tmp_path / "my.yaml", changes)

    return read


def test_a_span_file_gives_keep_outs_and_barriers(with_span):
    span = with_span(SPAN).span
    assert span.name == "14"
    assert [each.zone for each in span.fittings[:2]] == [pytest.approx((39.45, 40.55)), pytest.approx((-0.35, 0.35))]
    assert span.track == pytest.approx((0.05, 59.95))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("at: 40", "at: 40000", "beyond the span's length"),
        ("at: 40", "at: 60.05", "overlaps"),
        ("keep_out", "keepout", "keep_out"),
        ("sag: 2", "sag: 200", "Give both in metres"),
        ("sag: 2", "sag: 6", "cannot stop on a slope"),
        ("at: 0", "at: 0.9", "span.start"),
        ("name", "format_version: 2\nname", "format_version"),
        (SPAN[SPAN.index("fittings") :], "", "'fittings' is missing"),
    ],
)
def test_a_mistake_in_it_is_named(with_span, old, new, message):
    with pytest.raises(InputError, match=message):
        with_span(SPAN.replace(old, new))


def test_a_recording_holds_the_span_itself(with_span, tmp_path):
    config = with_span(SPAN)
    (tmp_path / "span.yaml").unlink()
    assert configure("line_clearer", None, (), config.model_dump(mode="json")) == config


def test_a_real_machine_does_not_arm_on_the_example_span_or_mount(clearer, with_span):
    model = choose_file("powerline", "float").info
    assert len(clearer.bars(clearer.configure(), model)) == 2
    assert clearer.bars(with_span(SPAN, "camera.mount={xyz: [0.2, 0.06, 0.3], rpy: [-1.86, 0, -1.57]}"), model) == []


def test_a_model_that_knows_no_nests_is_refused(clearer):
    with pytest.raises(InputError, match="nests would be cut"):
        clearer.machine(clearer.configure(), ("kite", "balloon"))


def test_the_battery_may_give_a_share_or_a_charge_but_not_a_percentage():
    state = make("sensor_msgs/BatteryState", header=outgoing.header(5), percentage=float("nan"), charge=3, capacity=12)
    assert BATTERY.read(state).charge == 0.25
    with pytest.raises(InputError, match="from 0 to 1"):
        BATTERY.read(replace(state, percentage=85.0))
