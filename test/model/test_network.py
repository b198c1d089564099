import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from onnx import TensorProto, external_data_helper, helper, load_from_string, numpy_helper

from clutter_perception.errors import ClutterError
from clutter_perception.model.network import Network


@pytest.fixture
def small_graph():
    """The smallest graph with the network's inputs and outputs."""
    layers = (("colour", "maps", 3, 6, 2), ("geometry", "embedding", 7, 8, 4))
    nodes, weights, sources, results = [], [], [], []
    for source, result, before, after, stride in layers:
        nodes.append(helper.make_node("Conv", [source, f"{result}.weights"], [result], strides=[stride, stride]))
        weights.append(numpy_helper.from_array(np.ones((after, before, 1, 1), np.float32), f"{result}.weights"))
        sources.append(helper.make_tensor_value_info(source, TensorProto.FLOAT, [1, before, "height", "width"]))
        results.append(helper.make_tensor_value_info(result, TensorProto.FLOAT, None))
    graph = helper.make_graph(nodes, "small", sources, results, weights)
    return helper.make_model(graph, ir_version=7, opset_imports=[helper.make_opsetid("", 13)]).SerializeToString()


def inputs(height, width):
    rng = np.random.default_rng(0)
    return rng.random((3, height, width), np.float32), rng.random((7, height, width), np.float32)


def test_outputs_cover_an_input_of_another_shape(small_graph):
    maps, embedding = Network(small_graph)(*inputs(40, 100))
    assert maps.shape == (6, 20, 50) and embedding.shape == (8, 10, 25)


def test_a_pickled_copy_gives_the_same_on_other_threads(small_graph):
    network = Network(small_graph)
    copy = pickle.loads(pickle.dumps(network))
    assert copy == network
    with ThreadPoolExecutor(2) as pool:
        for maps, _ in pool.map(lambda _: copy(*inputs(32, 48)), range(4)):
            np.testing.assert_array_equal(maps, network(*inputs(32, 48))[0])


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.9])
def test_a_graph_that_is_cut_short_is_refused_quietly(small_graph, share, capfd):
    with pytest.raises(ClutterError, match="the network cannot be run"):
        Network(small_graph[: int(share * len(small_graph))])
    assert capfd.readouterr() == ("", "")


def rename_input(model):
    model.graph.input[0].name = model.graph.node[0].input[0] = "image"


def drop_output(model):
    model.graph.output.pop()


def use_a_custom_operator(model):
    model.graph.node[0].domain = "custom"
    model.opset_import.append(helper.make_opsetid("custom", 1))


def change_a_stride(model):
    next(field for field in model.graph.node[0].attribute if field.name == "strides").ints[:] = [1, 1]


def spoil_the_weights(model):
    weights = model.graph.initializer[0]
    weights.raw_data = np.full(weights.dims, np.nan, np.float32).tobytes()


@pytest.mark.parametrize(
    "damage", [rename_input, drop_output, use_a_custom_operator, change_a_stride, spoil_the_weights]
)
def test_another_graph_is_refused(small_graph, damage):
    damage(model := load_from_string(small_graph))
    with pytest.raises(ClutterError, match="the network"):
        Network(model.SerializeToString())


def test_weights_in_another_file_are_not_read(small_graph, tmp_path, monkeypatch):
    model = load_from_string(small_graph)
    weights = model.graph.initializer[0]
    (tmp_path / "weights.bin").write_bytes(weights.raw_data)
    external_data_helper.set_external_data(weights, "weights.bin")
    weights.ClearField("raw_data")
    weights.data_location = TensorProto.EXTERNAL
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ClutterError, match="the network"):
        Network(model.SerializeToString())
