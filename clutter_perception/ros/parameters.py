"""A group of settings as a node's ROS parameters."""

from array import array
from collections.abc import Callable
from dataclasses import Field
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from ..config import Group
from ..errors import ClutterError


def declare_settings(node: Node, defaults: Group, apply: Callable[[Group], None]) -> Group:
    """Declare every setting, and return the values given at start.

    Later changes go to `apply`, which may refuse them with a ClutterError.
    """
    given = {}
    for name, default, spec in defaults.leaves():
        # Declared without its range at first, so that a bad value at start gets the settings' own one-line error.
        value = list(default) if isinstance(default, tuple) else default
        given[name] = _plain(node.declare_parameter(name, value, ParameterDescriptor(dynamic_typing=True)).value)
        if given[name] is None:
            raise ClutterError(f"{name} has no value; leave it out for its default, {spec.default!r}")
    current = defaults.updated(given)
    for name, _, spec in current.leaves():
        node.set_descriptor(name, _descriptor(spec, node.get_parameter(name)))

    def on_change(parameters: list[Parameter]) -> SetParametersResult:
        nonlocal current
        try:
            changed = current.updated({each.name: _plain(each.value) for each in parameters if each.name in given})
            apply(changed)
        except ClutterError as error:
            return SetParametersResult(successful=False, reason=str(error))
        current = changed
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(on_change)
    return current


def _plain(value: Any) -> Any:
    return tuple(value) if isinstance(value, list | array) else value


def _descriptor(spec: Field[Any], parameter: Parameter) -> ParameterDescriptor:
    """Typed dynamically, so that 3 serves for 3.0. The settings check the types."""
    low, high = spec.metadata["low"], spec.metadata["high"]
    descriptor = ParameterDescriptor(
        type=parameter.type_.value, description=spec.metadata["description"], dynamic_typing=True
    )
    if choices := spec.metadata["choices"]:
        descriptor.additional_constraints = f"One of {', '.join(choices)}"
    elif low is not None and isinstance(spec.default, float):
        descriptor.floating_point_range = [FloatingPointRange(from_value=float(low), to_value=float(high))]
    elif low is not None:
        descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
    return descriptor
