"""What the rules and the heatmap read of a PyTorch job, every few steps. It adds no hook to any module."""

from trainstop.pytorch.sampling.sampler import TorchSampler

__all__ = ["TorchSampler"]
