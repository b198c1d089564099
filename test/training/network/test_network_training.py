import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="needs the network extra")

from clutter_perception.errors import ClutterError  # noqa: E402
from clutter_perception.training.network import run  # noqa: E402
from clutter_perception.training.network.architecture import Segmenter  # noqa: E402
from clutter_perception.training.network.batches import Batches  # noqa: E402
from clutter_perception.training.network.export import export  # noqa: E402
from clutter_perception.training.network.optimizer import Optimizer  # noqa: E402


@pytest.fixture(autouse=True)
def few_scenes(monkeypatch):
    monkeypatch.setattr("clutter_perception.training.network.batches._FIRST_SCENES", 3)
    monkeypatch.setattr("clutter_perception.training.network.batches._RENDERED_CROPS", 2)
    torch.set_num_threads(1)
    torch.manual_seed(0)


def test_an_interrupted_run_ends_as_a_whole_one_does(tmp_path, monkeypatch):
    whole = run.train_network([], tmp_path / "whole", steps=4, pretrained=False)

    def interrupt_at_step_3(batches, step, usual=Batches.__getitem__):
        if step == 3:
            raise KeyboardInterrupt
        return usual(batches, step)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(run, "_CHECKPOINT_STEPS", 2)
        patch.setattr(Batches, "__getitem__", interrupt_at_step_3)
        run.train_network([], tmp_path / "parts", steps=4, pretrained=False)
    assert torch.load(tmp_path / "parts" / run.CHECKPOINT)["step"] == 2
    assert run.train_network([], tmp_path / "parts", steps=4, pretrained=False) == whole
    with pytest.raises(ClutterError, match="another seed"):
        run.train_network([], tmp_path / "parts", seed=1, steps=4, pretrained=False)


def test_a_damaged_checkpoint_is_named(tmp_path):
    (tmp_path / run.CHECKPOINT).write_bytes(b"PK")
    with pytest.raises(ClutterError, match=r"checkpoint\.pt: is not a checkpoint"):
        run.train_network([], tmp_path, steps=1, pretrained=False)


def test_every_main_loss_falls_on_a_repeated_batch(tmp_path):
    segmenter = Segmenter().to(memory_format=torch.channels_last)
    optimizer, batch, history = Optimizer(segmenter), Batches([], tmp_path, 0)[0], []
    for step in range(100, 115):
        history.append(run._backpropagate(segmenter, batch))
        optimizer.step(step, 1000)
    assert all(history[-1][name] < 0.8 * history[0][name] for name in ("kinds", "boundary", "votes", "pairs"))


def test_the_exported_graph_computes_what_the_module_does_at_any_size():
    segmenter = Segmenter()
    inputs = torch.randn(1, 3, 75, 131), torch.randn(1, 7, 75, 131)
    network = export(segmenter)
    maps, embedding = network(*(x[0].numpy() for x in inputs))
    with torch.no_grad():
        logits, expected = segmenter.eval()(*inputs)
    logits = torch.nn.functional.pixel_shuffle(logits, 2)[0]
    np.testing.assert_allclose(maps, torch.cat([logits[:3].softmax(0), logits[3:].sigmoid()]), atol=1e-3)
    np.testing.assert_allclose(embedding, expected[0], atol=1e-3)
    assert len(network.graph) < 3e6
