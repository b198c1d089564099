"""The detector node. The executor's thread receives and reports, and a worker prepares the newest frame.

A pool detects, and a second worker tracks and publishes in order. At most two frames are in work at once.
"""

import logging
import os
import traceback
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import Any

from ament_index_python import get_package_share_directory
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from std_srvs.srv import Trigger

from ..detector import Detector
from ..errors import ClutterError
from ..geometry.pose import Pose
from ..model.model import Model
from ..model.store import load_model
from .captures import Capture
from .diagnostics import Diagnostics
from .health import ERROR, WARN, Health, Problem, doubts, summary
from .inputs import Inputs, choose_camera
from .on_demand import DetectService
from .outputs import Outputs
from .parameters import declare_settings
from .pipeline import Pipeline, Prepared
from .robot_inputs import follow_robot
from .self_filter import LookUp, SelfFilter
from .settings import NodeSettings
from .transforms import Transforms
from .warm_up import ready_detector
from .worker import Worker

_GRAPH_PERIOD_S = 0.25
_DIAGNOSTICS_PERIOD_S = 1.0
_STOP_PATIENCE_S = 2.0
_THREADS_FOR_TWO_FRAMES = 4  # one detection keeps two cores nearly busy, and has little use for more
_STARTING = Problem(WARN, "starting: loading or compiling the kernels")


class RosLog(logging.Handler):
    """Passes the library's log, such as its notice that it compiles, to a node's."""

    def __init__(self, node: Node) -> None:
        super().__init__()
        self._logger = node.get_logger()

    def emit(self, record: logging.LogRecord) -> None:
        self._logger.info(record.getMessage())


