"""A cell's world for a user's own Gazebo: free-running, with its topics mapped for ros_gz_bridge."""

from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

import yaml

from fod_ros.core.config import CellConfig, TopicsConfig
from fod_ros.sim.gazebo.robot import add, camera_sensor, gazebo_robot
from fod_ros.sim.gazebo.sdf import add_system, write_world
from fod_ros.sim.scene import Scene

_NAMESPACE = "/sim"
# Each is a ROS type and Gazebo's for it.
_IMAGE, _INFO = ("sensor_msgs/msg/Image", "Image"), ("sensor_msgs/msg/CameraInfo", "CameraInfo")
_NUMBER = ("std_msgs/msg/Float64", "Double")
_FEEDBACK_RATE = 50


def export_world(folder: Path, scene: Scene, config: CellConfig, rate: float) -> dict[str, Path]:
    topics, frames, bridge = TopicsConfig(), config.frames, []

    def bridged(topic: str, kinds: tuple[str, str], theirs: str = "", direction: str = "GZ_TO_ROS") -> str:
        names = {"ros_topic_name": f"{_NAMESPACE}/{topic}", "gz_topic_name": theirs or f"{_NAMESPACE}/{topic}"}
        bridge.append(
            {**names, "ros_type_name": kinds[0], "gz_type_name": f"gz.msgs.{kinds[1]}", "direction": direction}
        )
        return names["gz_topic_name"]

    def sensor(name: str, kind: str, topic: str, info: str, is_right: bool = False) -> Element:
        pose = scene.right_camera_pose if is_right else scene.camera_pose
        element = camera_sensor(name, kind, topic, config.camera.frame, scene.camera, pose, scene.clip, rate)
        lens, projection = next(element.iter("camera")), scene.cameras[is_right].projection
        add(lens, "camera_info_topic", bridged(info, _INFO))
        if is_right:
            keys = {"p_fx": (0, 0), "p_fy": (1, 1), "p_cx": (0, 2), "p_cy": (1, 2), "tx": (0, 3)}
            # Gazebo counts from pixel corners.
            values = {key: projection[place] + 0.5 * (place[1] == 2) for key, place in keys.items()}
            add(lens, "lens", {"projection": values})
        return element

    sensors = [sensor("colour", "camera", bridged(topics.image, _IMAGE), topics.camera_info)]
    if config.camera.ranging == "depth":
        sensors.append(sensor("depth", "depth_camera", bridged(topics.depth, _IMAGE), topics.named("depth_info")))
    elif config.camera.ranging == "stereo":
        sensors.append(sensor("right", "camera", bridged(topics.right_image, _IMAGE), topics.named("right_info"), True))
    robot = gazebo_robot(scene, sensors)
    systems = SubElement(robot, "gazebo")
    bridged("clock", ("rosgraph_msgs/msg/Clock", "Clock"), "/clock")
    add_system(
        systems, "JointStatePublisher", {"topic": bridged(topics.joint_states, ("sensor_msgs/msg/JointState", "Model"))}
    )
    odometry = {
        "odom_topic": bridged(topics.odometry, ("nav_msgs/msg/Odometry", "Odometry")),
        "tf_topic": bridged("tf", ("tf2_msgs/msg/TFMessage", "Pose_V")),
        "odom_frame": frames.fixed,
        "robot_base_frame": frames.base,
    }
    add_system(systems, "OdometryPublisher", {**odometry, "dimensions": 3, "odom_publish_frequency": _FEEDBACK_RATE})
    for name in (joint.get("name", "") for joint in robot.findall("joint") if joint.get("type") != "fixed"):
        is_posed = name in scene.joints
        topic = bridged(f"joints/{name}/{'position' if is_posed else 'speed'}", _NUMBER, direction="ROS_TO_GZ")
        held = {"use_velocity_commands": True, "initial_position": scene.joints[name]} if is_posed else {}
        kind = "JointPositionController" if is_posed else "JointController"
        add_system(systems, kind, {"joint_name": name, "topic": topic, **held})
    world = write_world(folder, scene, robot, real_time=True, systems=("SceneBroadcaster", "UserCommands"))
    (folder / "bridge.yaml").write_text(yaml.safe_dump(bridge, sort_keys=False))
    return {"world": world, "bridge": folder / "bridge.yaml"}
