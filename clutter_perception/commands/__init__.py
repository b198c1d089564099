"""One module per subcommand of `clutter-perception`."""
