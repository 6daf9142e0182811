"""Runs the X-ray roles on one resized film. Roles with the same input share one encoder pass."""

from enum import StrEnum
from functools import cached_property

from covidnet_gui.domain.arrays import Array, GrayscaleImage
from covidnet_gui.domain.geometry import FULL_FRAME, BoundingBox
from covidnet_gui.inference.registry import ModelRegistry
from covidnet_gui.xray import preprocessing
from covidnet_gui.xray.annotation_removal import remove_annotations
from covidnet_gui.xray.segmentation import Lungs


class InputType(StrEnum):
    """The values of `ModelSpec.preprocessing`."""

    FILM = "whole"
    BLANKED_FILM = "blanked-film"
    PAPER = "paper"
    # Only format 1 models read a crop.
    LUNG_CROP = "lungs"
    BLANKED_LUNG_CROP = "blanked"


_CROPPED_TYPES = (InputType.LUNG_CROP, InputType.BLANKED_LUNG_CROP)
_BLANKED_TYPES = (InputType.BLANKED_FILM, InputType.BLANKED_LUNG_CROP)


class ModelRunner:
    def __init__(self, models: ModelRegistry, image: GrayscaleImage) -> None:
        self.models, self.image = models, image
        self._encoded_inputs: dict[object, Array] = {}

    def run(self, role: str, lungs: Lungs | None = None) -> dict[str, Array]:
        """`lungs` is required for a role whose input is cropped or blanked."""
        return self.models[role].network(self.encode(role, lungs))

    def encode(self, role: str, lungs: Lungs | None = None) -> Array:
        model = self.models[role]
        key = model.spec.preprocessing, model.encoders
        if key not in self._encoded_inputs:
            network_input = self._preprocess(InputType(model.spec.preprocessing), lungs)
            self._encoded_inputs[key] = model.encode(network_input)
        return self._encoded_inputs[key]

    def get_input_frame(self, role: str, lungs: Lungs) -> BoundingBox:
        """Return the part of `image` that the role's input and maps cover."""
        is_cropped = self.models[role].spec.preprocessing in _CROPPED_TYPES
        return lungs.crop_frame if is_cropped else FULL_FRAME

    @cached_property
    def _inpainted_image(self) -> GrayscaleImage:
        return remove_annotations(self.image, self.models["eraser"])

    def _preprocess(self, input_type: InputType, lungs: Lungs | None) -> Array:
        if input_type == InputType.PAPER:
            return preprocessing.resize_for_paper(self.image)
        image = self._inpainted_image
        if input_type in _BLANKED_TYPES:
            assert lungs
            image = preprocessing.blank_lungs(image, lungs.mask)
        if input_type in _CROPPED_TYPES:
            assert lungs
            return preprocessing.standardize_lung_crop(image, lungs.mask, lungs.crop_frame)
        return preprocessing.stretch_contrast(image)
