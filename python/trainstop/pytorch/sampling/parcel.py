"""Small results on their way to the host."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import torch

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Parcel:
    """A GPU copies it in its turn. Once the guard has waited for the GPU, opening it costs no wait."""

    def __init__(self, tensor: torch.Tensor) -> None:
        wide = tensor.float() if tensor.dtype in (torch.float16, torch.bfloat16) else tensor
        self._tensor = wide.to("cpu", non_blocking=True) if wide.is_cuda else wide
        self._arrival = torch.cuda.current_stream(wide.device).record_event() if wide.is_cuda else None

    def open(self) -> NDArray[Any]:
        if self._arrival is not None and not self._arrival.query():
            self._arrival.synchronize()
        return self._tensor.cpu().numpy()
