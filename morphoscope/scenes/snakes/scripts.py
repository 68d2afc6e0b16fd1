"""The snakes page's results as Python."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.deformable.potential import ImageEnergy
from engine.deformable.snake_model import Curve, Material
from morphoscope.scenes.segmenting import Subject
from morphoscope.scenes.snakes.snake import Snake
from morphoscope.scripts import keywords, literal, script
from morphoscope.stage.strokes import Stroke


@dataclass(frozen=True)
class Setup:
    subject: Subject
    starts: Sequence[Stroke]
    material: Material
    energy: ImageEnergy
    coarse_to_fine: bool = True

    def evolution(self, step: int) -> str:
        return self._script(
            self._runs(),
            f"""
            from engine.deformable.contours import perimeter
            result = [run.history[min({step}, len(run.history) - 1)] for run in runs]  # each snake's points
            print("Lengths in pixels:", [round(perimeter(points, run.closed)) for points, run in zip(result, runs)])
            """,
        )

    def samples(self, count: int, seed: int, temperature: float) -> str:
        settings = keywords(count=count, seed=seed, temperature=temperature)
        return self._script(
            self._runs(),
            f"""
            from engine.deformable.sampling import sample_posterior, sample_prior, uncertainty_band
            from engine.deformable.snakes import StopReason
            curves = [run.curve for run in runs if run.stop_reason != StopReason.COLLAPSED]
            settings = dict({settings})
            samples = {{
                "prior": [sample_prior(curve, material, **settings) for curve in curves],
                "posterior": [sample_posterior(potential, curve, material, **settings) for curve in curves],
            }}
            # For each snake, the inner and the outer edge of its 95% band.
            result = {{name: list(map(uncertainty_band, curves, drawn)) for name, drawn in samples.items()}}
            for name, bands in result.items():
                print(name, [f"{{np.hypot(*(outer - inner).T).mean():.2g}} px wide" for inner, outer in bands])
            """,
        )

    def tracking(self) -> str:
        given = [
            f"keyframes[{snake.frame}] = "
            + (_curve(snake.curve) if snake.placed else f"fitted({snake.frame}, {_curve(snake.curve)})")
            for snake in map(Snake.of, self.starts)
        ]
        return self._script(
            """
            def fitted(frame, rough):
                return evolve(Potential(clip.frames[frame], energy), rough, material).curve
            """,
            "\n".join(
                ["keyframes = {}  # a rough outline finds its object; a correction stays as it is", *given]
            ),
            """
            from engine.deformable.contours import signed_area
            from engine.deformable.tracking import track
            result = track(clip.frames, keyframes, energy, material)
            print("Areas in square pixels:", [round(abs(signed_area(curve.points))) for curve in result.curves])
            """,
        )

    def _runs(self) -> str:
        lines = [
            f"    ({_curve(snake.curve)}, {self.coarse_to_fine and not snake.placed}),"
            for snake in map(Snake.of, self.starts)
        ]
        return "\n".join(
            [
                "starts = [  # each snake, and whether it goes from coarse to fine",
                *lines,
                "]",
                "potential = Potential(clip.frames[0], energy)",
                "runs = [evolve(potential, curve, material, coarse_to_fine=coarse) for curve, coarse in starts]",
            ]
        )

    def _script(self, *blocks: str) -> str:
        physics = f"""
            from engine.deformable.potential import ImageEnergy, Potential
            from engine.deformable.snake_model import Curve, Material
            from engine.deformable.snakes import evolve
            material = {self.material}
            energy = {self.energy}
            """
        return script(self.subject.code, physics, *blocks)


def _curve(curve: Curve) -> str:
    marked = {name: getattr(curve, name) for name in ("pins", "corners") if getattr(curve, name)}
    return f"Curve({literal(curve.points)}, {keywords(closed=curve.closed, **marked)})"
