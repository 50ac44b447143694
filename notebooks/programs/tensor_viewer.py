"""Watch a PyTorch model learn a picture: python tensor_viewer.py 500"""

import argparse

import torch

import glcuda

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("steps", type=int, nargs="?", default=1000, help="stop after this many")
steps = parser.parse_args().steps

screen = glcuda.Screen(512, 512, title="Tensor viewer")
device = "cuda" if glcuda.context().backend == "gpu" else "cpu"
y, x = torch.meshgrid(*[torch.linspace(-1, 1, 128, device=device)] * 2, indexing="ij")
places = torch.stack([x, y], dim=-1)
target = (1 + torch.stack([x, y, torch.cos(9 * torch.hypot(x, y))], dim=-1)) / 2
model = torch.nn.Sequential(torch.nn.Linear(2, 96), torch.nn.ReLU(), torch.nn.Linear(96, 3))
optimiser = torch.optim.Adam(model.to(device).parameters(), lr=0.02)

for step in range(1, steps + 1):
    output = model(places)  # (height, width, RGB), top row first
    loss = torch.nn.functional.mse_loss(output, target)
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    screen.show(output)
    if step == steps or screen.closed:
        print(f"Loss after {step} steps: {loss.item():.4f}")
        break
