"""Berth's scenarios as Gymnasium environments. It runs `berth env`; docs/environment.md explains both."""

import base64
import json
import subprocess
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

Observation = dict[str, NDArray[Any]]

PROTOCOL = 1
LARGEST_FEATURE = float(np.finfo(np.float32).max)


class BerthEnv(gymnasium.Env[Observation, int]):
    """One scenario. An observation has a row of `features` for each action, and a `mask` of those that are feasible.

    `flags` are those of `berth env`. With Berth's own features the number of rows varies, so they are padded to
    `max_rows`. An action that the mask rules out counts as the first feasible one, and `info` says so.
    """

    def __init__(self, scenario: str = "pack", *flags: str, max_rows: int = 64, berth: str = "berth") -> None:
        command = [berth, "env", "--scenario", scenario, *flags]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.description = self._read()
        if self.description["protocol"] != PROTOCOL:
            raise RuntimeError(f"{berth} speaks version {self.description['protocol']}, and this file {PROTOCOL}")
        self._shape = (self.description.get("rows", max_rows), len(self.description["columns"]))
        self._feasible: list[int] = []
        self._observation: Observation = {}
        self.action_space = gymnasium.spaces.Discrete(self._shape[0])
        self.observation_space = gymnasium.spaces.Dict(
            features=gymnasium.spaces.Box(-LARGEST_FEATURE, LARGEST_FEATURE, self._shape, np.float32),
            mask=gymnasium.spaces.MultiBinary(self._shape[0]),
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Starts the episode that `berth eval --first-seed` plays for the seed. With none, it draws a later one."""
        super().reset(seed=seed)
        if seed is None:
            seed = int(self.np_random.integers(2**32, 2**62))
        reply = self._ask(b'{"reset":%d}\n' % seed)
        if "features" not in reply:
            raise RuntimeError(f"the episode of seed {seed} has no choice to make")
        return self._observe(reply), {"reward": reply["reward"]}

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Takes one row."""
        infeasible = action not in self._feasible
        reply = self._ask(b'{"action":%d}\n' % (self._feasible[0] if infeasible else action))
        return self._outcome(reply, {"infeasible": infeasible})

    def step_scores(self, scores: NDArray[Any]) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Scores every row, as a served model does. That can also rank tasks, refuse hosts and settle many choices."""
        line = json.dumps({"scores": scores[: self._rows].tolist()})
        return self._outcome(self._ask(line.encode() + b"\n"), {})

    def action_masks(self) -> NDArray[np.bool_]:
        """The mask, under the name that maskable learners look for."""
        return self._observation["mask"].astype(bool)

    def model_metadata(self) -> dict[str, str]:
        """What an ONNX file for this environment must say of itself, but for berth.check."""
        metadata = {f"berth.{key}": str(self.description[key]) for key in ("scenario", "schema", "schema_version")}
        if "hosts" in self.description:
            metadata["berth.hosts"] = str(self.description["hosts"])
        return metadata | {"berth.format": "1"}

    def close(self) -> None:
        """Ends the process."""
        if self._process.returncode is None:
            self._process.communicate()

    def _outcome(
        self, reply: dict[str, Any], info: dict[str, Any]
    ) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if "features" in reply:
            return self._observe(reply), reply["reward"], False, False, info
        # Nothing is seen after the end, so the last observation stands in.
        last = {key: value.copy() for key, value in self._observation.items()}
        info |= {"cost": reply["cost"], "metrics": reply["metrics"]}
        return last, reply["reward"], reply["terminated"], reply["truncated"], info

    def _observe(self, reply: dict[str, Any]) -> Observation:
        self._rows = reply["rows"]
        if self._rows > self._shape[0]:
            raise RuntimeError(f"a decision has {self._rows} rows: raise max_rows")
        self._feasible = reply["feasible"]
        features = np.zeros(self._shape, np.float32)
        features[: self._rows] = np.frombuffer(base64.b64decode(reply["features"]), "<f4").reshape(self._rows, -1)
        mask = np.zeros(self._shape[0], np.int8)
        mask[self._feasible] = 1
        self._observation = {"features": features, "mask": mask}
        return self._observation

    def _ask(self, line: bytes) -> dict[str, Any]:
        assert self._process.stdin
        self._process.stdin.write(line)
        self._process.stdin.flush()
        return self._read()

    def _read(self) -> dict[str, Any]:
        assert self._process.stdout
        line = self._process.stdout.readline()
        if not line:
            raise RuntimeError(f"berth env has ended with status {self._process.wait()}, and has printed why")
        reply: dict[str, Any] = json.loads(line)
        if "error" in reply:
            raise ValueError(reply["error"])
        return reply
