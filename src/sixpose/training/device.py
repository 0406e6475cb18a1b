"""Choosing the device and precision to train with."""

import os
import sys
from dataclasses import dataclass

import cv2
import torch

from sixpose.runtime.hardware import describe_cpu
from sixpose.runtime.network import thread_count
from sixpose.runtime.pytorch import describe_gpu
from sixpose.training.budget import Budget

CPU_PIXELS = 1_300_000


@dataclass(frozen=True)
class Device:
    """Where training runs."""

    torch: torch.device
    precision: str
    threads: int
    description: str

    @property
    def is_cpu(self) -> bool:
        """Whether samples and the network compete for the same cores."""
        return self.torch.type == "cpu"

    @property
    def workers(self) -> int:
        """Processes that make samples. They are forked, which only Linux does safely."""
        return 0 if self.is_cpu or sys.platform != "linux" else max(1, self.threads - 1)

    @property
    def most_pixels(self) -> int:
        """A larger batch goes through the network in pieces, to bound a CPU's memory."""
        return CPU_PIXELS if self.is_cpu else sys.maxsize


def visible_gpus() -> list[str]:
    """Each GPU that this process may use, as `CUDA_VISIBLE_DEVICES` would name it."""
    count, listed = torch.cuda.device_count(), os.environ.get("CUDA_VISIBLE_DEVICES")
    return listed.split(",")[:count] if listed else [str(index) for index in range(count)]


def prepare_device(budget: Budget) -> Device:
    """Take CUDA if present, and bfloat16 where hardware has it: emulated, it is 10 to 30 times slower."""
    threads = thread_count(budget.threads)
    torch.set_num_threads(threads)
    cv2.setNumThreads(1)  # Samples are made on several threads already.
    if torch.cuda.is_available():
        name, description = "cuda", describe_gpu()
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        name, description = "cpu", describe_cpu(threads)
        native = any(torch.cpu.get_capabilities().get(flag) for flag in ("avx512_bf16", "amx_bf16"))
    fastest = "bfloat16" if native else "float32"
    return Device(torch.device(name), fastest if budget.precision == "auto" else budget.precision, threads, description)
