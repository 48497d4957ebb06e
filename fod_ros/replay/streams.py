"""Which of a bag's topics plays which part. The parts are named as the keys of ros.topics."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import takewhile
from operator import eq
from typing import Any

from fod_ros.core.config import CameraConfig, TopicsConfig, calibration_beside
from fod_ros.core.errors import InputError, choices
from fod_ros.replay.bag import Bag
from fod_ros.replay.recording import Setup
from fod_ros.wire import cell_messages
from fod_ros.wire.channels import Channel

_IMAGES = ("Image", "CompressedImage")
_DEPTH_MARKS = ("16UC1", "32FC1", "64FC1", "compressedDepth")
_FEEDBACK = {"odometry": "Odometry", "joint_states": "JointState", "inputs": "DigitalIO"}
_FEEDBACK |= {"battery": "BatteryState", "fix": "NavSatFix"}
# These go by name alone.
_NAMED = {
    "tf": ("TFMessage", "tfMessage"),
    "tf_static": ("TFMessage", "tfMessage"),
    cell_messages.TRUE_DETECTIONS: ("Detections",),
    cell_messages.TRUE_TARGETS: ("Targets",),
    cell_messages.TARGETS: ("Targets",),
    cell_messages.STEPS: ("Step",),
}


def recorded_setup(bag: Bag) -> Setup | None:
    topics = _called(_of_kind(bag, "String"), cell_messages.CONFIGURATION)
    return next(filter(None, (Setup.parse(each.data) for each in bag.first_messages(topics).values())), None)


def parts_of(camera: CameraConfig, feedback: Iterable[Channel]) -> list[str]:
    """All that a cell can use."""
    return [*camera.streams, *(channel.topic for channel in feedback), *_NAMED]


def find_streams(bag: Bag, configured: TopicsConfig, parts: Collection[str]) -> dict[str, str]:
    """A part that nothing plays is left out, except `image`, without which nothing can be done."""
    images = [topic for topic in _of_kind(bag, *_IMAGES) if not topic.endswith("/zstd")]
    firsts = bag.first_messages([topic for topic in images if not _is_drawn(topic)] or images)
    depths = [topic for topic, message in firsts.items() if _is_depth(topic, message)]
    colours = [topic for topic in firsts if topic not in depths]
    found: dict[str, str] = {}

    def choose(key: str, candidates: Sequence[str], likeness: Callable[[str], Any]) -> None:
        if key in parts and (topic := _chosen(bag, key, getattr(configured, key), candidates, likeness)):
            found[key] = topic

    def frame(topic: str) -> str:
        return str(firsts[topic].header.frame_id)

    def near_image(topic: str) -> int:
        return _shared_start(topic, found["image"])

    def choose_calibration(key: str, image: str) -> None:
        # Another camera's calibration would give wrong positions without a word.
        infos = bag.first_messages(_of_kind(bag, "CameraInfo"))
        own = [t for t, info in infos.items() if info.header.frame_id == frame(image) or t == calibration_beside(image)]
        named = _called(list(infos), getattr(configured, key) or "") if _is_set(key, getattr(configured, key)) else []
        choose(key, named or own, lambda topic: _shared_start(topic, image))

    choose("image", colours, lambda topic: "right_image" in parts and "left" in topic)
    if "image" not in found:
        held = ", ".join(f"{topic} ({bag.kinds[topic]}, {count})" for topic, count in bag.counts.items())
        what = "has no colour or mono images that can be read" if any(bag.counts.values()) else "is empty"
        raise InputError("\n".join((f"{bag.path} {what}. Its topics: {held or 'none'}.", *bag.problems)))
    choose("right_image", [topic for topic in colours if not topic.startswith(found["image"])], lambda t: "right" in t)
    choose("depth", depths, lambda topic: (near_image(topic), frame(topic) == frame(found["image"])))
    for key, image in (("camera_info", "image"), ("right_info", "right_image"), ("depth_info", "depth")):
        if key in parts and image in found and (image != "depth" or frame(found[image]) != frame(found["image"])):
            choose_calibration(key, found[image])
    for key, kind in _FEEDBACK.items():
        choose(key, [topic for topic in _of_kind(bag, kind) if not topic.endswith("outputs")], near_image)
    for name in _NAMED.keys() & parts:
        topics = _called(
            [topic for topic in _of_kind(bag, *_NAMED[name]) if ("/truth/" in topic) == ("/" in name)], name
        )
        if topics:
            found[name] = max(topics, key=near_image)
    for name in set(parts) - _NAMED.keys() - TopicsConfig.model_fields.keys():
        if topics := _called([topic for topic, count in bag.counts.items() if count], name):
            found[name] = max(topics, key=near_image)
    return dict(sorted(found.items()))


def _chosen(
    bag: Bag, key: str, name: str | None, candidates: Sequence[str], likeness: Callable[[str], Any]
) -> str | None:
    named = _called(candidates, name) if name else []
    if name and _is_set(key, name):
        if candidates and not named:
            raise InputError(f"The bag has no {key} topic '{name}'. {choices(name, candidates)}")
        candidates = named
    # A stream that is there both raw and compressed is one stream.
    pool = [topic for topic in candidates if topic.rpartition("/compressed")[0] not in candidates]
    # A default name must not take a camera's depth or calibration from another camera.
    order = -1 if key in _FEEDBACK else 1
    ranks = {topic: (likeness(topic), topic in named)[::order] for topic in pool}
    best = [topic for topic in pool if ranks[topic] == max(ranks.values())]
    if len(best) > 1:
        option = f"--set ros.topics.{key}=TOPIC" + (", or fod replay's --topic" if key == "image" else "")
        listed = "".join(f"\n  {topic} ({bag.counts[topic]} messages)" for topic in best)
        raise InputError(f"The bag has several {key} topics. Choose one with {option}:{listed}")
    return best[0] if best else None


def _is_set(key: str, name: str | None) -> bool:
    return bool(name != TopicsConfig.model_fields[key].default)


def _is_drawn(topic: str) -> bool:
    return topic.removesuffix("/compressed").endswith("detections/image")


def _shared_start(first: str, second: str) -> int:
    """How many namespaces two topics have in common."""
    return len(list(takewhile(bool, map(eq, first.split("/"), second.split("/")))))


def _of_kind(bag: Bag, *names: str) -> list[str]:
    return [topic for topic, kind in bag.kinds.items() if kind.rpartition("/")[2] in names and bag.counts[topic]]


def _called(topics: Sequence[str], name: str) -> list[str]:
    """The topic of that very name, or else those that have it under some namespace."""
    exact = [topic for topic in topics if topic.lstrip("/") == name.lstrip("/")]
    return exact or [topic for topic in topics if topic.endswith(f"/{name}")]


def _is_depth(topic: str, message: Any) -> bool:
    layout = message.format if hasattr(message, "format") else message.encoding
    return any(mark in layout for mark in _DEPTH_MARKS) or ("mono16" in layout and "depth" in topic)
