"""A model in its file, with the scheme that joins its landmarks."""

from dataclasses import asdict
from typing import Any

import numpy as np

from engine.arrays import Array
from engine.data.schemes import scheme_for
from engine.errors import InputError
from engine.formats.containers.files import NamedFile
from engine.records.annotated import Scheme
from morphoscope.scenes.landmarked.models import ModelClass, TrainedModels


def loaded_models(file: NamedFile, model_class: ModelClass) -> TrainedModels:
    model, details = model_class.from_bytes(file.data)
    return TrainedModels(_saved_scheme(details, model.shape_model.mean), (), loaded=model)


def scheme_details(scheme: Scheme) -> dict[str, Any]:
    return {"scheme": asdict(scheme)}


def _saved_scheme(details: dict[str, Any], mean: Array) -> Scheme:
    """A model saved by a script names no scheme, and its mean shape says which it is."""
    if "scheme" not in details:
        return scheme_for(mean[None])
    landmarks = np.arange(len(mean))
    try:
        saved = details["scheme"]
        paths, *groups = (
            tuple(tuple(landmarks[path].tolist()) for path in saved["paths"]),
            *(
                tuple(landmarks[saved[name]].tolist())
                for name in ("left_eye", "right_eye", "mouth", "mirror")
            ),
        )
        return Scheme(str(saved["name"]), paths, *groups)
    except (KeyError, TypeError, IndexError, AttributeError):
        raise InputError(
            "The landmarks described in this model do not fit it. Save the model again."
        ) from None
