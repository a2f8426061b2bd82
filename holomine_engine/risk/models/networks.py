"""Training RELand (Dulce Rubio et al. 2024, doi:10.1145/3648437) and TabNet. No other risk module imports torch."""

import base64
import contextlib
import copy
import io
import math
import warnings
from typing import Any

import numpy as np
import safetensors.torch
import torch
from pytorch_tabnet.callbacks import Callback
from pytorch_tabnet.sparsemax import Sparsemax
from pytorch_tabnet.tab_model import TabNetClassifier
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from .base import State

BLOCKS = 2
UNITS = 20
RELAXATION = 1.3  # As in TabNet: 1 would let no two masks use one feature.
RATE = 0.01
BATCH = 2048
EPOCHS = 500
TABNET_BATCH = 512
TABNET_EPOCHS = 100
TUNING_RATE = 0.002
# The epoch is chosen on this share of the training cells, never on the fold that is tested.
WATCHED_SHARE = 0.15
PATIENCE_STEPS = 100
MAX_STEPS = 3000


class RelandNetwork(nn.Module):
    """In training, a mask is the mean over the batch. Afterwards it is fixed, so no cell's score depends on others."""

    masks: torch.Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.attention = nn.ModuleList(
            nn.Sequential(nn.Linear(width, width), nn.BatchNorm1d(width)) for _ in range(BLOCKS)
        )
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.Linear(width, UNITS), nn.BatchNorm1d(UNITS), nn.ReLU()) for _ in range(BLOCKS)
        )
        self.sparsemax = Sparsemax(dim=-1)
        self.logit = nn.Linear(UNITS, 1)
        self.register_buffer("masks", torch.zeros(BLOCKS, width))

    def masks_for(self, cells: torch.Tensor) -> torch.Tensor:
        unused = torch.ones(cells.shape[1])
        masks = []
        for attend in self.attention:
            masks.append(self.sparsemax(attend(cells) * unused).mean(dim=0))
            unused = unused * (RELAXATION - masks[-1])
        return torch.stack(masks)

    def activations(self, cells: torch.Tensor) -> torch.Tensor:
        masks = self.masks_for(cells) if self.training else self.masks
        # Times the width, so that an even mask leaves the features as large as they were.
        return torch.stack([block(cells * masks[index] * masks.shape[1]) for index, block in enumerate(self.blocks)])

    def forward(self, cells: torch.Tensor) -> torch.Tensor:
        return self.logit(self.activations(cells).sum(dim=0))[:, 0]


def invariant_loss(logits: torch.Tensor, labels: torch.Tensor, hard: torch.Tensor, invariance: float) -> torch.Tensor:
    """Over easy and hard cells: cross-entropy, plus the square of its derivative by a factor on the logits, at 1."""
    total = torch.zeros(())
    for own in (own for own in (hard, ~hard) if own.any()):
        slope = ((logits[own].sigmoid() - labels[own]) * logits[own]).mean()
        total = total + cross_entropy(logits[own], labels[own]) + invariance * slope**2
    return total


def _split(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cells to learn from and those to watch, each with its share of both labels."""
    order = np.lexsort((np.random.default_rng(0).random(len(labels)), labels))
    watched = order[np.linspace(0, len(order) - 1, max(2, round(WATCHED_SHARE * len(order)))).astype(int)]
    return np.setdiff1d(order, watched), watched


def _stored(network: nn.Module, scorer: nn.Module, importance: np.ndarray) -> State:
    """The network to run, and its weights to fine-tune."""
    graph: Any = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            scorer.eval(), (torch.zeros(2, len(importance)),), graph, dynamo=False, opset_version=17,
            input_names=["features"], output_names=["logits"], dynamic_axes={"features": {0: "cells"}},
        )  # fmt: skip
    weights = safetensors.torch.save({name: value.clone() for name, value in network.state_dict().items()})
    files = {"onnx": graph.getvalue(), "weights": weights}
    shares = (importance / max(importance.sum(), 1e-12)).tolist()
    return {name: base64.b64encode(content).decode() for name, content in files.items()} | {"importance": shares}


def _load(network: nn.Module, weights: str | None) -> None:
    if weights:
        network.load_state_dict(safetensors.torch.load(base64.b64decode(weights)))


def train_reland(
    matrix: np.ndarray, labels: np.ndarray, hard: np.ndarray, invariance: float, start: str | None
) -> State:
    torch.manual_seed(0)
    torch.set_num_threads(1)  # The layers are too small to gain from more.
    network = RelandNetwork(matrix.shape[1])
    _load(network, start)
    optimizer = torch.optim.Adam(network.parameters(), TUNING_RATE if start else RATE)
    cells = torch.from_numpy(matrix)
    truth = torch.from_numpy(labels).float()
    is_hard = torch.from_numpy(hard)
    learnt, watched = map(torch.from_numpy, _split(labels))
    batches = math.ceil(len(learnt) / BATCH)
    best = network
    best_epoch = 0
    best_loss = math.inf
    for epoch in range(min(EPOCHS, math.ceil(MAX_STEPS / batches))):
        network.train()
        for rows in learnt[torch.randperm(len(learnt))].tensor_split(batches):
            optimizer.zero_grad()
            invariant_loss(network(cells[rows]), truth[rows], is_hard[rows], invariance).backward()
            optimizer.step()
        with torch.no_grad():
            network.masks = network.eval().masks_for(cells[learnt])
            loss = float(invariant_loss(network(cells[watched]), truth[watched], is_hard[watched], 0))
        if loss < best_loss:
            best = copy.deepcopy(network)
            best_epoch = epoch
            best_loss = loss
        elif (epoch - best_epoch) * batches >= PATIENCE_STEPS:
            break
    with torch.no_grad():
        return _stored(best, best, (best.activations(cells).sum(dim=2).mean(dim=1) @ best.masks).numpy())


class _TabNetLogit(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, cells: torch.Tensor) -> torch.Tensor:
        classes = self.network(cells)[0]
        return classes[:, 1] - classes[:, 0]


def train_tabnet(matrix: np.ndarray, labels: np.ndarray, start: str | None) -> State:
    class FromStart(Callback):
        def on_train_begin(self, logs: Any = None) -> None:
            _load(self.trainer.network, start)

    torch.set_num_threads(1)
    learnt, watched = _split(labels)
    if len(learnt) % TABNET_BATCH == 1:  # A batch norm cannot learn from one cell.
        learnt = learnt[1:]
    batches = math.ceil(len(learnt) / TABNET_BATCH)
    with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
        warnings.simplefilter("ignore")
        rate = {"lr": TUNING_RATE if start else 0.02}
        tabnet = TabNetClassifier(optimizer_params=rate, verbose=0, device_name="cpu")
        tabnet.fit(
            matrix[learnt], labels[learnt], [(matrix[watched], labels[watched])], eval_metric=["logloss"],
            max_epochs=min(TABNET_EPOCHS, math.ceil(MAX_STEPS / batches)), patience=math.ceil(PATIENCE_STEPS / batches),
            batch_size=TABNET_BATCH, drop_last=False, callbacks=[FromStart()], pin_memory=False,
        )  # fmt: skip
    return _stored(tabnet.network, _TabNetLogit(tabnet.network), np.nan_to_num(tabnet.feature_importances_))
