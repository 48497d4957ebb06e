"""Bags written by other libraries and by ROS itself, whole and damaged."""

import hashlib
import shutil
import sqlite3

import numpy as np
import pytest
from mcap.writer import CompressionType
from mcap.writer import Writer as McapWriter
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from fod_ros import Camera, InputError
from fod_ros.core.config import CameraConfig, TopicsConfig
from fod_ros.replay.bag import Bag
from fod_ros.replay.streams import find_streams, parts_of
from fod_ros.replay.types import TYPES, outgoing
from fod_ros.replay.writing import BagWriter
from fod_ros.wire.images import decode_colour, decode_depth

IMAGE, COUNT = "sensor_msgs/msg/Image", 40


def picture(number):
    return np.random.default_rng(number).integers(0, 255, (240, 320, 3), np.uint8)


def serialised(number):
    return bytes(TYPES.serialize_cdr(outgoing.image(picture(number), number + 1, "eye"), IMAGE))


def write_ros2(path, storage, compression="NONE", numbers=range(COUNT)):
    writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
    writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    with writer:
        connection = writer.add_connection("/image", IMAGE, typestore=TYPES)
        for number in numbers:
            writer.write(connection, number, serialised(number))
    return next(file for file in path.iterdir() if file.name != "metadata.yaml")


def write_bare_mcap(path, **options):
    """With no definition of its type."""
    with path.open("wb") as file:
        writer = McapWriter(file, **options)
        writer.start("ros2")
        channel = writer.register_channel("/image", "cdr", writer.register_schema(IMAGE, "", b""))
        for number in range(COUNT):
            writer.add_message(channel, number, serialised(number), number)
        writer.finish()
    return path


def write_ros1(path, compression=None):
    types, writer = get_typestore(Stores.ROS1_NOETIC), rosbag1.Writer(path)
    if compression:
        writer.set_compression(writer.CompressionFormat[compression])
    with writer:
        connection = writer.add_connection("/image", IMAGE, typestore=types)
        for number in range(COUNT):
            message = outgoing.image(picture(number), number + 1, "eye")
            message.header = types.types["std_msgs/msg/Header"](number, message.header.stamp, "eye")
            writer.write(connection, number, types.serialize_ros1(message, IMAGE))
    return path


WRITERS = {
    "sqlite3": lambda path: write_ros2(path / "a", "SQLITE3"),
    "sqlite3, zstd file": lambda path: write_ros2(path / "a", "SQLITE3", "FILE"),
    "sqlite3, zstd messages": lambda path: write_ros2(path / "a", "SQLITE3", "MESSAGE"),
    "mcap": lambda path: write_ros2(path / "a", "MCAP"),
    "mcap, zstd chunks": lambda path: write_ros2(path / "a", "MCAP", "STORAGE"),
    "mcap, lz4": lambda path: write_bare_mcap(path / "a.mcap", compression=CompressionType.LZ4),
    "mcap, no chunks": lambda path: write_bare_mcap(path / "a.mcap", use_chunking=False, use_statistics=False),
    "ros1": lambda path: write_ros1(path / "a.bag"),
    "ros1, lz4": lambda path: write_ros1(path / "a.bag", "LZ4"),
}


def read(path):
    """How many of the pictures were read, in order and unchanged, and the problems."""
    with Bag(path) as bag:
        messages = bag.first_messages(["/image"])
        records = list(bag.records(["/image"]))
        assert bag.counts["/image"] - len(records) in ((0, 1) if bag.problems else (0,))
        assert (decode_colour(messages["/image"]) == picture(0)).all()
        assert all((decode_colour(bag.decode(record)) == picture(n)).all() for n, record in enumerate(records[:-1]))
        return len(records), " ".join(bag.problems)


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_every_storage_is_read_whole_and_gives_its_start_when_cut_off(tmp_path, write):
    file = write(tmp_path)
    assert read(file.parent) == (COUNT, "")
    file.write_bytes(file.read_bytes()[: int(0.7 * file.stat().st_size)])
    (file.parent / "metadata.yaml").unlink(missing_ok=True)
    count, problems = read(file.parent)
    assert COUNT / 2 <= count < COUNT
    assert "cut off" in problems


