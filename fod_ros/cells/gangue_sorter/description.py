"""The sorter's URDF: the conveyor's, with the camera and the gates where the configuration puts them."""

from collections.abc import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from fod_ros.cells.gangue_sorter.config import SorterConfig
from fod_ros.core.config import Mount
from fod_ros.motion.description import fix_link, read_urdf, rename_link, root_links

# A flap is hinged this high above the belt. At rest it points downstream, and it swings down by FLAP_SWING.
FLAP_SWING = 1.5
_HINGE_HEIGHT, _FLAP_LENGTH = 0.2, 0.4


def flap_joint(gate: int) -> str:
    return f"flap_{gate}_mount"


def describe(config: SorterConfig, hinged: bool = False) -> str:
    """Only a simulator knows where the flaps are, so for anyone else they are fixed at rest."""
    robot, base, gates = read_urdf(config.belt.urdf)[1], config.frames.base, config.gates
    rename_link(robot, root_links(robot)[0], base)
    assert config.camera.mount
    _attach(robot, base, config.camera.frame, config.camera.mount)
    distances = gates.each("distance").tolist()
    if gates.kind == "nozzles":
        link, _ = _attach(robot, base, "nozzles", Mount(xyz=(min(distances), gates.centre, -0.08)))
        _box(link, "visual", (0.04, gates.count * gates.pitch, 0.06), 0)
    for gate, distance in enumerate(distances if gates.kind == "flaps" else ()):
        place = distance, gates.right_edge + (gate + 0.5) * gates.pitch, _HINGE_HEIGHT
        link, joint = _attach(robot, base, f"flap_{gate}", Mount(xyz=place))
        for part in ("visual", "collision"):
            _box(link, part, (_FLAP_LENGTH, 0.96 * gates.pitch, 0.02), _FLAP_LENGTH / 2)
        if hinged:
            joint.set("type", "revolute")
            SubElement(joint, "axis", xyz="0 1 0")
            SubElement(joint, "limit", lower="-0.1", upper=str(FLAP_SWING + 0.1), effort="2000", velocity="60")
            inertial = SubElement(link, "inertial")
            SubElement(inertial, "origin", xyz=f"{_FLAP_LENGTH / 2} 0 0")
            SubElement(inertial, "mass", value="2")
            SubElement(inertial, "inertia", ixx="0.003", iyy="0.027", izz="0.029", ixy="0", ixz="0", iyz="0")
    return ElementTree.tostring(robot, encoding="unicode")


def _attach(robot: Element, parent: str, name: str, mount: Mount) -> tuple[Element, Element]:
    """The new link, and its joint."""
    link = SubElement(robot, "link", name=name)
    fix_link(robot, parent, name, mount)
    return link, robot[-1]


def _box(link: Element, part: str, size: Sequence[float], x: float) -> None:
    element = SubElement(link, part)
    SubElement(element, "origin", xyz=_words((x, 0, 0)))
    SubElement(SubElement(element, "geometry"), "box", size=_words(size))
    if part == "visual":
        SubElement(SubElement(element, "material", name="gate"), "color", rgba="0.95 0.45 0.08 1")


def _words(values: Sequence[float]) -> str:
    return " ".join(map(str, values))
