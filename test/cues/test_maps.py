import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from clutter_perception.cues.inputs import MEASURED
from clutter_perception.cues.maps import predict_maps
from clutter_perception.geometry.camera import Camera
from clutter_perception.model.network import Network
from clutter_perception.surfaces.grid import sample_depth


@pytest.fixture(scope="module")
def network():
    """Each of its outputs is the share of its cells that have a reading."""
    nodes, weights = [], []
    for name, channels, stride in (("maps", 6, 2), ("embedding", 8, 4)):
        kernel = np.zeros((channels, 7, stride, stride), np.float32)
        kernel[:, MEASURED] = 1 / stride**2
        weights.append(numpy_helper.from_array(kernel, f"{name}.weights"))
        pads = [0, 0, 3, 3] if stride == 4 else [0, 0, 1, 1]
        nodes.append(helper.make_node("Conv", ["geometry", f"{name}.weights"], [name], strides=[stride] * 2, pads=pads))
    inputs, outputs = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, None, None, None]) for name in names]
        for names in (("colour", "geometry"), ("maps", "embedding"))
    )
    graph = helper.make_graph(nodes, "readings", inputs, outputs, weights)
    return Network(
        helper.make_model(graph, ir_version=7, opset_imports=[helper.make_opsetid("", 13)]).SerializeToString()
    )


@pytest.mark.parametrize("distortion", [(), (-0.2, 0.05, 0, 0, 0)])
@pytest.mark.parametrize(("width", "height"), [(640, 480), (1280, 720), (211, 397), (600, 100)])
def test_maps_lie_on_the_working_grid(network, width, height, distortion):
    camera = Camera(width, width, width / 2, height / 2, distortion)
    metres = np.zeros((height, width), np.float32)
    metres[height // 2 : height * 9 // 10, width * 6 // 10 : width * 9 // 10] = 1
    maps = predict_maps(network, np.zeros((height, width, 3), np.uint8), metres, camera)
    measured = sample_depth(metres, camera).inverse_depth > 0
    cells = np.indices(measured.shape)
    for image in (maps.structure, maps.transparent, maps.identity[-1]):
        assert image.shape == measured.shape and image.dtype == np.float32
        assert (cells * image).sum(axis=(1, 2)) / image.sum() == pytest.approx(cells[:, measured].mean(axis=1), abs=0.7)
    np.testing.assert_array_equal(maps.centre[:, 3, 5], [5, 3])  # where the offset is 0, a cell votes for itself


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (3000, 2)])
def test_an_absurd_image_still_has_maps(network, shape):
    camera, metres = Camera(500, 500, shape[1] / 2, shape[0] / 2), np.ones(shape, np.float32)
    maps = predict_maps(network, np.zeros((*shape, 3), np.uint8), metres, camera)
    assert maps.boundary.shape == maps.radius.shape == sample_depth(metres, camera).inverse_depth.shape
