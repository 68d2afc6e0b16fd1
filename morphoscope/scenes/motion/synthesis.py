"""Someone left out of the model is seen doing one action, and given the others."""

import numpy as np

from engine.appearance.motion.experiments import Trial
from engine.appearance.motion.signatures import RIDGE
from engine.records.motion.cycles import SAMPLES
from morphoscope.scenes.motion.figures import BASELINE, METHOD, PLAIN, Figures, offer_bvh
from morphoscope.scenes.motion.study import Study, title
from morphoscope.stage.panels import Chart, Table
from morphoscope.stage.stage import Stage
from morphoscope.widgets.charts import curve_chart

_SIZE = (340, 290)


def draw_synthesis(stage: Stage, study: Study, figures: Figures) -> list[str]:
    motions = study.motions
    person = study.choose_person(stage, f"The {motions.factor} left out", range(len(motions.people)))
    known = study.choose_action(stage, "seen", "Action seen", study.actions_of(person), "walk")
    others = [action for action in range(len(motions.actions)) if action != known]
    target = study.choose_action(stage, "made", "Action synthesised", others, "run")
    with stage.placed("The signature"):
        ridge = stage.slider("ridge", "Pull towards the average", RIDGE, 0, 3, 0.05)
    trial = study.trial(person, known, target, ridge)
    phase = figures.play(stage, trial.truth or trial.synthesis)

    name, seen, made = title(motions.people[person]), motions.actions[known], motions.actions[target]
    captions = (
        [f"{error:.1f}° from the truth" for error in trial.degrees] if trial.truth else ["No true take", ""]
    )
    pictures = [
        figures.picture(
            "seen",
            f"Seen: {seen}",
            f"All we know of {name}",
            trial.seen,
            phase,
            PLAIN,
            _SIZE,
        ),
        figures.picture(
            "synthesis", f"Synthesised: {made}", captions[0], trial.synthesis, phase, METHOD, _SIZE
        ),
        figures.picture("mean", "The others' mean", captions[1], trial.mean, phase, BASELINE, _SIZE),
    ]
    if trial.truth:
        pictures.insert(
            2,
            figures.picture(
                "truth", f"True: {made}", "Hidden from the model", trial.truth, phase, PLAIN, _SIZE
            ),
        )
    stage.show(*pictures, share=2.1)
    if trial.truth and not stage.presenting:
        scored = {
            action: study.trial(person, known, action, ridge)
            for action in study.actions_of(person)
            if action != known
        }
        rows = [
            (title(motions.actions[action]), *(f"{error:.1f}°" for error in each.degrees))
            for action, each in scored.items()
        ]
        stage.show(
            _error_chart(trial, phase),
            Table(key="errors", header=(f"From the {seen}", "Synthesis", "Mean"), rows=rows),
        )
    saving = offer_bvh(stage, "The synthesised motion", "synthesis", trial.synthesis)
    stage.hint = (
        "press play, and drag a figure to turn them all. The synthesis should move like the truth beside it."
    )
    stage.lead("time", "made")
    synthesised = f"""
        from dataclasses import replace
        from engine.appearance.motion.experiments import without_person
        person, seen, made = {person}, {known}, {target}  # places in motions.people and motions.actions
        model = replace(without_person(motions, person), ridge={ridge:g})
        cycles = motions.take(0)
        signature = model.signature(cycles[person, seen], seen)
        result = model.synthesise(signature, made, cycles[person, {"made" if trial.truth else "seen"}].skeleton)
    """
    return [synthesised, saving]


def _error_chart(trial: Trial, phase: float) -> Chart:
    along = 100 * np.arange(SAMPLES) / SAMPLES
    synthesis, mean = (np.column_stack([along, errors]) for errors in np.sqrt((trial.errors[0] ** 2).mean(2)))
    return curve_chart(
        {"Synthesis": ("method", synthesis), "Mean": ("baseline", mean)},
        "percent of the cycle",
        at=min(100 * (phase % 1), along[-1]),
        key="error-curve",
        title="Joint angle error in degrees, through the cycle",
        share=1.4,
    )
