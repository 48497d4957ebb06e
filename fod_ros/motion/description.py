"""The robot's URDF: the user's arm, mounted on the base, with the tool and the camera added."""

from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from fod_ros.core import resources
from fod_ros.core.config import CameraConfig, Mount
from fod_ros.core.errors import InputError, choices
from fod_ros.motion.config import ArmConfig

TOOL_FRAME = "fod_tool"
MAX_URDF_BYTES = 16 * 2**20


def read_urdf(name_or_path: str) -> tuple[Path, Element]:
    """One tree of links."""
    path = resources.find(name_or_path, "urdf", ".urdf")
    if path.stat().st_size > MAX_URDF_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_URDF_BYTES // 2**20} MB. Is it the right file?")
    try:
        robot = ElementTree.parse(path).getroot()
    except (ElementTree.ParseError, OSError, ValueError) as error:
        raise InputError(f"{path} is not readable XML: {error}. Fix the URDF there.") from None
    if any("xacro" in element.tag for element in robot.iter()):
        raise InputError(f"{path} is a xacro file. Expand it first: xacro {path.name} > robot.urdf")
    if len(roots := root_links(robot)) != 1:
        raise InputError(f"{path} must be one tree of links, but its roots are {sorted(roots)}. Check its joints.")
    return path, robot


def root_links(robot: Element) -> list[str]:
    children = {child.get("link") for child in robot.findall("joint/child")}
    return [name for link in robot.findall("link") if (name := link.get("name", "")) not in children]


def robot_description(arm: ArmConfig, base: str, camera: CameraConfig) -> str:
    path, robot = read_urdf(arm.urdf)
    links = [link.get("name", "") for link in robot.findall("link")]
    if arm.tip not in links:
        raise InputError(f"arm.tip: {path} has no link '{arm.tip}'. {choices(arm.tip, links)}")
    (root,) = root_links(robot)

    if base in links and arm.mount == Mount():
        _keep_only_below(robot, base)
        if arm.tip not in (link.get("name") for link in robot.findall("link")):
            raise InputError(f"In {path}, arm.tip '{arm.tip}' does not hang from frames.base '{base}'. Set arm.mount.")
    else:
        # Many arms call their own foot base_link, as the platform that carries them does.
        rename_link(robot, base, f"arm_{base}")
        SubElement(robot, "link", name=base)
        fix_link(robot, base, f"arm_{base}" if root == base else root, arm.mount)
    SubElement(robot, "link", name=TOOL_FRAME)
    fix_link(robot, arm.tip, TOOL_FRAME, Mount(xyz=arm.tool_offset))
    if camera.mount:
        if camera.frame in links:
            raise InputError(f"Both {path} and camera.mount place '{camera.frame}'. Set camera.mount to null.")
        SubElement(robot, "link", name=camera.frame)
        if camera.link and camera.link not in links:
            raise InputError(f"camera.link: {path} has no link '{camera.link}'. {choices(camera.link, links)}")
        fix_link(robot, camera.link or base, camera.frame, camera.mount)
    return ElementTree.tostring(robot, encoding="unicode")


def link_of(joint: Element, end: str) -> str:
    """The name of a joint's 'parent' or 'child'."""
    return next((part.get("link", "") for part in joint.findall(end)), "")


def rename_link(robot: Element, old: str, new: str) -> None:
    for named in (*robot.findall("link"), *robot.findall("joint/parent"), *robot.findall("joint/child")):
        named.attrib = {key: new if value == old else value for key, value in named.attrib.items()}


def chain_to_tool(robot: Element) -> list[Element]:
    """The joints from the base to the tool, fixed ones included."""
    by_child = {link_of(joint, "child"): joint for joint in robot.findall("joint")}
    chain, link = list[Element](), TOOL_FRAME
    while link in by_child:
        chain.insert(0, by_child.pop(link))
        link = link_of(chain[0], "parent")
    return chain


def _keep_only_below(robot: Element, top: str) -> None:
    kept, joints = {top}, robot.findall("joint")
    while children := {link_of(joint, "child") for joint in joints if link_of(joint, "parent") in kept} - kept:
        kept |= children
    for joint in joints:
        if link_of(joint, "parent") not in kept:
            robot.remove(joint)
    for link in robot.findall("link"):
        if link.get("name") not in kept:
            robot.remove(link)


def fix_link(robot: Element, parent: str, child: str, mount: Mount) -> None:
    joint = SubElement(robot, "joint", name=f"{child}_mount", type="fixed")
    SubElement(joint, "parent", link=parent)
    SubElement(joint, "child", link=child)
    SubElement(joint, "origin", xyz=" ".join(map(str, mount.xyz)), rpy=" ".join(map(str, mount.rpy)))
