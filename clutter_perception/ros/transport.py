"""The Fast DDS profile that the launch files give to the nodes which send images. It imports no ROS."""

import shutil
from collections.abc import Mapping
from pathlib import Path

_PROFILE_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")  # the second until Jazzy
_OWN_CHOICES = (*_PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS")
_OWN_FILES = ("DEFAULT_FASTDDS_PROFILES.xml", "DEFAULT_FASTRTPS_PROFILES.xml")  # read from the working directory
_SHARED_MEMORY = Path("/dev/shm")
_LEAST_FREE_BYTES = 128 << 20  # each node takes 32 MB, and a Docker container has 64 MB by default


def profile_environment(config: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """The variables to add, for the profile in the folder `config`. None if the user has set Fast DDS up."""
    if any(name in environment for name in _OWN_CHOICES) or any(Path(name).exists() for name in _OWN_FILES):
        return {}
    if not _SHARED_MEMORY.is_dir() or shutil.disk_usage(_SHARED_MEMORY).free < _LEAST_FREE_BYTES:
        return {}
    return dict.fromkeys(_PROFILE_VARIABLES, str(config / "fastdds_images.xml"))
