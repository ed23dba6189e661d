"""Trains a linear policy for `dispatch` by REINFORCE, with NumPy alone, and writes it as a model that Berth serves.

    python python/train_outside.py mine.onnx
"""

import json
import sys
from typing import Any

import numpy as np
import onnx
from berth_gym import BerthEnv
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Array = NDArray[Any]

EPISODES = 60
TASKS_IN_AN_EPISODE = 400
RATE = 0.3
DISCOUNT = 0.5


def play(env: BerthEnv, weights: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Returns, for each step of an episode, the gradient of its action's log-probability and its reward."""
    observation, _ = env.reset()
    gradients, rewards, over = [], [], False
    while not over:
        feasible = np.flatnonzero(observation["mask"])
        rows = observation["features"][feasible]
        scores = rows @ weights
        chances = np.exp(scores - scores.max())
        chances /= chances.sum()
        chosen = rng.choice(len(rows), p=chances)
        gradients.append(rows[chosen] - chances @ rows)
        observation, reward, terminated, truncated, _ = env.step(int(feasible[chosen]))
        rewards.append(reward)
        over = terminated or truncated
    return np.array(gradients), np.array(rewards)


def advantages(rewards: Array) -> Array:
    """Returns the discounted returns, standardised."""
    returns = rewards.copy()
    for step in reversed(range(len(returns) - 1)):
        returns[step] += DISCOUNT * returns[step + 1]
    standardised: Array = (returns - returns.mean()) / (returns.std() + 1e-9)
    return standardised


def train(env: BerthEnv) -> Array:
    """Takes one step of a fixed length for each episode."""
    rng = np.random.default_rng(1)
    weights = np.zeros(len(env.description["columns"]))
    env.reset(seed=1000)
    for _ in range(EPISODES):
        gradients, rewards = play(env, weights, rng)
        direction = advantages(rewards) @ gradients
        weights += RATE * direction / np.linalg.norm(direction)
    return weights.astype(np.float32)


def export(env: BerthEnv, weights: Array, path: str) -> None:
    """Writes a file that keeps the contract of docs/models.md."""
    graph = helper.make_graph(
        [helper.make_node("MatMul", ["features", "weights"], ["scores"])],
        "outside",
        [helper.make_tensor_value_info("features", onnx.TensorProto.FLOAT, ["candidates", len(weights)])],
        [helper.make_tensor_value_info("scores", onnx.TensorProto.FLOAT, ["candidates"])],
        [numpy_helper.from_array(weights, "weights")],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    rows = env.reset()[0]["features"][:4]
    check = json.dumps({"features": rows.tolist(), "scores": (rows @ weights).tolist()})
    helper.set_model_props(model, env.model_metadata() | {"berth.check": check})
    onnx.save(model, path)


if __name__ == "__main__":
    environment = BerthEnv("dispatch", f"--dispatch-tasks={TASKS_IN_AN_EPISODE}")
    export(environment, train(environment), sys.argv[1])
    environment.close()
