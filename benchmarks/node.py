"""The node on a VGA stream from another process: rate, age of results, memory, start-up and idle CPU.

The node gets the environment that the launch file gives it. Needs rclpy, as `make test` installs it.
With a dataset FOLDER it streams those frames; else one rendered scene.
"""

import itertools
import multiprocessing
import os
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np
import psutil
import rclpy
from frames import VGA, resized
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import CameraInfo, Image

from clutter_perception import Detector
from clutter_perception.frame import Frame
from clutter_perception.io.dataset import Dataset
from clutter_perception.messages.pairing import NANOSECONDS, stamp_ns
from clutter_perception.ros.conversions import depth_message, header_at, image_message, info_message
from clutter_perception.ros.inputs import OWN_TOPICS
from clutter_perception.ros.outputs import TOPICS
from clutter_perception.ros.transport import profile_environment
from clutter_perception.training.rendering import render_scene

CONFIG = Path(__file__).resolve().parent.parent / "config"
MOST_FRAMES = 60  # held in memory, and played forth and back
RENDERED_FRAMES = 10
SETTLING_RESULTS = 30
PARTS = 5
IDLE_S = 5.0
PATIENCE_S = 300.0
MEGABYTE = 1e6


class Sample(NamedTuple):
    at: float
    age: float
    cpu: float
    memory: int


def load_frames(folder: Path | None) -> list[Frame]:
    if folder is None:
        view = {"layout": "boxes", "size": VGA, "focal": 525.0, "sensor": "kinect"}
        return [render_scene(0, noise_seed=number, **view) for number in range(RENDERED_FRAMES)]
    dataset = Dataset(folder)
    return [resized(dataset.load(name, annotations=False), VGA) for name in dataset.names[:MOST_FRAMES]]


def detect_seconds(frames: list[Frame]) -> float:
    detector, seconds = Detector(), []
    for frame in itertools.islice(itertools.cycle(frames), MOST_FRAMES):
        start = time.perf_counter()
        detector.detect(frame.rgb, frame.depth, frame.camera)
        seconds.append(time.perf_counter() - start)
    return statistics.mean(seconds)


def stream(frames: list[Frame], rate: float, streaming: Any, environment: dict[str, str]) -> None:
    """The camera's process."""
    os.environ.update(environment)
    rclpy.init()
    node, header = rclpy.create_node("camera"), header_at(0, "camera")
    publishers = [node.create_publisher(*each, 5) for each in zip((Image, Image, CameraInfo), OWN_TOPICS, strict=True)]
    messages = [
        (
            image_message(frame.rgb, "rgb8", header),
            depth_message(frame.depth, header),
            info_message(frame.camera, frame.depth.shape, header),
        )
        for frame in frames
    ]
    streaming.set()
    for triple in itertools.cycle(messages + messages[::-1]):
        time.sleep(-time.monotonic() % (1 / rate))
        header.stamp = node.get_clock().now().to_msg()
        for publisher, message in zip(publishers, triple, strict=True):
            publisher.publish(message)


class Listener:
    def __init__(self, process: psutil.Process) -> None:
        self.process, self.samples = process, []
        self.node, self._executor = rclpy.create_node("listener"), SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self.subscribe("detections", self._sample, raw=False)

    def subscribe(self, topic: str, callback: Callable[[Any], None] = lambda _: None, raw: bool = True) -> Any:
        return self.node.create_subscription(TOPICS[topic][0], f"clutter_perception/{topic}", callback, 10, raw=raw)

    def cpu(self) -> float:
        return float(sum(self.process.cpu_times()[:2]))

    def _sample(self, message: Any) -> None:
        age = (time.time_ns() - stamp_ns(message)) / NANOSECONDS
        self.samples.append(Sample(time.monotonic(), age, self.cpu(), self.process.memory_info().rss))

    def take(self, count: int, skip: int = SETTLING_RESULTS) -> list[Sample]:
        self.samples, start = [], time.monotonic()
        while len(self.samples) < skip + count:
            self._executor.spin_once(timeout_sec=1.0)
            if time.monotonic() - (self.samples[-1].at if self.samples else start) > PATIENCE_S:
                raise click.ClickException(f"the node has published nothing for {PATIENCE_S:.0f} s")
        return self.samples[skip:]


