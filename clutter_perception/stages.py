"""What each stage of `detector.STAGES` takes from the analysis, and what it adds."""

from dataclasses import replace

import numpy as np

from .analysis import Analysis, Images
from .crf.inference import solve
from .crf.potentials import build_crf
from .cues.features import border_cues, group_cues, patch_cues
from .cues.maps import predict_maps
from .cues.pooling import pool_cues
from .cues.segments import find_fragments, find_segments
from .cues.up import agrees_with_supports, direction_cues, support_normals
from .features import Table, named
from .fitting.points import Pixels
from .fitting.result import Choice, assemble
from .fitting.unknown import find_unknown
from .hypotheses import affinity, completion
from .hypotheses.box_features import describe_boxes
from .hypotheses.enclosing import fit_boxes, sample_points
from .hypotheses.group_features import describe_groups
from .hypotheses.groups import FACE_PAIR, Groups, propose_groups, segment_groups, shortlist
from .hypotheses.objects import Hypotheses
from .hypotheses.refinement import describe_rivals
from .hypotheses.slabs import propose_slabs
from .model.model import Model
from .scene import Scene
from .surfaces.grid import Grid, lab_planes, layout, sample_colour, sample_depth
from .surfaces.room import directions_of_up, find_room
from .surfaces.segmentation import Cells, Outlines, find_surfaces
from .threads import beside
from .unaries import context, cuboid_features
from .unaries.patch_features import describe_patches

_LEAST_CELLS = 16  # with fewer readings there is no surface to speak of
_BOXED_PER_KEPT = 1.6  # this many groups get a box for each hypothesis that goes to the CRF
_GROUP_CROWDING, _CUBOID_CROWDING = 0.06, 0.05


class FeaturelessError(Exception):
    """The frame has too few readings to find surfaces in."""


def segment(analysis: Analysis, model: Model) -> None:
    """Superpixels are cut along the network's outlines."""
    (rgb, _, metres, camera), sampled = analysis.images, beside(_sample, analysis.images)
    if model.network is None:
        analysis.surfaces, analysis.cues = find_surfaces(Cells.of(*sampled())), None
        return
    maps = predict_maps(model.network, rgb, metres, camera)
    cells = beside(Cells.of, *sampled())
    fragments, count = find_fragments(maps)
    segments = beside(find_segments, maps, fragments, count)
    analysis.surfaces = find_surfaces(cells(), Outlines(fragments, maps.boundary))
    analysis.cues = pool_cues(maps, segments(), analysis.surfaces)


def _sample(images: Images) -> tuple[Grid, np.ndarray]:
    grid = sample_depth(images.metres, images.camera)
    if np.count_nonzero(grid.inverse_depth) < _LEAST_CELLS:
        raise FeaturelessError
    return grid, lab_planes(sample_colour(images.rgb, images.camera))


def direction_features(analysis: Analysis) -> Table:
    surfaces, cues = analysis.surfaces, analysis.cues
    suggested = support_normals(cues, surfaces) if cues else np.empty((0, 3))
    analysis.directions, features = directions_of_up(surfaces.faces, suggested)
    return features | (direction_cues(cues, surfaces.patches, analysis.directions) if cues else {})


def choose_up(analysis: Analysis, features: Table, is_up: np.ndarray) -> None:
    likelihood = is_up[0] + (agrees_with_supports(features) if analysis.cues else 0)
    analysis.up = analysis.directions[likelihood.argmax()] if analysis.given_up is None else analysis.given_up


def orient_room(analysis: Analysis, model: Model) -> None:
    analysis.room = find_room(analysis.surfaces, analysis.up)


def patch_features(analysis: Analysis) -> Table:
    features = describe_patches(analysis.surfaces, analysis.room)
    return features | (patch_cues(analysis.cues, analysis.surfaces) if analysis.cues else {})


def guess_kinds(analysis: Analysis, features: Table, kinds: np.ndarray) -> None:
    analysis.patches = features | named(context.KINDS, kinds)


def border_features(analysis: Analysis) -> Table:
    surfaces, patches = analysis.surfaces, analysis.patches
    edges = affinity.open_borders(surfaces, patches)
    features = affinity.describe_pairs(surfaces, patches, edges)
    return features | (border_cues(analysis.cues, surfaces.patches, edges) if analysis.cues else {})


def group_patches(analysis: Analysis, features: Table, predicted: np.ndarray) -> None:
    surfaces, edges = analysis.surfaces, affinity.open_borders(analysis.surfaces, analysis.patches)
    analysis.affinity = np.zeros(len(surfaces.patches.pairs))
    analysis.affinity[edges] = predicted[0]
    groups = propose_groups(surfaces, analysis.patches["structure"], edges, analysis.affinity[edges])
    if analysis.cues:
        groups = groups.joined(
            segment_groups(analysis.cues.segment, surfaces.patches.cells, analysis.patches["structure"])
        )
    if not analysis.config.hypotheses.groups:
        groups = groups.subset(np.flatnonzero(groups.source == FACE_PAIR))
    analysis.groups = groups


def group_features(analysis: Analysis) -> Table:
    cues = beside(group_cues, analysis.cues, analysis.surfaces.patches, analysis.groups) if analysis.cues else dict
    features = describe_groups(analysis.surfaces, analysis.room, analysis.patches, analysis.affinity, analysis.groups)
    return features | cues()


