"""Generate the message packages that have no wheel, with rosidl, into the running virtual environment.

Each folder here that holds msg/, and perhaps srv/ or action/, is one package, with only the types that are used.
"""

import graphlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

PREFIX = Path(sys.prefix)
MANIFEST = """<package format="3">
  <name>{name}</name> <version>0.0.0</version> <description>For tests</description> <license>Apache-2.0</license>
  <maintainer email="tests@example.org">clutter_perception</maintainer>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
"""
CMAKE_LISTS = """cmake_minimum_required(VERSION 3.20)
project({name})
foreach(package ament_cmake rosidl_default_generators {dependencies})
  find_package(${{package}} REQUIRED)
endforeach()
file(GLOB messages RELATIVE ${{CMAKE_SOURCE_DIR}} msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces({name} ${{messages}} DEPENDENCIES {dependencies})
ament_export_dependencies(rosidl_default_runtime)
ament_package()
"""


def forget_build_host():
    """The wheels name include folders of the host that built them, and CMake rejects folders that do not exist."""
    for path in PREFIX.glob("share/*/cmake/export_*__rosidl_generator_pyExport.cmake"):
        path.write_text(re.sub(r'(INTERFACE_INCLUDE_DIRECTORIES) "/opt/python/.*"', r'\1 ""', path.read_text()))


def dependencies_of(package):
    text = "\n".join(path.read_text() for path in package.glob("*/*.*"))
    return set(re.findall(r"^(\w+)/", text, re.MULTILINE)) - {package.name}


def cmake(*arguments):
    path = os.pathsep.join([str(PREFIX / "bin"), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path, "AMENT_PREFIX_PATH": str(PREFIX)}
    done = subprocess.run(["cmake", *map(str, arguments)], env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)


def generate(package):
    print(f"Generating {package.name}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        source = shutil.copytree(package, Path(scratch, package.name))
        build = Path(scratch, "build")
        (source / "package.xml").write_text(MANIFEST.format(name=package.name))
        dependencies = " ".join(sorted(dependencies_of(package)))
        (source / "CMakeLists.txt").write_text(CMAKE_LISTS.format(name=package.name, dependencies=dependencies))
        options = {
            "CMAKE_PREFIX_PATH": PREFIX,
            "CMAKE_INSTALL_PREFIX": PREFIX,
            "Python3_EXECUTABLE": sys.executable,
            "PYTHON_INSTALL_DIR": os.path.relpath(sysconfig.get_path("purelib"), PREFIX),
            "BUILD_TESTING": "OFF",
        }
        cmake("-S", source, "-B", build, *(f"-D{name}={value}" for name, value in options.items()))
        cmake("--build", build, "--parallel", os.cpu_count(), "--target", "install")


if __name__ == "__main__":
    forget_build_host()
    packages = {folder.parent.name: folder.parent for folder in Path(__file__).parent.glob("*/msg")}
    graph = {name: dependencies_of(package) & packages.keys() for name, package in packages.items()}
    for name in graphlib.TopologicalSorter(graph).static_order():
        generate(packages[name])