def rate_of(samples: list[Sample]) -> float:
    return (len(samples) - 1) / (samples[-1].at - samples[0].at)


def print_row(label: str, samples: list[Sample]) -> None:
    cpu_ms = 1000 * (samples[-1].cpu - samples[0].cpu) / (len(samples) - 1)
    median, worst = 1000 * np.percentile([sample.age for sample in samples], [50, 99])
    memory = max(sample.memory for sample in samples) / MEGABYTE
    print(f"{label:22}{rate_of(samples):6.1f}{median:9.0f}{worst:12.0f}{cpu_ms:17.1f}{memory:11.0f}", flush=True)


@click.command(help=__doc__)
@click.argument("folder", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--results", default=1000, type=click.IntRange(2 * PARTS), show_default=True, help="Of the long run.")
@click.option("--output-results", default=150, show_default=True, help="With each optional output; 0 for none.")
@click.option("--rate", default=30.0, show_default=True, help="The camera's, in Hz.")
@click.option("--domain", default=99, show_default=True, help="A ROS domain that nothing else on this machine uses.")
@click.option("--tuned-camera", is_flag=True, help="Give the camera the Fast DDS profile too.")
def main(folder: Path | None, results: int, output_results: int, rate: float, domain: int, tuned_camera: bool) -> None:
    os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_DOMAIN_ID=str(domain))
    frames = load_frames(folder)
    seconds = detect_seconds(frames)
    allowed = min(rate, 1 / seconds)
    print(f"detect alone: {1000 * seconds:.1f} ms a frame, which allows {allowed:.1f} Hz of the camera's {rate:g}")
    profile, spawn = profile_environment(CONFIG, os.environ), multiprocessing.get_context("spawn")
    streaming = spawn.Event()
    camera = spawn.Process(target=stream, args=(frames, rate, streaming, profile if tuned_camera else {}), daemon=True)
    camera.start()
    streaming.wait(PATIENCE_S)
    rclpy.init()
    started = time.monotonic()
    command = [sys.executable, "-m", "clutter_perception.ros.detector_node", "--ros-args", "--log-level", "warn"]
    node = subprocess.Popen(command, env=os.environ | profile)
    try:
        listener = Listener(psutil.Process(node.pid))
        print(f"first result: {listener.take(1, skip=0)[0].at - started:.1f} s after the node's start")
        print(f"{'':22}{'Hz':>6}{'age ms':>9}{'99% age ms':>12}{'CPU ms a result':>17}{'memory MB':>11}")
        samples, size = listener.take(results), results // PARTS
        for start in range(0, PARTS * size, size):
            print_row(f"results {start + 1}-{start + size}", samples[start : start + size])
        print_row("all results", samples)
        print(f"output rate: {rate_of(samples) / allowed:.0%} of what detect alone allows")
        optional = [topic for topic in TOPICS if topic != "detections"]
        for topics in [*([topic] for topic in optional), optional] if output_results > 1 else []:
            subscriptions = [listener.subscribe(topic) for topic in topics]
            print_row(f"with {'all outputs' if topics is optional else topics[0]}", listener.take(output_results))
            for subscription in subscriptions:
                listener.node.destroy_subscription(subscription)
        print("stopping the camera")
        camera.kill()
        time.sleep(1)
        before = listener.cpu()
        time.sleep(IDLE_S)
        print(f"idle: {(listener.cpu() - before) / IDLE_S:.1%} of one core")
    finally:
        camera.kill()
        node.send_signal(signal.SIGINT)
        node.wait()
        rclpy.try_shutdown()


if __name__ == "__main__":
    main()
