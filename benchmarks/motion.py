"""Motion signatures against each action's mean; reading and fitting against peers: `python -m benchmarks.motion`."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import bvh
import bvhio
import numpy as np
from tensorly.decomposition import tucker as tensorly_tucker

from benchmarks.timing import best_time, print_table
from engine.appearance.motion import experiments
from engine.appearance.motion.signatures import MotionSignatures
from engine.data.gaits import bandai_motions, synthetic_gaits
from engine.formats.bvh import encode_bvh, read_bvh
from engine.formats.public_sets.registry import is_installed
from engine.multilinear.tucker import tucker
from engine.records.motion.motion_set import MotionSet

Row = tuple[object, ...]


def synthesis_rows(name: str, motions: MotionSet) -> Iterator[Row]:
    """On second takes alone, which nothing was tuned on: every person, known action and other action."""
    trials = [
        trial
        for person in range(len(motions.people))
        for _, _, trial in experiments.trials_of(
            experiments.without_person(motions, person, 1), person, motions.take(1)
        )
    ]
    for measure, errors in (
        ("joint angles, degrees", np.array([trial.degrees for trial in trials])),
        ("joint places, % of a leg", np.array([100 * trial.errors[1].mean((1, 2)) for trial in trials])),
    ):
        (ours, mean), won = errors.mean(0), int((errors[:, 0] < errors[:, 1]).sum())
        yield name, measure, f"{ours:.2f}", f"{mean:.2f}", f"{1 - ours / mean:.1%}", f"{won} of {len(trials)}"


def recognition_rows(name: str, motions: MotionSet) -> Iterator[Row]:
    for probe, recognise in (
        ("a second take", experiments.recognise_second_takes),
        ("an action hidden for that person", experiments.recognise_unseen_actions),
    ):
        shares = (*experiments.shares_right(recognise(motions)), 1 / len(motions.people))
        yield name, probe, *(f"{share:.0%}" for share in shares)


def speed_rows(motions: MotionSet) -> Iterator[Row]:
    def row(job: str, ours: float, peer: str, theirs: float, gap: float) -> Row:
        return job, f"{1000 * ours:.1f}", peer, f"{1000 * theirs:.1f}", f"{theirs / ours:.1f}", f"{gap:.1g}"

    model = MotionSignatures.fit(motions)
    with TemporaryDirectory() as folder:
        path = Path(folder, "walk.bvh")
        path.write_bytes(encode_bvh(model.synthesise(model.signatures[0], 0).motion(50)))
        ours, motion = best_time(lambda: read_bvh(path))
        job = f"Read {len(motion.rotations):,} exported frames"
        theirs, values = best_time(lambda: np.array(bvh.Bvh(path.read_text()).frames, float), 3)
        yield row(
            job, ours, "bvh, raw channels", theirs, np.abs(values[:, :3] - motion.translations[:, 0]).max()
        )
        theirs, root = best_time(lambda: bvhio.readAsHierarchy(str(path)), 1)
        places = [tuple(joint.PositionWorld) for joint, _, _ in root.loadPose(40).layout()]
        yield row(job, ours, "bvhio", theirs, np.abs(places - motion.in_world()[0][40]).max())

    tensor, ranks = model.decomposition.reconstruct(), [5, 4, 16]
    ours, fit = best_time(lambda: tucker(tensor, ranks))
    theirs, (core, _) = best_time(lambda: tensorly_tucker(tensor, ranks), 3)
    error = np.sqrt(1 - (core**2).sum() / (tensor**2).sum())
    yield row(f"Tucker of {tensor.shape} at ranks {ranks}", ours, "TensorLy", theirs, abs(fit.error - error))


def main() -> None:
    synthetic = synthetic_gaits(seed=1)
    sets = {"synthetic, seed 1": synthetic} | ({"bandai": bandai_motions()} if is_installed("bandai") else {})
    print_table(
        ("set", "error in", "synthesis", "the others' mean", "nearer by", "cases won"),
        (row for name, motions in sets.items() for row in synthesis_rows(name, motions)),
    )
    print_table(
        ("set", "shown", "person or style right", "action right", "chance for a person"),
        (row for name, motions in sets.items() for row in recognition_rows(name, motions)),
    )
    print_table(
        ("job", "ours, ms", "peer", "peer, ms", "times faster", "results differ by"), speed_rows(synthetic)
    )


if __name__ == "__main__":
    main()
