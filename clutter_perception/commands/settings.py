import click


@click.command()
def settings() -> None:
    """List what --set can change, with the defaults."""
    from ..config import Config
    from ..grasping.gripper import GraspConfig
    from ..training.recipe import Recipe

    for title, group in (("Detection", Config()), ("Grasps", GraspConfig()), ("Training", Recipe())):
        formatter = click.HelpFormatter(max_width=120)
        with formatter.section(title):
            rows = [
                (f"{name}={str(value).lower()}", spec.metadata["description"]) for name, value, spec in group.leaves()
            ]
            formatter.write_dl(rows, col_max=40)
        click.echo(formatter.getvalue())
