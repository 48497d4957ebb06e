"""The training loop: AdamW on a cosine schedule, with averaged weights and a checkpoint every minute."""

import math
import time
from collections.abc import Callable, Sequence
from copy import deepcopy
from pathlib import Path

import cv2
import numpy as np
import torch

from fod_ros.core.errors import InputError
from fod_ros.datasets.labelled import Sample
from fod_ros.training.augment import Cropper
from fod_ros.training.checkpoint import Checkpoint, Run
from fod_ros.training.depthwise import speed_up_depthwise
from fod_ros.training.fodnet import BACKBONE, FodNet
from fod_ros.training.loss import detection_loss

_CHECKPOINT_SECONDS = 60
_WARM_UP = 0.03
_FINAL_PHASE = 0.85


class Trainer:
    def __init__(self, run: Run, samples: Sequence[Sample], device: str, resume: Checkpoint | None = None) -> None:
        if device == "cuda" and not torch.cuda.is_available():
            raise InputError("torch finds no CUDA device. Install its CUDA build and a driver, or use --device cpu.")
        self.run = run
        self._device = torch.device(("cuda" if torch.cuda.is_available() else "cpu") if device == "auto" else device)
        self._cropper = Cropper(samples, run.recipe.input_size, run.recipe.zoom, run.recipe.mosaic)
        torch.manual_seed(run.seed)
        self._network = _build(run, pretrained=run.recipe.pretrained and resume is None)
        self._network.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._average = deepcopy(self._network).eval()
        speed_up_depthwise(self._network)
        if run.recipe.pretrained:
            self._network.trunk[: run.recipe.frozen_stages].requires_grad_(False).eval()
        self._optimiser = self._make_optimiser()
        if resume:
            self._restore(resume)

    @property
    def device(self) -> str:
        return self._device.type

    def train(self, checkpoint_file: Path, report: Callable[[float, float], None]) -> Checkpoint:
        """Trains to the end of the budget. `report` gets the progress and the loss."""
        saved_at = self.run.seconds
        try:
            while self.run.progress < 1:
                started = time.monotonic()
                loss = self._step()
                self.run.step += 1
                self.run.seconds += time.monotonic() - started
                report(self.run.progress, loss)
                if self.run.seconds - saved_at > _CHECKPOINT_SECONDS:
                    self.checkpoint().save(checkpoint_file)
                    saved_at = self.run.seconds
        except KeyboardInterrupt:
            self.checkpoint().save(checkpoint_file)
            raise
        self.checkpoint().save(checkpoint_file)
        return self.checkpoint()

    def _step(self) -> float:
        recipe, progress = self.run.recipe, self.run.progress
        # Seeded by the step, so that a resumed run sees the crops that an unbroken one would.
        random = np.random.default_rng((self.run.seed, self.run.step))
        torch.manual_seed(int(random.spawn(1)[0].integers(2**31)))
        side, mixup = (recipe.final_crop, 0.0) if progress > _FINAL_PHASE else (recipe.crop, recipe.mixup)
        crops, truths = zip(*(self._cropper.crop(random, side, mixup) for _ in range(recipe.batch)), strict=True)
        pixels = torch.from_numpy(np.stack(crops)).to(self._device).permute(0, 3, 1, 2).float()

        rate = recipe.rate * min(1, 0.05 + progress / _WARM_UP) * (0.505 + 0.495 * math.cos(math.pi * progress))
        for group in self._optimiser.param_groups:
            group["lr"] = rate * group["share"]
        with torch.autocast(self.device, torch.bfloat16, enabled=_has_bfloat16(self.device)):
            grid = self._network(pixels)
        labels = [torch.from_numpy(truth).to(self._device) for truth in truths]
        loss = detection_loss(grid, labels, recipe.stride, recipe.focal)
        if not loss.isfinite():
            raise InputError(
                f"Training diverged at step {self.run.step}. Lower the rate, as in --set rate={rate / 5:.1g}."
            )
        self._optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), 10.0, foreach=True)
        self._optimiser.step()
        self._update_average()
        return loss.item()

    @torch.no_grad()
    def _update_average(self) -> None:
        # The average spans about the last tenth of the steps so far, whatever the run's length.
        weight = max(10 / (self.run.step + 10), 5e-4)
        for kept, current in zip(self._average.state_dict().values(), self._network.state_dict().values(), strict=True):
            if kept.is_floating_point():
                kept.lerp_(current, weight)

    def _make_optimiser(self) -> torch.optim.AdamW:
        recipe = self.run.recipe
        groups: dict[tuple[float, float], list[torch.Tensor]] = {}
        for name, parameter in self._network.named_parameters():
            if parameter.requires_grad:
                share = recipe.backbone_rate if recipe.pretrained and name.startswith("trunk.") else 1.0
                groups.setdefault((share, recipe.weight_decay if parameter.ndim > 1 else 0.0), []).append(parameter)
        return torch.optim.AdamW(
            [{"params": members, "share": share, "weight_decay": decay} for (share, decay), members in groups.items()],
            fused=True,
        )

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
                    key: value if key == "step" else torch.empty_like(parameter).copy_(value)
                    for key, value in state.items()
                }


def limit_threads(count: int) -> None:
    torch.set_num_threads(count)
    cv2.setNumThreads(count)


def _build(run: Run, pretrained: bool) -> FodNet:
    try:
        return FodNet(run.spec, pretrained, run.recipe.drop_path)
    except OSError as error:
        raise InputError(
            f"Cannot fetch the pretrained weights timm/{BACKBONE} from huggingface.co ({type(error).__name__}). "
            "Train once on a connected machine and copy ~/.cache/huggingface, or use --set pretrained=false."
        ) from None


def _has_bfloat16(device: str) -> bool:
    """Emulated bfloat16 is slower than float32."""
    return torch.cuda.is_bf16_supported(False) if device == "cuda" else torch.cpu._is_avx512_bf16_supported()
