"""The training peer: PyTorch on one thread, with Berth's network, decisions and PPO loss."""

import json
import sys
import time
from pathlib import Path

import torch

torch.set_num_threads(1)
problem = json.loads(Path(sys.argv[1]).read_text())
layers = []
for layer in problem["net"]:
    params = torch.tensor(layer["params"]).reshape(layer["in"] + 1, layer["out"])
    linear = torch.nn.Linear(layer["in"], layer["out"])
    linear.weight.data, linear.bias.data = params[:-1].T.contiguous(), params[-1].clone()
    layers += [linear, torch.nn.ReLU(inplace=True)]
net = torch.nn.Sequential(*layers[:-1])
optimiser = torch.optim.Adam(net.parameters(), lr=problem["rate"], fused=True)

batch, settings = problem["batch"], problem["loss"]
rows = torch.tensor([s["Input"] for s in batch]).reshape(-1, problem["net"][0]["in"])
taken, old, advantage = (
    torch.tensor([[s["Choices"][0][key]] for s in batch]) for key in ("Taken", "LogProb", "Target")
)


def update() -> float:
    logs = torch.log_softmax(net(rows).reshape(len(batch), -1) / settings["Temperature"], 1)
    ratio = (logs.gather(1, taken) - old).exp()
    clipped = ratio.clamp(1 - settings["Clip"], 1 + settings["Clip"])
    entropy = -(logs.exp() * logs).sum(1, keepdim=True)
    gain = torch.minimum(ratio * advantage, clipped * advantage) + settings["Entropy"] * entropy
    loss = -gain.mean()
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    return float(loss.item())


losses = [update() for _ in range(20)]
times: list[int] = []
before = time.process_time_ns()
while sum(times) < problem["seconds"] * 1e9:
    began = time.perf_counter_ns()
    update()
    times.append(time.perf_counter_ns() - began)
print(json.dumps({"Losses": losses, "Times": times, "CPU": time.process_time_ns() - before}))
