"""The scout, which sweeps whole pictures, and where the first weights of scout and judge come from."""

from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

import torch
from ultralytics.nn import tasks

from ...errors import InputError
from ...language import tr
from ..card import Card
from ..model import Detector
from .model_file import unpack
from .plain_scout import PlainScout
from .recipe import Recipe

Layer = TypeVar("Layer", bound=type)


def register_layer(layer: Layer) -> Layer:
    """Let an architecture name this class. Ultralytics looks layers up by name in its `tasks` module."""
    setattr(tasks, layer.__name__, layer)
    return layer


def build(architecture: dict[str, Any], class_count: int) -> Any:
    """A scout with random weights: a plain one if the architecture lists `layers`, and otherwise Ultralytics'."""
    if "layers" in architecture:
        return PlainScout(architecture, class_count)
    network = tasks.DetectionModel({**architecture, "nc": class_count}, verbose=False)
    network.end2end = False
    network.args = SimpleNamespace(box=4.0, cls=1.0, dfl=1.5, epochs=1)  # The weights of the loss's terms.
    return network


@dataclass(frozen=True)
class Start:
    """The networks as training finds them."""

    scout: Any
    judge: Any | None
    trained: bool = False
    card: Card | None = None


def fresh(recipe: Recipe, class_count: int, pretrained: bool, with_judge: bool) -> Start:
    """New networks, with ImageNet's weights where there are any, or with random ones."""
    scout = build(recipe.architecture, class_count)
    try:
        if pretrained and not isinstance(scout, PlainScout):
            scout.model[0].load_state_dict(type(scout.model[0])(pretrained=True).state_dict())
        return Start(scout, recipe.judge(class_count, pretrained) if with_judge else None)
    except Exception as error:  # The hub's client raises its own errors and those of its HTTP library.
        raise InputError(
            tr("The ImageNet weights could not be downloaded ({error}). Start from 'shipped' instead.", error=error)
        ) from None


def from_file(recipe: Recipe, path: Path, classes: list[str]) -> Start:
    """Networks with the weights of a HoloMine model or an Ultralytics checkpoint."""
    card = None
    judge = None
    if path.suffix.lower() == ".onnx":
        card = Detector(path).card
        if not card.architecture:
            raise InputError(
                tr("{file} was not made by train-detector, so it cannot be trained. Give its .pt file.", file=path.name)
            )
        architecture = card.architecture
        known = card.classes
        (weights, judge_weights) = unpack(path)
        if judge_weights:
            judge = recipe.judge(len(classes), False)
            _load(judge, judge_weights, [judge.verdict], known, classes)
    else:
        try:
            source = tasks.load_checkpoint(path)[0]
        except (TypeError, RuntimeError, ImportError) as error:
            raise InputError(tr("{file} cannot be loaded safely: {error}", file=path.name, error=error)) from None
        if type(source.model[-1]).__name__ not in ("Detect", "v10Detect"):
            raise InputError(tr("{file} is not a YOLO detection model.", file=path.name))
        architecture = {key: value for key, value in source.yaml.items() if key != "yaml_file"}
        known = list(source.names.values())
        weights = source.state_dict()
    scout = build(architecture, len(classes))
    naming = [scout.naming] if isinstance(scout, PlainScout) else [branch[-1] for branch in scout.model[-1].cv3]
    _load(scout, weights, naming, known, classes)
    return Start(scout, judge, True, card)


def _load(
    network: Any, weights: dict[str, torch.Tensor], class_layers: list[Any], known: list[str], classes: list[str]
) -> None:
    """Copy in every weight that fits. In the layers with a row for each class, known classes keep their rows.

    A new class starts from the mean row, which already tells objects from ground.
    """
    state = network.state_dict()
    per_class = tuple(f"{name}." for name, layer in network.named_modules() if layer in class_layers)
    for name in state.keys() & weights.keys():
        if name.startswith(per_class) and state[name].shape[1:] == weights[name].shape[1:]:
            for row, kind in enumerate(classes):
                state[name][row] = weights[name][known.index(kind)] if kind in known else weights[name].mean(dim=0)
        elif state[name].shape == weights[name].shape:
            state[name].copy_(weights[name])
