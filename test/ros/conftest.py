"""Fixtures for tests of the node in another process. They import ROS only when a test asks for them."""

import contextlib
import functools

import pytest


@pytest.fixture(scope="session")
def frames():
    """Rendered boxes on a table, by seed and options."""
    from clutter_perception.training.rendering import render_scene

    view = {"layout": "boxes", "size": (320, 240), "focal": 262.5, "pitch": 42.0, "roll": 0.0, "sensor": "clean"}
    return functools.cache(lambda seed=0, **options: render_scene(seed, **view | options))


@pytest.fixture(scope="session")
def ros():
    pytest.importorskip("rclpy", reason="ROS 2 is not installed")
    from rig import Ros

    with contextlib.closing(Ros()) as ros:
        yield ros


@pytest.fixture(scope="session")
def shared_node(ros):
    from rig import NodeProcess

    with contextlib.closing(NodeProcess(ros, "/shared")) as node:
        node.wait_until_ready()
        yield node


@pytest.fixture
def node(shared_node):
    """The node that most tests share, with its default parameters."""
    yield shared_node
    shared_node.restore()
    assert shared_node.process.poll() is None, shared_node.log
    assert "Traceback" not in shared_node.log, shared_node.log


@pytest.fixture
def closing():
    with contextlib.ExitStack() as stack:
        yield lambda thing: stack.enter_context(contextlib.closing(thing))


@pytest.fixture
def cameras(ros, frames, closing):
    """Makes cameras, by default on the shared node's own topics."""
    from rig import FakeCamera

    return lambda *topics, frame=None, **options: closing(FakeCamera(ros, frame or frames(), *topics, **options))


@pytest.fixture
def camera(node, cameras):
    """A camera that the shared node is known to answer."""
    camera = cameras()
    node.answer(camera)
    return camera


@pytest.fixture
def cell():
    """A namespace of its own for nodes in this process."""
    import rclpy
    from moveit_rig import Cell

    rclpy.init()
    cell = Cell()
    yield cell
    for node in list(cell.nodes):
        cell.stop(node)
    cell.executor.shutdown()
    rclpy.shutdown()
