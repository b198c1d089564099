"""The `detector_node` command."""

from typing import Any

from .running import run_node


def _create() -> Any:
    from .node import DetectorNode  # slow, so it waits until Ctrl-C is handled

    return DetectorNode()


def main() -> None:
    run_node(_create)


if __name__ == "__main__":
    main()
