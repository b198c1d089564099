from dataclasses import replace

import numpy as np

from clutter_perception import Detector
from clutter_perception.evaluation.metrics import summarise, tally_frame
from clutter_perception.training.pipeline import train
from clutter_perception.training.recipe import Recipe
from clutter_perception.training.rendering import render_scene

SMALL = Recipe(rendered=24, effort=0.3)


def overlap_f(model, recipe):
    detector, frames = (
        Detector(model, recipe.config),
        [render_scene(s, layout="boxes", sensor="clean") for s in range(6)],
    )
    return summarise([tally_frame(f, detector.detect(f.rgb, f.depth, f.camera)) for f in frames])["overlap_f"]


def test_training_repeats_exactly_and_finds_boxes_in_unseen_scenes():
    first, second = train([], SMALL), train([], SMALL)
    assert np.array_equal(first.weights, second.weights)
    assert all(np.array_equal(trees.leaf, second.predictors[name].leaf) for name, trees in first.predictors.items())
    assert overlap_f(first, SMALL) > 0.7


def test_the_papers_recipe_uses_its_seven_features_and_forests():
    recipe = replace(SMALL, paper=True, rendered=80)  # few objects in a pile show a pair of faces
    model = train([], recipe)
    assert len(model.predictors["merit"].names) == 7 and not model.predictors["context"].logistic
    assert overlap_f(model, recipe) > 0.4