class DetectorNode(Node):
    _worker: Worker  # the last thing to be made: rclpy also destroys a node whose start has failed

    def __init__(self, look_up: LookUp | None = None, **options: Any) -> None:
        """`look_up` takes the place of TF. The options are rclpy's."""
        super().__init__("clutter_perception", **options)
        library_log = logging.getLogger("clutter_perception")
        self._log_handler = RosLog(self)
        library_log.addHandler(self._log_handler)
        library_log.setLevel(logging.INFO)
        self._frame_id = ""
        self._detector: Detector | None = None  # until the worker has compiled it
        self._failure: Exception | None = None
        self._transforms = look_up
        self._health = Health(self._log)
        self._inputs = Inputs(self, self._on_capture)
        self._robot = SelfFilter(self._look_up, get_package_share_directory)
        self._pipeline = Pipeline(self._look_up, self._robot)
        self._settings = declare_settings(self, NodeSettings(), self._apply)
        model = load_model(self._settings.model or None)
        self._outputs = Outputs(self)
        self._diagnostics = Diagnostics(self, self._inputs, self._health)
        self._service = DetectService(self, self._inputs.assembler.clear)
        self._serve_grasps()
        self.create_service(Trigger, "~/clear", self._on_clear)
        follow_robot(self, self._robot, lambda: self._pipeline.fixed_frame, self._try_tf)
        self._apply(self._settings)
        steady = Clock(clock_type=ClockType.STEADY_TIME)  # faults must be reported while simulated time stands still
        self.create_timer(_GRAPH_PERIOD_S, self._watch, clock=steady)
        self.create_timer(_DIAGNOSTICS_PERIOD_S, self._diagnose, clock=steady)
        self._detecting = ThreadPoolExecutor(2, "detect")
        self._publisher = Worker()
        self._worker = Worker(partial(self._start, model))

    def destroy_node(self) -> None:
        workers = (self._worker, self._publisher) if hasattr(self, "_worker") else ()
        if not all(worker.stop(_STOP_PATIENCE_S) for worker in workers):
            os._exit(0)  # the compiler cannot be interrupted, and crashes if Python shuts down around it
        if workers:
            self._detecting.shutdown()
        logging.getLogger("clutter_perception").removeHandler(self._log_handler)
        super().destroy_node()

    def _apply(self, settings: NodeSettings) -> None:
        """Whatever can refuse comes first, so that a refused change changes nothing."""
        detector, choice = None, self._inputs.choice
        if settings.model != self._settings.model:
            if self._detector is None:
                raise ClutterError("the model cannot change until the node is ready")
            detector = Detector(settings.model or None, settings.config)
        if settings.camera != choice.settings:
            choice = choose_camera(settings.camera)
        self._inputs.check(settings.input)
        if settings.target_frame or settings.tf.robot_root:
            self._need_tf()
        if detector is not None:
            self._detector = detector
        self._settings = settings
        self._inputs.settings, self._inputs.choice = settings.input, choice
        self._inputs.refresh()

    def _serve_grasps(self) -> None:
        if find_spec("grasping_msgs") is None:
            self.get_logger().info("grasping_msgs is not installed, so there is no find_objects action")
            return
        from .grasp_server import serve_grasps

        serve_grasps(self, self._service)

    def _need_tf(self) -> None:
        self._transforms = self._transforms or Transforms(self).look_up

    def _try_tf(self) -> None:
        with suppress(ClutterError):  # each look-up then reports it
            self._need_tf()

    def _on_clear(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._pipeline.clear()
        response.success, response.message = True, "the next frame starts afresh"
        return response

    def _watch(self) -> None:
        if self._failure is not None:
            raise self._failure
        self._inputs.refresh()
        self._service.expire(self._settings.detect_timeout, self._why_no_result)

    def _on_capture(self, capture: Capture) -> None:
        if capture.spans_two_frames:
            self._try_tf()
        if self._settings.continuous or self._service.wants(capture):
            self._worker.offer(partial(self._detect, capture))

    def _start(self, model: Model) -> None:
        try:
            detector = ready_detector(model, self._settings)
        except Exception as error:
            self._failure = error  # for the main thread to end with
        else:
            self._detector = detector
            self.get_logger().info("ready")

    def _detect(self, capture: Capture) -> None:
        settings, detector = self._settings, self._detector
        if detector is None:
            return
        with self._reporting_errors():
            prepared = self._pipeline.prepare(capture, detector, settings)
            scene = self._detecting.submit(prepared.detect)
            for doubt in self._robot.doubts():
                self._health.report(WARN, doubt)
            self._publisher.hand_over(partial(self._publish, replace(prepared, detect=scene.result)))
            if settings.threads < _THREADS_FOR_TWO_FRAMES or not settings.continuous:
                wait([scene])  # so the next frame takes no core from this one

    def _publish(self, prepared: Prepared) -> None:
        """This runs while the next frame is detected."""
        capture, settings = prepared.capture, prepared.settings
        with self._reporting_errors():
            result = self._pipeline.track(prepared)
            self._outputs.publish(result, settings.marker_lifetime if settings.continuous else 0.0)
            self._service.offer(result)
            self._diagnostics.count_result(capture)
            for doubt in doubts(result.scene, result.frame_id, settings):
                self._health.report(WARN, doubt)
            if result.frame_id != self._frame_id:
                self._frame_id = result.frame_id
                self.get_logger().info(f"publishing in frame '{result.frame_id}'")  # the launch file reads this line

    def _look_up(self, target: str, source: str, stamp_ns: int, timeout: float) -> Pose:
        if self._transforms is None:
            raise ClutterError("tf2_ros cannot be imported")
        return self._transforms(target, source, stamp_ns, timeout)

    @contextmanager
    def _reporting_errors(self) -> Iterator[None]:
        """No frame stops the node."""
        try:
            yield
        except ClutterError as error:
            self._health.report(ERROR, str(error))
        except Exception as error:
            self._pipeline = Pipeline(self._look_up, self._robot)  # the tracker may be half-way through an update
            self._health.report(ERROR, f"internal error: {error!r}", f"\n{traceback.format_exc()}")

    def _diagnose(self) -> None:
        self._diagnostics.check_inputs(starting=self._detector is None)
        self._diagnostics.publish(self._problems(), "running" if self._settings.continuous else "waiting for ~/detect")

    def _problems(self) -> list[Problem]:
        return self._health.problems() + ([] if self._detector else [_STARTING])

    def _why_no_result(self) -> str:
        return summary(self._problems()) or "no frame taken after the call has arrived"

    def _log(self, problem: Problem) -> None:
        # rclpy ties a severity to each line of code that logs.
        if problem.level == ERROR:
            self.get_logger().error(problem.text)
        else:
            self.get_logger().warning(problem.text)
