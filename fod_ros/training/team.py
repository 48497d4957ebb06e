"""The processes that torchrun starts to share one run. Alone, a process is a team of one."""

import os

import torch
from torch import distributed, nn

from fod_ros.core.errors import InputError


class Team:
    def __init__(self, device: str = "cpu") -> None:
        if device == "cuda" and not torch.cuda.is_available():
            raise InputError("torch finds no CUDA device. Install its CUDA build and a driver, or use --device cpu.")
        self.size, self.rank = int(os.environ.get("WORLD_SIZE", 1)), int(os.environ.get("RANK", 0))
        self.device = torch.device("cpu")
        if device != "cpu" and torch.cuda.is_available():
            self.device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
            if self.device.index >= torch.cuda.device_count():
                raise InputError(
                    f"Each process needs a GPU. Give torchrun --nproc-per-node {torch.cuda.device_count()}."
                )
            torch.cuda.set_device(self.device)

    @property
    def leads(self) -> bool:
        """Only the leader writes files."""
        return self.rank == 0

    def gather(self) -> None:
        """Waits until every process has come this far."""
        if self.size > 1:
            distributed.init_process_group("nccl" if self.device.type == "cuda" else "gloo")
            distributed.barrier()

    def part(self) -> None:
        if self.size > 1:
            distributed.destroy_process_group()

    def sharing_gradients(self, network: nn.Module) -> nn.Module:
        """Call again whenever parameters are frozen or thawed."""
        return nn.parallel.DistributedDataParallel(network) if self.size > 1 else network

    def mean(self, *values: float) -> list[float]:
        """The same in every process, so that all of them agree on when to stop."""
        if self.size == 1:
            return list(values)
        total = torch.tensor(values, dtype=torch.float64, device=self.device)
        distributed.all_reduce(total)
        return (total / self.size).tolist()
