"""From a person and an expression to a mesh. All heads share their triangles and landmarks."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.render.mesh import Mesh
from engine.shape.head.hair import grow_hair, hair_triangles, scalp_grid
from engine.shape.head.morphs import action_morphs, identity_morphs
from engine.shape.head.paint import Painter
from engine.shape.head.person import EXPRESSIONS, TRAITS, Person
from engine.shape.head.template import sculpt_template, whole


class HeadModel:
    """Shape is linear in the traits and in the actions. Get the shared instance from `head_model`."""

    def __init__(self) -> None:
        self._template = template = sculpt_template()
        self.landmarks = template.landmarks  # (68,) vertex indices, with or without hair
        morphs = identity_morphs(template)
        self._traits = np.stack([morphs[name] for name in TRAITS])
        self.actions = action_morphs(template)
        self._painter = Painter(template)
        self._triangles = np.concatenate([template.triangles, hair_triangles() + len(template.source)])
        self._scalp = scalp_grid()
        candidates = np.flatnonzero(template.part("skin")[template.source])[::29]
        skin = whole(template.points, template.source)[candidates]
        distances = sum((self._scalp[..., axis, None] - skin[:, axis]) ** 2 for axis in range(3))
        self._under_scalp = candidates[np.argmin(distances, -1)]

    def mesh(
        self, person: Person, expression: str | Mapping[str, float] = "neutral", *, hair: bool = True
    ) -> Mesh:
        """`expression` is a name in EXPRESSIONS, or the strengths of some `actions`, from 0 to 1.

        The hair's vertices and triangles come last, so a head without it is the start of one with it.
        """
        template, painter = self._template, self._painter
        identity = np.einsum("t,tij->ij", person.traits.astype(np.float32), self._traits)
        points = template.points + identity + self._motion(expression)
        if (
            hair and person.hairstyle.drop > 6
        ):  # hair that long covers the ears, so they must not poke through
            points[template.parts["ear"], 0] = 5.5
        vertices = whole(points, template.source)
        finish = (
            painter.colours(person),
            painter.shine,
            painter.gloss,
            painter.translucency,
            painter.openness,
        )
        head = [vertices, *(values.take(template.source, axis=0) for values in finish)]
        if not hair:
            return Mesh(vertices, template.triangles, *head[1:])
        strands, brightness = grow_hair(
            person.hairstyle, self._scalp + whole(identity, template.source)[self._under_scalp]
        )
        ones = np.ones_like(brightness)
        locks = (
            strands,
            brightness[:, None] * person.hair_colour,
            0.05 * brightness**2,
            12 * ones,
            0.6 * ones,
            0.8 * ones,
        )
        vertices, *material = (
            np.concatenate(pair, dtype=np.float32) for pair in zip(head, locks, strict=True)
        )
        return Mesh(vertices, self._triangles, *material)

    def _motion(self, expression: str | Mapping[str, float]) -> Array | float:
        if isinstance(expression, str):
            if expression not in EXPRESSIONS:
                raise InputError(
                    f"There is no expression {expression!r}. Choose from {', '.join(EXPRESSIONS)}."
                )
            expression = EXPRESSIONS[expression]
        if unknown := set(expression) - set(self.actions):
            raise InputError(f"There is no action {min(unknown)!r}. Choose from {', '.join(self.actions)}.")
        return sum(strength * self.actions[name] for name, strength in expression.items())


@cache
def head_model() -> HeadModel:
    return HeadModel()
