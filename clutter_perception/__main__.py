"""The start of the `clutter-perception` command."""

from .interrupts import run_interruptibly


def _run() -> None:
    from .cli import main  # only once Ctrl-C is handled

    main(prog_name="clutter-perception")


def main() -> None:
    run_interruptibly(_run)


if __name__ == "__main__":
    main()
