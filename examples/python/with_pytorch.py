"""Calls a kernel and a reduction on PyTorch's tensors, on PyTorch's stream, with no copy."""

from pathlib import Path

import ruda
import torch

saxpy = ruda.compile(Path(__file__).parents[1] / "saxpy.rk")

x = torch.arange(300 * 70, device="cuda" if torch.cuda.is_available() else "cpu").reshape(300, 70) % 7.0
y = torch.ones_like(x)
saxpy.run(2.0, x, y)
sums = ruda.sum(y.T, axis=1)

# PyTorch's own work follows in the same stream, so it needs no wait; this one only asks for faults.
torch.testing.assert_close(sums, (2 * x + 1).T.sum(1), rtol=0, atol=0)
ruda.synchronize()
print(f"The results on {x.device} match PyTorch's.")
