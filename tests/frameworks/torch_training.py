"""Correct: training with DataLoader workers, pinned memory, mixed precision and CUDA graphs."""

import parts
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


def training() -> object:
    layers = nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.Dropout(), nn.Flatten(), nn.Linear(8 * 14 * 14, 4)
    model = nn.Sequential(*layers).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    data = TensorDataset(torch.randn(64, 3, 16, 16), torch.randint(4, (64,)))
    loader = DataLoader(data, batch_size=8, num_workers=2, pin_memory=True)
    for _ in range(2):
        for images, labels in loader:
            optimizer.zero_grad()
            with torch.autocast("cuda"):
                loss = nn.functional.cross_entropy(model(images.cuda(non_blocking=True)), labels.cuda())
            loss.backward()
            optimizer.step()
    return model, optimizer, loader


def graphs() -> object:
    model, given = nn.Linear(64, 64).cuda(), torch.randn(8, 64, device="cuda")
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        model(given)
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.no_grad(), torch.cuda.graph(graph):
        result = model(given) + torch.rand(64, device="cuda")
    for _ in range(5):
        graph.replay()
    torch.cuda.synchronize()
    return graph, result, model


def released() -> object:
    torch.empty(64 << 20, dtype=torch.uint8, device="cuda")
    torch.cuda.empty_cache()
    return torch.empty(24 << 20, dtype=torch.uint8, device="cuda")


if __name__ == "__main__":
    # Capturing a graph empties the pinned cache, so that comes first.
    parts.run(graphs, released, training, measure=torch.cuda.memory_reserved)