def test_a_split_bag_is_read_in_order_and_a_lost_part_is_named(tmp_path):
    (tmp_path / "split").mkdir()
    for part in range(12):
        write_ros2(tmp_path / str(part), "MCAP", numbers=[part]).rename(tmp_path / "split" / f"run_{part}.mcap")
    assert read(tmp_path / "split") == (12, "")
    names = [f"run_{part}.mcap" for part in range(14)]
    (tmp_path / "split/metadata.yaml").write_text(f"rosbag2_bagfile_information:\n  relative_file_paths: {names}")
    (tmp_path / "split/run_12.mcap").touch()
    assert all(cause in read(tmp_path / "split")[1] for cause in ("run_12.mcap is empty", "lists run_13.mcap"))


def test_messages_left_in_a_write_ahead_log_are_recovered_and_the_bag_is_untouched(tmp_path):
    file = write_ros2(tmp_path / "live", "SQLITE3", numbers=range(3))
    recorder = sqlite3.connect(file)
    recorder.execute("PRAGMA journal_mode = WAL")
    with recorder:
        recorder.execute("INSERT INTO messages (topic_id, timestamp, data) VALUES (1, 3, ?)", [serialised(3)])
    crashed = shutil.copytree(file.parent, tmp_path / "crashed")
    recorder.close()
    before = {path: hashlib.sha256(path.read_bytes()).digest() for path in crashed.iterdir()}
    assert read(crashed) == (4, "")
    assert {path: hashlib.sha256(path.read_bytes()).digest() for path in crashed.iterdir()} == before


def test_what_is_no_bag_is_named(tmp_path):
    with pytest.raises(InputError, match=r"no \.mcap"):
        Bag(tmp_path)
    (tmp_path / "notes.mcap").write_text("hello")
    with pytest.raises(InputError, match="is not an MCAP"):
        Bag(tmp_path)


CDR, TALKER = {"/test_topic": 3, "/array_topic": 4}, {"/topic": 10, "/rosout": 10, "/parameter_events": 0}
CONVERT = {"a_empty": 100, "b_basictypes": 50}
SERVICES = {"/test_topic1": 1, "/test_topic2": 1, "/events/write_split": 0}
SERVICES |= {f"/test_service{number}/_service_event": 4 for number in (1, 2)}
SPLIT = dict(zip((3 * letter for letter in "ABCDEFGH"), (804, 742, 742, 753, 804, 772, 731, 726), strict=True))
SPOT = ("camera/hand_color", "camera/frontleft", "camera/hand_mono", "depth/frontleft")
PUBLIC = {
    "ros2/v1_db3_cdr_test": (CDR, 155979811),
    "ros2/v3_db3_cdr_test": (CDR, 155979811),
    "ros2/v4_db3_talker": (TALKER, 4531096768),
    "ros2/v4_mcap_talker": (TALKER, 4531096768),
    "ros2/v4_db3_empty": ({"/rosout": 0, "/parameter_events": 0}, 0),
    "ros2/v4_db3_split": (SPLIT, 1998),
    "ros2/v5_db3_convert_a": (CONVERT, 100000000),
    "ros2/v5_mcap_convert_a": (CONVERT, 100000000),
    "ros2/v6_mcap_seek": ({"topic1": 5}, 400000000),
    "ros2/v7_db3_cdr_test": (CDR, 151137181),
    "ros2/v7_mcap_cdr_test": (CDR, 151137181),
    "ros2/v8_db3_services": (SERVICES, 70633730),
    "ros2/v8_mcap_services": (SERVICES, 70653944),
    "ros2/v5_db3_images": ({"/image": 3}, 2000000000),
    "ros1/spot_raw.bag": ({f"/spot/{name}/image": 1 for name in SPOT}, 1407654071),
    "ros1/spot_compressed.bag": ({f"/spot/{name}/image/compressed": 1 for name in SPOT}, 1381195959),
    "ros1/spot_compressedDepth.bag": ({"/spot/depth/frontleft/image/compressedDepth": 1}, 0),
    "ros1/aruco_images.bag": ({"/raspicam_node/image/compressed": 1, "/raspicam_node/camera_info": 15}, 856282292),
    "ros1/robot_localization_test1.bag": (
        {"/imu/data": 11865, "/husky_velocity_controller/odom": 3952, "/fix": 989},
        395307116140,
    ),
}


