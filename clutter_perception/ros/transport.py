"""The Fast DDS profile that the launch files give to the nodes which send images. It imports no ROS."""

import shutil
from collections.abc import Mapping
from pathlib import Path

_VARIABLE, _OLD_VARIABLE = "FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE"
_OLD_DISTRIBUTIONS = ("humble", "iron", "jazzy")  # later ones warn of the old variable
_OWN_CHOICES = (_VARIABLE, _OLD_VARIABLE, "FASTDDS_BUILTIN_TRANSPORTS")
_OWN_FILES = ("DEFAULT_FASTDDS_PROFILES.xml", "DEFAULT_FASTRTPS_PROFILES.xml")  # read from the working directory
_SHARED_MEMORY = Path("/dev/shm")
_LEAST_FREE_BYTES = 128 << 20  # each node takes 32 MB, and a Docker container has 64 MB by default


def profile_environment(config: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """The variables to add, for the profile in the folder `config`. None if the user has set Fast DDS up."""
    if any(name in environment for name in _OWN_CHOICES) or any(Path(name).exists() for name in _OWN_FILES):
        return {}
    if not _SHARED_MEMORY.is_dir() or shutil.disk_usage(_SHARED_MEMORY).free < _LEAST_FREE_BYTES:
        return {}
    variable = _OLD_VARIABLE if environment.get("ROS_DISTRO") in _OLD_DISTRIBUTIONS else _VARIABLE
    return {variable: str(config / "fastdds_images.xml")}
