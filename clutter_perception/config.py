"""The detector's settings. ROS parameters are these fields, under the same dotted names."""

from collections.abc import Iterator, Mapping
from dataclasses import Field, dataclass, field, fields, replace
from typing import Any, TypeVar

from .errors import ClutterError

Group = TypeVar("Group", bound="Settings")


def setting(
    default: Any, description: str, low: float | None = None, high: float | None = None, choices: tuple[str, ...] = ()
) -> Any:
    """A field with its description, and its inclusive range or its choices."""
    return field(default=default, metadata={"description": description, "low": low, "high": high, "choices": choices})


@dataclass(frozen=True)
class Settings:
    """A group of settings that checks itself. A field is a `setting` or another group."""

    def __post_init__(self) -> None:
        for name, value, spec in self.leaves():
            low, high, choices = (spec.metadata[key] for key in ("low", "high", "choices"))
            kind = type(spec.default)
            if not isinstance(value, (int, float) if kind is float else kind):
                raise ClutterError(f"{name} must be of type {kind.__name__}, not {value!r}")
            if low is not None and not low <= value <= high:
                raise ClutterError(f"{name} must be between {low} and {high}, not {value}")
            if choices and value not in choices:
                raise ClutterError(f"{name} must be one of {', '.join(choices)}, not {value!r}")

    def leaves(self) -> Iterator[tuple[str, Any, Field[Any]]]:
        """Each setting's dotted name, value and field."""
        for spec in fields(self):
            value = getattr(self, spec.name)
            if isinstance(value, Settings):
                yield from ((f"{spec.name}.{name}", *rest) for name, *rest in value.leaves())  # type: ignore[misc]
            else:
                yield spec.name, value, spec

    def updated(self: Group, changes: Mapping[str, Any]) -> Group:
        """A copy with some settings changed, by dotted name."""
        known = [name for name, _, _ in self.leaves()]
        if unknown := [name for name in changes if name not in known]:
            raise ClutterError(f"there is no setting {unknown[0]}; choose from {', '.join(known)}")
        values = {name: value for name, value in changes.items() if "." not in name}
        for spec in fields(self):
            group, prefix = getattr(self, spec.name), f"{spec.name}."
            if isinstance(group, Settings):
                inner = {name.removeprefix(prefix): value for name, value in changes.items() if name.startswith(prefix)}
                try:
                    values[spec.name] = group.updated(inner)
                except ClutterError as error:
                    raise ClutterError(prefix + str(error).removeprefix(prefix)) from None
        return replace(self, **values)


@dataclass(frozen=True)
class DepthConfig(Settings):
    min: float = setting(0.1, "Nearer readings are ignored, in metres", 0.0, 100.0)
    max: float = setting(12.0, "Farther readings are ignored, in metres", 0.0, 100.0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min >= self.max:
            raise ClutterError(f"depth.min ({self.min}) must be below depth.max ({self.max})")


@dataclass(frozen=True)
class ObjectConfig(Settings):
    min_size: float = setting(0.02, "An object whose longest side is shorter becomes clutter, in metres", 0.0, 100.0)
    max_size: float = setting(10.0, "An object whose longest side is longer becomes clutter, in metres", 0.0, 100.0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_size >= self.max_size:
            raise ClutterError(f"objects.min_size ({self.min_size}) must be below objects.max_size ({self.max_size})")


@dataclass(frozen=True)
class HypothesisConfig(Settings):
    count: int = setting(60, "How many of the best object hypotheses go to the CRF", 1, 300)
    groups: bool = setting(True, "Propose learned groups and single faces, besides the paper's face pairs")
    completion: bool = setting(True, "Extend cuboids over their hidden parts")


@dataclass(frozen=True)
class CrfConfig(Settings):
    inference: str = setting(
        "milp", "The MILP, its rounded LP relaxation, or greedy choice", choices=("milp", "lp", "greedy")
    )
    gap: float = setting(0.001, "Relative gap at which SCIP stops", 0.0, 1.0)
    node_limit: int = setting(200, "Work limit: branch-and-bound nodes", 1, 1_000_000)
    time_limit: float = setting(1.0, "Backstop on SCIP's time, in seconds", 0.001, 3600.0)
    cuboid_pairs: bool = setting(True, "Use the view obstruction and intersection terms")
    smoothness: bool = setting(True, "Use the smoothness term between superpixels")
    coupling: bool = setting(True, "Use the membership and occlusion terms, which join cuboids and clutter")


@dataclass(frozen=True)
class Config(Settings):
    depth: DepthConfig = field(default_factory=DepthConfig)
    objects: ObjectConfig = field(default_factory=ObjectConfig)
    hypotheses: HypothesisConfig = field(default_factory=HypothesisConfig)
    crf: CrfConfig = field(default_factory=CrfConfig)
    threads: int = setting(2, "Most threads that detection may use; results do not depend on it", 1, 64)
