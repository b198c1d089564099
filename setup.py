"""One description for pip and for colcon. The name, version and maintainer are package.xml's."""

from glob import glob
from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

# `colcon build --symlink-install` runs a link to this file, in a folder that lacks requirements.txt.
SOURCE = Path(__file__).resolve().parent
MANIFEST = ElementTree.parse("package.xml")
NAME = MANIFEST.findtext("name")
REQUIREMENTS = [line for line in (SOURCE / "requirements.txt").read_text().splitlines() if not line.startswith("#")]

setup(
    name=NAME,
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    license=MANIFEST.findtext("license"),
    maintainer=MANIFEST.findtext("maintainer"),
    maintainer_email=MANIFEST.find("maintainer").get("email"),
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={f"{NAME}.model": ["bundled.npz"], f"{NAME}.precompiling": ["signatures.json"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", glob("launch/*.launch.py")),
        (f"share/{NAME}/config", glob("config/*.*")),
    ],
    zip_safe=False,
    install_requires=["numpy>=1.21", "opencv-python-headless>=4.5.4", *REQUIREMENTS],
    extras_require={
        "benchmark": ["mujoco>=3.4", "open3d", "pillow", "psutil"],
        "network": ["huggingface_hub", "onnx", "safetensors", "torch>=2.9"],
        "test": ["hypothesis", "onnx", "psutil", "pytest>=7", "scikit-learn"],
    },
    entry_points={
        "console_scripts": [
            f"clutter-perception = {NAME}.__main__:main",
            f"detector_node = {NAME}.ros.detector_node:main",
            f"planning_scene_bridge = {NAME}.ros.planning_scene_node:main",
            f"replay_node = {NAME}.ros.replay_node:main",
        ]
    },
)
