"""Write to a file which kernels each feature calls from Python, and with which types."""

import json
import sys
import tempfile
from pathlib import Path

from numba.core.dispatcher import Dispatcher

from clutter_perception import Detector
from clutter_perception.commands.demo import demo
from clutter_perception.grasping import planner
from clutter_perception.kernel_cache import KernelCache
from clutter_perception.precompiling.signatures import Call
from clutter_perception.ros.settings import NodeSettings
from clutter_perception.ros.warm_up import ready_detector


def run_demo():
    with tempfile.TemporaryDirectory() as folder:
        demo.main(["--out", folder], standalone_mode=False)


# A call is listed under the first feature that makes it.
FEATURES = {
    "detector": Detector,
    "grasping": planner.warm_up,
    "node": lambda: ready_detector(None, NodeSettings()),
    "demo": run_demo,
}


def record():
    calls, compile_for = [], Dispatcher._compile_for_args

    def first_call(kernel, *arguments):
        if isinstance(kernel._cache, KernelCache):
            calls.append(Call(kernel, tuple(map(kernel.typeof_pyval, arguments))))
        return compile_for(kernel, *arguments)

    Dispatcher._compile_for_args = first_call
    for feature, run in FEATURES.items():
        run()
        lines = sorted({json.dumps(call.to_json()) for call in calls})  # both threads may make a first call
        yield f'"{feature}": [\n' + ",\n".join(lines) + "\n]"
        calls.clear()


if __name__ == "__main__":
    Path(sys.argv[1]).write_text("{\n" + ",\n".join(record()) + "\n}\n")
