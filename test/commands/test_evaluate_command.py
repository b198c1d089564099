"""`train`, `evaluate` and `study`. Training fits just a few trees, to be quick."""

import json
import shutil

import pytest

from clutter_perception.evaluation import folds
from clutter_perception.io.batch import Batch
from clutter_perception.io.dataset import Dataset
from clutter_perception.io.image_files import read_color
from clutter_perception.model import store
from clutter_perception.training.recipe import Recipe

QUICK = ("--set", "rendered=24", "--set", "variants=1", "--set", "effort=0.05")


def figures(folder):
    return json.loads((folder / "figures.json").read_text())


def test_detecting_and_scoring_written_results_agree(run, rendered, tmp_path):
    output = run("evaluate", rendered, "--out", tmp_path / "direct", "--keep-results")
    run("evaluate", rendered, "--out", tmp_path / "read", "--results", tmp_path / "direct")
    direct = figures(tmp_path / "direct")
    assert json.loads(output) == direct
    assert {name: value for name, value in direct.items() if "solver" not in name} == figures(tmp_path / "read")
    assert direct["frames"] == 4 and direct["recall@0.4"] > 0.5
    assert all(read_color(tmp_path / "read" / plot).std() > 0 for plot in ("detection.png", "reliability.png"))


def test_a_tree_of_datasets_gets_the_picking_figures_by_kind(run, rendered, tmp_path):
    for part in ("tables/one", "tables/two", "glass/three"):
        shutil.copytree(rendered, tmp_path / "picking" / part)
    run("evaluate", tmp_path / "picking", "--out", tmp_path / "direct", "--keep-results")
    run("evaluate", tmp_path / "picking", "--out", tmp_path / "read", "--results", tmp_path / "direct")
    direct = figures(tmp_path / "direct")
    assert {kind: each["frames"] for kind, each in direct.items()} == {"tables": 8, "glass": 4, "all": 8}
    assert direct == figures(tmp_path / "read") and direct["all"]["objects_found"] > 0.7


def test_raw_depth_is_the_same_on_every_run(run, rendered, tmp_path):
    plain, first, second = (
        run("evaluate", rendered, "--out", tmp_path, "--fold", 2, *option) for option in ([], *[["--raw-depth"]] * 2)
    )
    assert plain != first == second
    assert figures(tmp_path)["frames"] == 2


def test_a_frame_without_results_is_reported(run, rendered, tmp_path):
    run("detect", rendered, "--out", tmp_path)
    (tmp_path / "clutter" / "000001.png").unlink()
    assert "000001.png" in run("evaluate", rendered, "--results", tmp_path, "--out", tmp_path, status=1)
    assert figures(tmp_path)["frames"] == 3


def test_fold_models_never_see_their_fold_and_are_reused(run, rendered, tmp_path):
    first = run("evaluate", rendered, "--folds", "--out", tmp_path, *QUICK)
    models = {path: path.stat().st_mtime_ns for path in (tmp_path / "models").iterdir()}
    assert [store.load_model(path).origin["frames"] for path in models] == [[["scenes", 2]]] * 2
    assert len(list((tmp_path / "cuboids").iterdir())) == 4
    again = run("evaluate", rendered, "--folds", "--out", tmp_path, *QUICK)
    assert (first.count("Reusing"), again.count("Reusing")) == (0, 2)
    assert models == {path: path.stat().st_mtime_ns for path in (tmp_path / "models").iterdir()}


def test_a_fold_model_is_not_reused_after_its_data_or_recipe_changed(dataset):
    def fingerprint(recipe):
        data = Dataset(dataset)
        sources = folds.without(folds.readable_sources([data], Batch(1)), data, data.fold(1))
        assert sources == [(data, data.fold(2))]
        return folds.Training(sources, recipe).fingerprint()

    before = fingerprint(Recipe())
    (dataset / "cuboids" / "000000.json").write_text("[]")
    assert before == fingerprint(Recipe()) != fingerprint(Recipe(seed=1))
    (dataset / "cuboids" / "000003.json").write_text("[]")
    assert before != fingerprint(Recipe())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--folds", "--train-with", "."], "given twice"),
        (["--folds", "--model", "a"], "has 2 folds"),
        (["--fold", 3], "folds 1 to 2, not 3"),
        (["--train-with", "."], "--train-with cannot be used"),
        (["--results", "a", "--raw-depth"], "--raw-depth cannot be used"),
    ],
)
def test_options_that_would_mislead_are_refused(run, rendered, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(rendered)
    assert cause in run("evaluate", rendered, "--out", tmp_path, *arguments, status=1)


def test_training_on_corrected_results_skips_a_bad_frame(run, dataset, tmp_path):
    for part in ("cuboids", "instances", "regions"):
        shutil.rmtree(dataset / part)
    assert "to learn from" in run("train", dataset, "--out", tmp_path / "model.npz", status=1)
    run("detect", dataset, "--out", tmp_path / "results")
    shutil.copytree(tmp_path / "results" / "cuboids", dataset / "cuboids")
    (dataset / "cuboids" / "000003.json").write_text("[{]")
    output = run("train", dataset, "--out", tmp_path / "model.npz", "--seed", 5, *QUICK, status=1)
    origin = store.load_model(tmp_path / "model.npz").origin
    assert "000003.json" in output
    assert (origin["frames"], origin["recipe"]["seed"]) == ([[dataset.name, 3]], 5)


def test_training_checks_its_output_first_and_keeps_the_earlier_model(run, dataset, tmp_path, monkeypatch):
    def interrupted(sources, _recipe, start_from, _work):
        assert [names for _, names in sources] == [["000002", "000003"]]
        assert start_from.origin == store.load_model().origin
        raise KeyboardInterrupt

    monkeypatch.setattr(folds, "train", interrupted)
    assert "is a folder" in run("train", dataset, "--out", tmp_path, status=1)
    assert "belongs to a dataset" in run("train", dataset, "--out", dataset / "cuboids" / "000000.json", status=1)
    (tmp_path / "model.npz").write_bytes(b"earlier")
    options = ("--hold-out", 1, "--start-from", "bundled")
    assert "Aborted" in run("train", dataset, "--out", tmp_path / "model.npz", *options, status=1)
    assert (tmp_path / "model.npz").read_bytes() == b"earlier"
    assert len(list(tmp_path.iterdir())) == 2


def test_the_study_writes_every_table_and_its_full_model_is_the_default_one(run, dataset, tmp_path):
    shutil.rmtree(dataset / "instances")
    (dataset / "folds.json").write_text('[["000000", "000001"]]')
    run("study", dataset, "--out", tmp_path, "--model", store.BUNDLED, "--paper-model", store.BUNDLED)
    run("evaluate", dataset, "--out", tmp_path / "plain", "--fold", 1)
    page, variants = (tmp_path / "study.md").read_text(), json.loads((tmp_path / "study.json").read_text())
    assert all(f"## {title}" in page for title in ("Table 1", "Table 2", "Table 3", "Table 4", "Figure 4", "Recipe"))
    assert "n/a" not in page and (tmp_path / "detection.png").exists()
    assert figures(tmp_path / "plain").items() <= variants["full"].items()
    assert variants["unary"]["cuboids_per_frame"] > variants["full"]["cuboids_per_frame"]
    assert variants["greedy -2"]["cuboids_per_frame"] >= variants["greedy 2"]["cuboids_per_frame"]
