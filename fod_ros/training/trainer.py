"""The training loop, with averaged weights and a checkpoint every minute."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from copy import deepcopy
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from fod_ros.core.errors import InputError
from fod_ros.datasets.labelled import Sample
from fod_ros.training.augment import Cropper
from fod_ros.training.checkpoint import Checkpoint, Run, build_network
from fod_ros.training.cpu_layers import speed_up_on_cpu
from fod_ros.training.schedule import rate_and_momentum
from fod_ros.training.team import Team

_CHECKPOINT_SECONDS = 60
_FINAL_PHASE = 0.85


class Trainer:
    def __init__(self, run: Run, samples: Sequence[Sample], team: Team, resume: Checkpoint | None = None) -> None:
        recipe = run.recipe
        if recipe.batch < recipe.subdivisions * team.size:
            raise InputError(
                f"A batch of {recipe.batch} cannot be shared between {recipe.subdivisions} subdivisions in each of "
                f"{team.size} processes. Raise batch, or lower subdivisions."
            )
        self.run, self._team, device = run, team, team.device.type
        self._cropper, self._pool = Cropper(samples, recipe), ThreadPoolExecutor(torch.get_num_threads())
        torch.manual_seed(run.seed)
        self._network = build_network(recipe, len(run.classes), pretrained=recipe.pretrained and resume is None)
        self._network.to(team.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._average = deepcopy(self._network).eval()
        if device == "cpu":
            speed_up_on_cpu(self._network)
        self._trained_trunk = recipe.pretrained or run.earlier_steps > 0
        self._frozen_stages: int | None = None
        self._optimiser = self._make_optimiser()
        self._precision = _quickest_precision(device)
        self._scaler = torch.GradScaler(device, enabled=self._precision == torch.float16)
        if resume:
            self._restore(resume)

    def train(self, checkpoint_file: Path, report: Callable[[float, float], None]) -> Checkpoint:
        """Trains to the end of the budget. `report` gets the progress and the loss."""
        saved_at = self._save(checkpoint_file)
        try:
            while self.run.progress < 1:
                started = time.monotonic()
                loss, seconds = self._team.mean(self._step(), time.monotonic() - started)
                if not math.isfinite(loss):
                    remedy = f"Lower the rate, as in --set rate={self.run.recipe.rate / 5:.1g}."
                    raise InputError(f"Training diverged at step {self.run.step}. {remedy}")
                self.run.step += 1
                self.run.seconds += seconds
                report(self.run.progress, loss)
                if self.run.seconds - saved_at > _CHECKPOINT_SECONDS:
                    saved_at = self._save(checkpoint_file)
        except KeyboardInterrupt:
            self._save(checkpoint_file)
            raise
        self._save(checkpoint_file)
        return self.checkpoint()

    def _save(self, path: Path) -> float:
        if self._team.leads:
            self.checkpoint().save(path)
        return self.run.seconds

    def _step(self) -> float:
        recipe, team = self.run.recipe, self._team
        self._freeze(len(self._network.trunk) if self.run.progress < recipe.frozen_share else recipe.frozen_stages)
        rate, momentum = rate_and_momentum(recipe, self.run.progress, self.run.step)
        for group in self._optimiser.param_groups:
            group["lr"] = rate * group["share"]
            group.update({"momentum": momentum} if recipe.optimiser == "sgd" else {"betas": (momentum, 0.999)})

        # Seeded by the step, so that a resumed run sees the crops that an unbroken one would.
        random = np.random.default_rng((self.run.seed, self.run.step))
        torch.manual_seed(int(random.integers(2**31)) + team.rank)
        own = random.spawn(recipe.batch)[team.rank :: team.size]
        self._optimiser.zero_grad()
        total = torch.zeros((), device=team.device)
        for part in reversed(range(recipe.subdivisions)):
            pixels, truths = self._batch(own[part :: recipe.subdivisions])
            with self._shared.no_sync() if part and team.size > 1 else nullcontext():  # type: ignore[operator]
                with torch.autocast(team.device.type, self._precision, enabled=self._precision is not None):
                    grids = self._shared(pixels)
                loss = self._network.loss(grids, truths) / recipe.subdivisions
                self._scaler.scale(loss).backward()  # type: ignore[no-untyped-call]
            total += loss.detach()
        self._scaler.unscale_(self._optimiser)
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), 10.0, foreach=True)
        self._scaler.step(self._optimiser)
        self._scaler.update()
        self._update_average()
        return total.item()

    def _batch(self, randoms: Sequence[np.random.Generator]) -> tuple[Tensor, list[Tensor]]:
        recipe, device = self.run.recipe, self._team.device
        side, mixup = (recipe.final_crop, 0.0) if self.run.progress > _FINAL_PHASE else (recipe.crop, recipe.mixup)
        crops, truths = zip(*self._pool.map(lambda each: self._cropper.crop(each, side, mixup), randoms), strict=True)
        pixels = torch.from_numpy(np.stack(crops)).to(device).permute(0, 3, 1, 2).float()
        return pixels, [torch.from_numpy(truth).to(device) for truth in truths]

    def _freeze(self, stages: int) -> None:
        """Freezing random weights would only keep them random."""
        stages = stages if self._trained_trunk else 0
        if stages != self._frozen_stages:
            self._frozen_stages = stages
            self._network.requires_grad_(True).train()
            self._network.trunk[:stages].requires_grad_(False).eval()
            self._shared = self._team.sharing_gradients(self._network)

    @torch.no_grad()
    def _update_average(self) -> None:
        # The average spans about the last tenth of the steps so far, whatever the run's length.
        weight = max(10 / (self.run.step + 10), 5e-4) if self.run.recipe.ema else 1.0
        for kept, current in zip(self._average.state_dict().values(), self._network.state_dict().values(), strict=True):
            if kept.is_floating_point():
                kept.lerp_(current, weight)

    def _make_optimiser(self) -> torch.optim.Optimizer:
        recipe = self.run.recipe
        members: dict[tuple[float, float], list[Tensor]] = {}
        for name, parameter in self._network.named_parameters():
            share = recipe.backbone_rate if self._trained_trunk and name.startswith("trunk.") else 1.0
            members.setdefault((share, recipe.weight_decay if parameter.ndim > 1 else 0.0), []).append(parameter)
        groups = [{"params": each, "share": share, "weight_decay": decay} for (share, decay), each in members.items()]
        if recipe.optimiser == "sgd":
            return torch.optim.SGD(groups, foreach=True)
        return (torch.optim.AdamW if recipe.optimiser == "adamw" else torch.optim.Adam)(groups, fused=True)

    def checkpoint(self) -> Checkpoint:
        groups = {"network": self._network.state_dict(), "average": self._average.state_dict()}
        for name, parameter in self._network.named_parameters():
            groups[f"optimiser/{name}"] = self._optimiser.state.get(parameter, {})
        tensors = {f"{group}/{name}": tensor for group, state in groups.items() for name, tensor in state.items()}
        return Checkpoint(self.run, tensors)

    def _restore(self, checkpoint: Checkpoint) -> None:
        self._network.load_state_dict(checkpoint.group("network"))
        self._average.load_state_dict(checkpoint.group("average"))
        for name, parameter in self._network.named_parameters():
            if state := checkpoint.group(f"optimiser/{name}"):
                self._optimiser.state[parameter] = {
                    key: value.to(parameter.device) if key == "step" else torch.empty_like(parameter).copy_(value)
                    for key, value in state.items()
                }


def limit_threads(count: int) -> None:
    torch.set_num_threads(count)
    cv2.setNumThreads(count)


def _quickest_precision(device: str) -> torch.dtype | None:
    """Emulated bfloat16 is slower than float32."""
    if device == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(False) else torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else None
