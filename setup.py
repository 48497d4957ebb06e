"""Builds the ROS messages for pip, with the same CMake that colcon runs."""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).parent.resolve()
MESSAGE_PACKAGES = {"fod_ros": ROOT, "tf2_msgs": ROOT / "cmake" / "tf2_msgs"}
DATA_FOLDERS = ["config", "launch", "models", "msg", "urdf", *Path().glob("config/*/"), *Path().glob("scenarios/*/")]
# A sourced ROS builds the messages with colcon; ours would be for the wrong distribution.
BUILDS_MESSAGES = "ROS_DISTRO" not in os.environ and find_spec("ament_package") is not None


class BuildMessages(build_ext):
    def run(self) -> None:
        wheels = next(
            folder for folder in Path(find_spec("ament_package").origin).parents if (folder / "share").is_dir()
        )
        prefix = Path(self.build_temp).resolve() / "prefix"
        for name, source in MESSAGE_PACKAGES.items():
            self._build(name, source, prefix, wheels)
            generated = next(prefix.glob(f"lib/*/*-packages/{name}"))
            # An editable install puts the checkout on the path, so the modules belong there.
            target = (ROOT if self.editable_mode else Path(self.build_lib)) / name
            for kind in (*generated.glob("msg"), *generated.glob("srv")):
                shutil.copytree(kind, target / kind.name, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.c"))
            for library in generated.glob("*.so"):
                shutil.copy(library, target)
            (target / "__init__.py").touch()
        data = self.distribution.data_files
        data.append(("lib", [str(library) for library in prefix.glob("lib/*.so")]))
        self.get_finalized_command("install_data").data_files = data
        if self.editable_mode:
            self.run_command("install_data")
            self.distribution.packages.append("tf2_msgs")

    def _build(self, name: str, source: Path, prefix: Path, wheels: Path) -> None:
        folder = prefix.parent / name
        shutil.rmtree(folder, ignore_errors=True)
        settings = {
            "CMAKE_BUILD_TYPE": "Release",
            "CMAKE_INSTALL_PREFIX": prefix,
            "CMAKE_PREFIX_PATH": wheels,
            "Python3_EXECUTABLE": sys.executable,
            "BUILD_TESTING": "OFF",
            "FOD_MESSAGES_ONLY": "ON",
        }
        environment = {**os.environ, "AMENT_PREFIX_PATH": str(wheels)}
        configure = [
            "-S",
            source,
            "-B",
            folder,
            "-G",
            "Ninja",
            *(f"-D{key}={value}" for key, value in settings.items()),
        ]
        for arguments in (configure, ["--build", folder, "--target", "install"]):
            subprocess.run(["cmake", *arguments], check=True, env=environment)

    def get_outputs(self) -> list[str]:
        return []

    def get_output_mapping(self) -> dict[str, str]:
        return {}


setup(
    ext_modules=[Extension("fod_ros.msg", sources=[])] if BUILDS_MESSAGES else [],
    cmdclass={"build_ext": BuildMessages},
    data_files=[
        ("share/ament_index/resource_index/packages", ["cmake/fod_ros"]),
        ("share/fod_ros", ["package.xml"]),
        *(
            (f"share/fod_ros/{folder}", sorted(str(path) for path in Path(folder).glob("*.*")))
            for folder in filter(Path.is_dir, map(Path, DATA_FOLDERS))
        ),
    ],
)
