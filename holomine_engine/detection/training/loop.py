"""The training loop. Its checkpoints hold only numbers, and a resumed run ends as an unbroken one would."""

import math
import time
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from ultralytics.utils.torch_utils import ModelEMA

from ...errors import InputError
from ...files.disk import write_whole
from ...language import tr
from ...work.progress import Progress
from ...work.threads import CORES
from .muon import Muon
from .recipe import Draw

CHECKPOINT_EVERY_S = 30
WEIGHT_DECAY = 0.03


def best_device() -> torch.device:
    """A GPU if there is one, or else the CPU."""
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def half_precision(device: str, wanted: bool = True) -> torch.autocast:
    """Twice as fast where the processor has it, and far slower where it does not."""
    native = (
        torch.cuda.is_bf16_supported(False)
        if device == "cuda"
        else device == "cpu" and torch.cpu._is_avx512_bf16_supported()
    )
    return torch.autocast(device, torch.bfloat16, enabled=wanted and native)


def fit(
    network: Any,
    draw: Draw,
    steps: int,
    rate: float,
    seed: int,
    checkpoint: Path,
    progress: Progress,
) -> Any:
    """Train for `steps` batches and return the running average of the weights."""
    device = best_device()
    torch.set_num_threads(CORES)
    # Channels-last is three times faster on a CPU; Ultralytics reports wrong results with it on Apple GPUs.
    layout = torch.contiguous_format if device.type == "mps" else torch.channels_last
    network = network.to(device, memory_format=layout).train()
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    optimizers = _optimizers(network, weights, rate)
    average = ModelEMA(network, decay=1 - min(1, 30 / steps), tau=max(steps / 10, 1))
    if checkpoint.exists():
        _restore(checkpoint, network, average, optimizers)
        progress.info(tr("Resuming at step {updates} of {steps}.", updates=average.updates, steps=steps))
    progress.info(tr("Training on {device}.", device=device.type.upper()))

    saved = time.monotonic()
    recent = 0.0
    for step in range(average.updates, steps):
        warmed = min(1, (step + 1) / min(200, steps / 10))
        for group in (group for optimizer in optimizers for group in optimizer.param_groups):
            group["lr"] = rate * warmed * (0.01 + 0.99 * (1 + math.cos(math.pi * step / steps)) / 2)
        drawn = draw(np.random.default_rng([seed, step]))
        batch = {name: torch.from_numpy(values).float().to(device) for name, values in drawn.items()}
        batch["img"] = batch["img"].div_(255).permute(0, 3, 1, 2).contiguous(memory_format=layout)
        loss = network.loss(batch)
        if isinstance(loss, tuple):  # Ultralytics gives its terms, each times the batch's size.
            loss = loss[0].sum() / len(batch["img"])
        if not math.isfinite(loss.item()):
            raise InputError(tr("Training diverged at step {step}. Check the labels, or try another seed.", step=step))
        network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights, 10.0)
        for optimizer in optimizers:
            optimizer.step()
        average.update(network)
        recent = 0.99 * recent + 0.01 * loss.item() if recent else loss.item()
        if time.monotonic() - saved > CHECKPOINT_EVERY_S or step + 1 == steps:
            _save(checkpoint, network, average, optimizers)
            saved = time.monotonic()
        progress.update(
            (step + 1) / steps,
            tr("Training: step {step} of {steps}, loss {loss:.3f}", step=step + 1, steps=steps, loss=recent),
        )
    return average.ema


def _optimizers(network: Any, weights: list[torch.nn.Parameter], rate: float) -> list[torch.optim.Optimizer]:
    """Muon for the kernels in the network's `trunk`, if it has one, and AdamW for all other weights."""
    trunk = network.trunk.parameters() if hasattr(network, "trunk") else []
    kernels = dict.fromkeys(weight for weight in trunk if weight.ndim == 4)
    others = [weight for weight in weights if weight not in kernels]
    groups = [
        {"params": [weight for weight in others if weight.ndim > 1], "weight_decay": WEIGHT_DECAY},
        {"params": [weight for weight in others if weight.ndim <= 1], "weight_decay": 0},
    ]
    return [torch.optim.AdamW(groups, rate, fused=True), Muon(list(kernels), rate, WEIGHT_DECAY)]


def _save(path: Path, network: Any, average: Any, optimizers: list[torch.optim.Optimizer]) -> None:
    parts = {"network": network.state_dict(), "average": average.ema.state_dict()}
    parts["run"] = {"step": torch.tensor(average.updates)}
    states = (optimizer.state[weight] for optimizer, weight in _in_order(optimizers))
    parts |= {str(index): state for index, state in enumerate(states)}
    flat = {
        f"{part}/{name}": value.cpu().contiguous() for part, state in parts.items() for name, value in state.items()
    }
    write_whole(path, safetensors.torch.save(flat))


def _restore(path: Path, network: Any, average: Any, optimizers: list[torch.optim.Optimizer]) -> None:
    parts: dict[str, dict[str, torch.Tensor]] = {}
    for key, value in safetensors.torch.load(path.read_bytes()).items():
        part, _, name = key.partition("/")
        parts.setdefault(part, {})[name] = value.clone()
    network.load_state_dict(parts.pop("network"))
    average.ema.load_state_dict(parts.pop("average"))
    average.updates = int(parts.pop("run")["step"])
    for index, (optimizer, weight) in enumerate(_in_order(optimizers)):
        for name, value in parts.get(str(index), {}).items():
            # The fused optimiser reads moments in the weight's own memory order, and files store another.
            restored = value.to(weight.device) if name == "step" else torch.empty_like(weight).copy_(value)
            optimizer.state[weight][name] = restored


def _in_order(optimizers: list[torch.optim.Optimizer]) -> list[tuple[torch.optim.Optimizer, torch.Tensor]]:
    return [(each, weight) for each in optimizers for group in each.param_groups for weight in group["params"]]
