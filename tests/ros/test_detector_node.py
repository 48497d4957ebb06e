import cv2
import numpy as np
import psutil
import pytest
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import GetParameters
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage, Image

from fod_ros import Detector, msg
from fod_ros.datasets.reading import read_dataset
from fod_ros.nodes.graph import Graph
from fod_ros.nodes.messages import outgoing
from fod_ros.perception.photos import read_photo
from fod_ros.perception.suppression import iou
from fod_ros.wire import incoming

TOPIC = "/camera/color/image_raw"
INLET = f"/detector: {TOPIC}"


def rgb_message(image, stamp):
    message = outgoing.image(image[..., ::-1], stamp, "eye")
    message.encoding = "rgb8"
    return message


def connect(bench, publisher, message):
    heard = bench.listen(msg.Detections, "/detections")
    bench.until(lambda: heard, lambda: publisher.publish(message))
    return heard


def assert_boxes_come_back(bench, photos, quality):
    bench.start(Graph("detector"))
    publisher = bench.node.create_publisher(Image, TOPIC, quality)
    heard = connect(bench, publisher, rgb_message(photos[0][0], 1))
    overlaps = []
    for number, (image, truth) in enumerate(photos):
        stamp = 1_700_000_000_123_456_789 + number
        publisher.publish(rgb_message(image, stamp))
        bench.until(lambda stamp=stamp: incoming.stamp_of(heard[-1]) == stamp, seconds=20)
        found = incoming.detections(heard[-1])
        assert (found.frame_id, list(heard[-1].class_names)) == ("eye", ["cotton"])
        overlaps.extend(iou(found.boxes, truth).max(axis=1))
    assert len(overlaps) > 30
    assert np.mean(np.array(overlaps) > 0.5) > 0.65


def test_real_photos_give_boxes_with_their_stamps(bench, shared_data):
    samples = read_dataset(shared_data / "cotton", ["val"]).splits["val"][::12]
    images = [read_photo(sample.photo) for sample in samples]
    assert_boxes_come_back(
        bench, [(image, each.pixel_boxes(image)) for image, each in zip(images, samples, strict=True)], 5
    )


def test_a_best_effort_camera_is_heard(bench, renders):
    assert_boxes_come_back(bench, [(image, truth.boxes) for image, truth in renders], qos_profile_sensor_data)


def test_a_wrong_topic_and_a_broken_image_are_named_and_survived(bench, renders):
    bench.start(Graph("detector"))
    good, short = rgb_message(renders[0][0], 1), rgb_message(renders[0][0], 1)
    short.height += 1
    bench.node.create_publisher(Image, "/usb_cam/image_raw", 1)
    bench.until(lambda: "likely: /usb_cam/image_raw" in bench.messages[INLET])
    publisher = bench.node.create_publisher(Image, TOPIC, 1)
    bench.until(lambda: "does not fit" in bench.messages[INLET], lambda: publisher.publish(short))
    assert int(bench.value(INLET, "dropped")) > 0
    drawn = bench.listen(Image, "/detections/image")
    bench.until(lambda: drawn, lambda: publisher.publish(good))
    assert (drawn[0].width, drawn[0].encoding, incoming.stamp_of(drawn[0])) == (640, "bgr8", 1)


def test_parameters_lifecycle_and_a_compressed_camera(bench, renders):
    settings = ("-p", "autostart:=false", "-p", "detector.confidence:=0.7", "-p", "ros.topics.image:=/eye/compressed")
    bench.start(Graph("detector"), extra=settings)
    values = bench.call(GetParameters, "/detector/get_parameters", names=["detector.confidence"]).values
    assert values[0].double_value == 0.7
    message = CompressedImage(
        header=outgoing.header(9), format="png", data=cv2.imencode(".png", renders[0][0])[1].tobytes()
    )
    publisher, heard = (
        bench.node.create_publisher(CompressedImage, "/eye/compressed", 1),
        bench.listen(msg.Detections, "/detections"),
    )
    bench.until(
        lambda: int(bench.value("/detector: /eye/compressed", "received") or 0) > 10, lambda: publisher.publish(message)
    )
    assert not heard
    for transition in (Transition.TRANSITION_CONFIGURE, Transition.TRANSITION_ACTIVATE):
        assert bench.call(ChangeState, "/detector/change_state", transition=Transition(id=transition)).success
    bench.until(lambda: heard, lambda: publisher.publish(message))
    assert list(heard[0].scores) == pytest.approx(Detector("cotton", 0.7).detect(renders[0][0]).scores)


@pytest.mark.parametrize(("changes", "loopback_only"), [((), True), (("ros.discovery=subnet",), False)])
def test_a_node_listens_beyond_loopback_only_if_its_configuration_says_so(bench, changes, loopback_only):
    if not loopback_only and set(psutil.net_if_addrs()) != {"lo"}:
        pytest.skip("would announce a node on this machine's network; runs in CI's private one")
    bench.environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SUBNET"
    bench.start(Graph("detector", assignments=changes))
    bench.until(lambda: "/detector" in bench.statuses)
    addresses = {each.laddr.ip for each in psutil.Process(bench.processes["detector"].pid).net_connections()}
    assert (addresses == {"127.0.0.1"}) == loopback_only