@pytest.mark.parametrize("name", PUBLIC)
def test_the_public_bags_have_their_stated_counts(shared_data, name):
    counts, span = PUBLIC[name]
    with Bag(shared_data / "rosbags" / name) as bag:
        assert {topic: count for topic, count in bag.counts.items() if count} == {t: n for t, n in counts.items() if n}
        assert sum(1 for _ in bag.records(bag.counts)) == sum(counts.values())
        assert (bag.end - bag.start, bag.problems) == (span, [])


def test_real_compressed_depth_decodes_to_exactly_the_raw_image(shared_data):
    depths = []
    for name, suffix in (("raw", ""), ("compressed", "/compressed"), ("compressedDepth", "/compressedDepth")):
        with Bag(shared_data / "rosbags" / "ros1" / f"spot_{name}.bag") as bag:
            depths += map(decode_depth, bag.first_messages([f"/spot/depth/frontleft/image{suffix}"]).values())
    assert [(np.count_nonzero(depth), depth.max()) for depth in depths] == [(65429, 4820)] * 3
    assert (np.ptp(depths, axis=0) == 0).all()


def test_the_public_bags_with_images_replay(fod, shared_data):
    def replay(name, *more, **options):
        return fod("replay", shared_data / "rosbags" / name, "--model", "cotton", *more, **options)

    assert replay("ros2/v5_db3_images")["frames"] == 3
    assert replay("ros1/aruco_images.bag")["frames"] == 1
    assert replay("ros1/spot_compressed.bag", "--topic", "/spot/camera/hand_color/image/compressed")["frames"] == 1
    choices = replay("ros1/spot_raw.bag", status=2)["error"]
    assert [name in choices for name in SPOT] == [True, True, True, False]
    assert "is empty" in replay("ros2/v4_db3_empty", status=2)["error"]
    assert "/rosout" in replay("ros2/v4_mcap_talker", status=2)["error"]


def test_separate_recordings_in_one_folder_are_not_merged(tmp_path):
    for name in ("2024-05-01-10-00-00.bag", "2025-01-07-16-30-00.bag"):
        write_ros1(tmp_path / name)
    with pytest.raises(InputError, match="several recordings"):
        Bag(tmp_path)


def test_depth_and_calibration_come_from_the_chosen_camera(tmp_path):
    writer, depth = BagWriter(tmp_path / "bag", ""), np.ones((4, 4), np.uint16)
    for camera in ("/camera", "/rear/camera"):
        writer.write(f"{camera}/color/image_raw", outgoing.image(picture(0), 1, "eye"), 1)
        writer.write(f"{camera}/aligned_depth_to_color/image_raw", outgoing.image(depth, 1, "eye"), 1)
        writer.write(f"{camera}/color/camera_info", outgoing.camera_info(Camera.ideal(4, 4, 1), 1, "eye"), 1)
    writer.close()
    with Bag(tmp_path / "bag") as bag:
        topics = TopicsConfig(image="/rear/camera/color/image_raw", inputs="plc/inputs")
        assert [topic[:6] for topic in find_streams(bag, topics, parts_of(CameraConfig(), ())).values()] == [
            "/rear/"
        ] * 3
