"""A node in its own process, and a camera to feed it over DDS. Every wait is for a condition."""

import itertools
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import GetParameters, SetParametersAtomically
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_srvs.srv import Trigger

from clutter_perception.messages.pairing import stamp_ns
from clutter_perception.ros.conversions import depth_message, header_at, image_message, info_message
from clutter_perception.ros.inputs import OWN_TOPICS
from clutter_perception.ros.outputs import TOPICS
from clutter_perception.ros.settings import NodeSettings

ROOT = Path(__file__).parents[2]
PRESETS = str(ROOT / "config" / "cameras.yaml")
PATIENCE_S, COMPILE_PATIENCE_S = 45, 400
OPTICAL = "test_optical_frame"


class Ros:
    """The test's own node. It spins only while the test waits, so tests need no locks."""

    def __init__(self):
        self.context = rclpy.Context()
        rclpy.init(context=self.context, args=[], signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node("tester", context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)

    def until(self, condition, poke=None, period=0.1, explain=str, patience=PATIENCE_S):
        """The condition's first true value. `poke` is called every `period` seconds meanwhile."""
        deadline, poked = time.monotonic() + patience, -np.inf
        while not (value := condition()):
            assert time.monotonic() < deadline, f"waited in vain\n{explain()}"
            if poke and time.monotonic() - poked >= period:
                poked = time.monotonic()
                poke()
            self.executor.spin_once(timeout_sec=min(period, 0.02))
        return value

    def start_call(self, service_type, name, **fields):
        client = self.node.create_client(service_type, name)
        self.until(client.service_is_ready)
        return client.call_async(service_type.Request(**fields))

    def call(self, service_type, name, **fields):
        future = self.start_call(service_type, name, **fields)
        self.until(future.done)
        return future.result()

    def close(self):
        self.node.destroy_node()
        rclpy.shutdown(context=self.context)


class Process:
    def __init__(self, *command, env=None):
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=env)
        self._lines = []
        self._reader = threading.Thread(target=lambda: [self._lines.append(line) for line in self.process.stdout])
        self._reader.start()

    @property
    def log(self):
        return "".join(self._lines)

    def wait(self):
        status = self.process.wait(PATIENCE_S)
        self._reader.join()
        return status

    def close(self):
        self.process.send_signal(signal.SIGINT)
        try:
            self.wait()
        finally:
            self.process.kill()
            self.process.stdout.close()


def node_command(module, *ros_arguments, **parameters):
    pairs = [("-p", f"{name.replace('__', '.')}:={value}") for name, value in parameters.items()]
    options = [*ros_arguments, *itertools.chain(*pairs)]
    return sys.executable, "-m", f"clutter_perception.ros.{module}", "--ros-args", *options


