"""The `replay_node` command."""

from typing import Any

from .running import run_node


def _create() -> Any:
    from .replay import ReplayNode  # slow, so it waits until Ctrl-C is handled

    return ReplayNode()


def main() -> None:
    run_node(_create)


if __name__ == "__main__":
    main()