def box_best_groups(analysis: Analysis, features: Table, wholeness: np.ndarray) -> None:
    surfaces, room, count = analysis.surfaces, analysis.room, round(_BOXED_PER_KEPT * analysis.config.hypotheses.count)
    best = shortlist(analysis.groups, surfaces.patches.cells, wholeness[0], count, _GROUP_CROWDING)
    groups = analysis.groups.subset(best)
    samples = _samples(analysis, groups)
    seen = fit_boxes(surfaces, room.axes, groups, samples)
    table = {name: column[best] for name, column in features.items()}
    table |= describe_boxes(surfaces, room, analysis.patches, seen, samples) | {"wholeness": wholeness[0, best]}
    analysis.hypotheses = Hypotheses(groups, table, seen, seen)


def hypothesis_features(analysis: Analysis) -> Table:
    return analysis.hypotheses.table


def complete_boxes(analysis: Analysis, features: Table, offsets: np.ndarray) -> None:
    hypotheses, wanted = analysis.hypotheses, analysis.config.hypotheses.completion
    boxes = completion.complete(hypotheses.seen, offsets, features) if wanted else hypotheses.seen
    moves = named(completion.SIDES, offsets * wanted, "moved_")
    analysis.hypotheses = replace(hypotheses, boxes=boxes).with_features(moves)


def shape_features(analysis: Analysis) -> Table:
    return cuboid_features.describe_shape(analysis.hypotheses.boxes)


def add_cuboid_features(analysis: Analysis, features: Table, plausibility: np.ndarray) -> None:
    hypotheses = analysis.hypotheses
    samples = _samples(analysis, hypotheses.groups)
    table = cuboid_features.describe_cuboids(analysis.surfaces, analysis.patches, hypotheses.boxes, samples)
    table |= {"plausibility": plausibility[0], "held_per_own": table["held_objects"] / hypotheses.table["cells"]}
    analysis.hypotheses = hypotheses.with_features(table)


def keep_best_hypotheses(analysis: Analysis, features: Table, merit: np.ndarray) -> None:
    hypotheses, count = analysis.hypotheses, analysis.config.hypotheses.count
    best = shortlist(hypotheses.groups, analysis.surfaces.patches.cells, merit[0], count, _CUBOID_CROWDING)
    analysis.hypotheses = hypotheses.with_features({"merit": merit[0]}).subset(best)


def context_features(analysis: Analysis) -> Table:
    return context.describe_context(analysis.surfaces, analysis.patches, analysis.affinity, analysis.hypotheses)


def settle_kinds(analysis: Analysis, features: Table, kinds: np.ndarray) -> None:
    analysis.kinds = named(context.KINDS, kinds)


def find_slabs(analysis: Analysis, model: Model) -> None:
    analysis.slabs = propose_slabs(analysis.surfaces, analysis.room.axes, analysis.kinds["structure"])


def build_potentials(analysis: Analysis, model: Model) -> None:
    patches, config = analysis.surfaces.patches, analysis.config.crf
    kinds = analysis.kinds | ({"segment": analysis.cues.segment} if analysis.cues else {})
    analysis.crf = build_crf(patches, kinds, analysis.hypotheses, analysis.slabs, config)


def infer(analysis: Analysis, model: Model) -> None:
    analysis.labelling, analysis.solver = solve(analysis.crf.problem, model.weights, analysis.config.crf)
    analysis.chosen = analysis.hypotheses.subset(np.flatnonzero(analysis.labelling.active[: len(analysis.hypotheses)]))


def completed_features(analysis: Analysis) -> Table:
    chosen = analysis.chosen
    samples = _samples(analysis, chosen.groups)
    described = describe_boxes(analysis.surfaces, analysis.room, analysis.patches, chosen.boxes, samples)
    completed = {f"completed_{name}": column for name, column in described.items()}
    return chosen.table | completed | describe_rivals(chosen.boxes, analysis.hypotheses)


def refine_boxes(analysis: Analysis, features: Table, offsets: np.ndarray) -> None:
    chosen, offsets = analysis.chosen, offsets * analysis.config.hypotheses.completion
    boxes = completion.move_sides(chosen.boxes, offsets * chosen.boxes.diagonal)
    analysis.chosen = replace(chosen, boxes=boxes, table=features | named(completion.SIDES, offsets, "refined_"))


def chosen_features(analysis: Analysis) -> Table:
    return analysis.chosen.table | {"chosen": np.ones(len(analysis.chosen))}


def score_objects(analysis: Analysis, features: Table, scores: np.ndarray) -> None:
    analysis.chosen = analysis.chosen.with_features({"score": scores[0]})


def fit_scene(analysis: Analysis, model: Model) -> None:
    _, depth, metres, camera = analysis.images
    cells = layout(camera, metres.shape)
    pixels = Pixels(metres, camera.rays(metres.shape), cells.columns, cells.rows)
    choice = Choice.of(analysis.chosen, analysis.slabs, analysis.crf, analysis.labelling)
    surfaces, patches = analysis.surfaces, analysis.patches | analysis.kinds
    cuboids, clutter, instances = assemble(choice, surfaces, analysis.room, patches, pixels, analysis.config)
    transparent = analysis.cues.transparent if analysis.cues else None
    unknown = find_unknown(depth, camera, cuboids, instances, analysis.config.depth, transparent)
    up = tuple(analysis.room.axes[2].tolist())
    analysis.scene = Scene(cuboids, clutter, instances, up, analysis.solver, unknown=unknown)


def _samples(analysis: Analysis, groups: Groups) -> np.ndarray:
    return sample_points(groups, analysis.surfaces.points, analysis.surfaces.patches.centre)