class NodeProcess(Process):
    """In keyword arguments, two underscores stand for the dot of a parameter's name."""

    def __init__(self, ros, namespace, *ros_arguments, command=None, env=None, **parameters):
        own_command = node_command("detector_node", "-r", f"__ns:={namespace}", *ros_arguments, **parameters)
        super().__init__(*command or own_command, env=env)
        self.ros, self.name = ros, f"{namespace}/clutter_perception"
        self.statuses, self.received, self._changed = [], {}, set()
        self._subscriptions = {"": ros.node.create_subscription(DiagnosticArray, "/diagnostics", self._on_status, 50)}
        self.listen("detections")

    def _on_status(self, array):
        self.statuses += [status for status in array.status if status.name == f"{self.name[1:]}: detector"]

    def until(self, condition, poke=None, **options):
        def alive_and_true():
            assert self.process.poll() is None, self.log
            return condition()

        return self.ros.until(alive_and_true, poke, explain=lambda: self.log[-4000:], **options)

    def wait_until_ready(self):
        self.until(lambda: "]: ready" in self.log, patience=COMPILE_PATIENCE_S)

    def listen(self, *topics, qos=50):
        for topic in set(topics) - self._subscriptions.keys():
            inbox = self.received[topic] = []
            subscribe = self.ros.node.create_subscription
            self._subscriptions[topic] = subscribe(TOPICS[topic][0], f"{self.name}/{topic}", inbox.append, qos)

    def answer(self, camera, *topics, **changes):
        """Send frames until one of them is answered on detections and all `topics`. Returns messages by topic."""
        topics, sent = ("detections", *topics), set()
        self.listen(*topics)
        for topic in topics:
            self.received[topic].clear()

        def complete():
            by_stamp = [{stamp_of(message): message for message in self.received[topic]} for topic in topics]
            if stamps := sent.intersection(*by_stamp):
                return {topic: messages[max(stamps)] for topic, messages in zip(topics, by_stamp, strict=True)}

        return self.until(complete, lambda: sent.add(camera.send(**changes)))

    def status(self, *words, poke=None, level=None, **options):
        """The next diagnostic status that has all these words."""
        self.statuses.clear()

        def found():
            fitting = (status for status in self.statuses if all(word in status.message for word in words))
            return next((status for status in fitting if level in (None, status.level)), None)

        return self.until(found, poke, **options)

    def complaint(self, *words, poke=None, **options):
        """Wait until diagnostics and the log both have these words."""
        status = self.status(*words, poke=poke, **options)
        self.until(lambda: any(all(word in line for word in words) for line in self._lines))
        return status

    def try_set(self, **values):
        values = {name.replace("__", "."): value for name, value in values.items()}
        parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
        service = f"{self.name}/set_parameters_atomically"
        result = self.ros.call(SetParametersAtomically, service, parameters=parameters).result
        self._changed |= values.keys()
        return result

    def set(self, **values):
        result = self.try_set(**values)
        assert result.successful, result.reason

    def get(self, name):
        return self.ros.call(GetParameters, f"{self.name}/get_parameters", names=[name]).values[0]

    def clear(self):
        assert self.ros.call(Trigger, f"{self.name}/clear").success

    def restore(self):
        if self._changed:
            self.set(**{name: value for name, value, _ in NodeSettings().leaves() if name in self._changed})
        self._changed.clear()
        self.clear()
        self._unsubscribe(self._subscriptions.keys() - {"", "detections"})

    def _unsubscribe(self, topics):
        for topic in topics:
            self.ros.node.destroy_subscription(self._subscriptions.pop(topic))

    def close(self):
        self._unsubscribe(list(self._subscriptions))
        super().close()


class FakeCamera:
    def __init__(self, ros, frame, *topics, qos=10, info_qos=None, frame_id=OPTICAL):
        self.ros, self.frame, self.frame_id = ros, frame, frame_id
        color, depth, info = topics or (f"/shared/{topic}" for topic in OWN_TOPICS)
        self.color, self.depth = (
            ros.node.create_publisher(CompressedImage if "/compressed" in topic else Image, topic, qos)
            for topic in (color, depth)
        )
        self.info = ros.node.create_publisher(CameraInfo, info, info_qos or qos)

    def messages(self, stamp=None, frame=None):
        """Colour, depth and CameraInfo, each with a header of its own."""
        frame, stamp = frame or self.frame, time.time_ns() if stamp is None else stamp
        return {
            "color": image_message(frame.rgb, "rgb8", header_at(stamp, self.frame_id)),
            "depth": depth_message(frame.depth, header_at(stamp, self.frame_id)),
            "info": info_message(frame.camera, frame.depth.shape, header_at(stamp, self.frame_id)),
        }

    def send(self, change=None, stamp=None, frame=None, without=()):
        """`change` may edit the dictionary of messages. Returns the depth's stamp."""
        messages = self.messages(stamp() if callable(stamp) else stamp, frame)
        if change:
            change(messages)
        for name in ("info", "color", "depth"):
            if name not in without:
                getattr(self, name).publish(messages[name])
        return stamp_ns(messages["depth"])

    def close(self):
        for publisher in (self.color, self.depth, self.info):
            self.ros.node.destroy_publisher(publisher)


def stamp_of(message):
    return stamp_ns(message.markers[0] if hasattr(message, "markers") else message)


def values_of(status):
    return {pair.key: pair.value for pair in status.values}


def xyz(point):
    return np.array([point.x, point.y, point.z])


def centers(detections):
    return np.reshape([xyz(each.bbox.center.position) for each in detections.detections], (-1, 3))


def pixels(image):
    values = np.frombuffer(image.data, np.uint16 if image.encoding == "16UC1" else np.uint8)
    return values.reshape(image.height, image.width, -1).squeeze()


def points(cloud):
    layout = [(field.name, "u4" if field.name in ("rgb", "id") else "f4") for field in cloud.fields]
    records = np.frombuffer(cloud.data, layout)
    assert (len(records), records.itemsize) == (cloud.width * cloud.height, cloud.point_step)
    return np.column_stack([records[axis] for axis in "xyz"]), records
