from dataclasses import replace

import numpy as np
import pytest

import engine
from engine.appearance.motion import experiments
from engine.appearance.motion.timing import aligned
from engine.data.gaits import bandai_motions, synthetic_takes
from engine.formats.bvh import encode_bvh, read_bvh
from engine.formats.containers.files import NamedFile
from engine.records.motion.cycles import SAMPLES, Cycle, find_cycle, resampled
from engine.records.motion.matching import on_skeleton
from engine.records.motion.motion_set import MotionSet
from engine.records.motion.skeleton import Motion, about_axis, rotated

LEFT = np.eye(3)[0]


@pytest.fixture(scope="module")
def takes():
    return {key: each for key, each in synthetic_takes(seed=5).items() if key[1] in ("walk", "run", "wave")}


@pytest.fixture(scope="module")
def motions(takes):
    return MotionSet.of(takes)


@pytest.fixture(scope="module")
def walk(takes):
    return takes["Person 1", "walk"][0]


def swinging(skeleton, phases):
    """Two joints on a known curve, one of them passing through 180°."""
    angles = np.zeros((len(phases), len(skeleton.names)))
    angles[:, 5], angles[:, 8] = np.pi + np.sin(2 * np.pi * phases), 0.5 * np.cos(4 * np.pi * phases)
    return Motion(skeleton, about_axis(0, angles), np.tile(skeleton.offsets, (len(phases), 1, 1)), 1 / 30)


def test_a_planted_cycle_is_found_through_a_drifting_tempo(walk):
    frames = np.arange(300)
    cycle = find_cycle(swinging(walk.skeleton, 0.3 + frames / 31.4 + 0.15 * np.sin(frames / 47.7)), LEFT)
    truth = swinging(walk.skeleton, np.arange(SAMPLES) / SAMPLES).rotations.reshape(SAMPLES, -1)
    template = np.column_stack([truth, cycle.values[:, -5:]])
    assert cycle.loops and cycle.duration == pytest.approx(31.4 / 30, rel=0.02)
    assert np.abs(aligned(cycle, template).values - template).max() < 0.05


def test_a_gesture_is_warped_onto_a_slower_one(walk):
    steady = np.linspace(0, 1, 60)
    template, hurried = (find_cycle(swinging(walk.skeleton, 0.5 * steady**power), LEFT) for power in (1, 0.7))
    before, after = (
        np.linalg.norm(cycle.values - template.values)
        for cycle in (hurried, aligned(hurried, template.values))
    )
    assert not hurried.loops and after < 0.3 * before


def test_place_heading_and_unit_do_not_change_a_cycle(walk):
    turn, rotations, translations = (
        about_axis(1, np.array(3.1)),
        walk.rotations.copy(),
        walk.translations / 100,
    )
    rotations[:, 0], translations[:, 0] = turn @ rotations[:, 0], rotated(turn, translations[:, 0]) + 7
    skeleton = replace(walk.skeleton, offsets=walk.skeleton.offsets / 100, tips=walk.skeleton.tips / 100)
    moved = Motion(skeleton, rotations, translations, walk.frame_time)
    np.testing.assert_allclose(find_cycle(moved, LEFT).values, find_cycle(walk, LEFT).values, atol=1e-6)


def test_an_exported_cycle_reads_back_with_its_stride(walk):
    cycle = find_cycle(walk, LEFT)
    read = read_bvh(NamedFile("walk.bvh", encode_bvh(cycle.motion(4))))
    assert read.skeleton.names != walk.skeleton.names  # a file lists its joints depth first
    again = find_cycle(on_skeleton(read, walk.skeleton, "walk"), LEFT)
    assert again.duration == pytest.approx(cycle.duration, rel=0.01)
    assert np.abs(aligned(again, cycle.values).values - cycle.values).max() < 0.06
    assert 80 < again.path([1])[0][0, 2] == pytest.approx(cycle.path([1])[0][0, 2], rel=0.02)


def test_planted_multilinear_people_are_synthesised_exactly(motions):
    random = np.random.default_rng(0)
    means = engine.MotionSignatures.fit(motions).means
    styles = 0.01 * random.normal(
        size=(2, 3, 1, means.shape[2])
    )  # constant in time, so no shift is called for
    tensor = means + np.tensordot(random.normal(size=(6, 2)), styles, 1)
    cycles = {cell: Cycle(motions.skeleton, tensor[cell], True) for cell in np.ndindex(5, 3)}
    model = engine.MotionSignatures.fit(motions, cycles, ridge=1e-8)
    late = Cycle(motions.skeleton, resampled(tensor[5, 0], np.arange(SAMPLES) + 11.0), True)
    truth = model.aligned(Cycle(motions.skeleton, tensor[5, 1], True), 1)
    np.testing.assert_allclose(model.synthesise(model.signature(late, 0), 1).values, truth.values, atol=1e-5)


def mean_errors(motions, people, take):
    models = {person: experiments.without_person(motions, person, take) for person in people}
    trials = [
        each
        for person in people
        for each in experiments.trials_of(models[person], person, motions.take(take))
    ]
    return np.mean([trial.degrees for _, _, trial in trials], 0)


def test_synthesis_beats_the_mean_for_someone_left_out(motions):
    synthesis, mean = mean_errors(motions, range(4), 0)
    assert synthesis < 0.92 * mean


def test_synthesis_beats_the_mean_on_bandai(real_data):
    real_data("bandai")
    synthesis, mean = mean_errors(bandai_motions(), range(7), 1)
    assert synthesis < mean


def test_people_and_actions_are_recognised(motions):
    assert min(experiments.shares_right(experiments.recognise_second_takes(motions))) >= 0.9
    assert experiments.shares_right(experiments.recognise_unseen_actions(motions))[0] >= 0.4  # chance is 0.1


def test_skeletons_match_by_plain_names_or_say_how_they_differ(walk):
    skeleton = walk.skeleton

    def changed(**changes):
        return on_skeleton(replace(walk, skeleton=replace(skeleton, **changes)), skeleton, "bo")

    same = changed(names=tuple(f"rig:{name.upper()}" for name in skeleton.names))
    np.testing.assert_array_equal(same.rotations, walk.rotations)
    with pytest.raises(engine.InputError, match="lacks RightFoot and adds Tail"):
        changed(names=(*skeleton.names[:-1], "Tail"))
    with pytest.raises(engine.InputError, match="hangs RightFoot"):
        changed(parents=(*skeleton.parents[:-1], 0))
    with pytest.raises(engine.InputError, match="another rest pose"):
        changed(offsets=skeleton.offsets[:, [1, 0, 2]])
