import unittest
import warnings

import numpy as np
from berth_gym import BerthEnv
from gymnasium.utils.env_checker import check_env

SMALL = {
    "pack": ["--pack-hosts=10", "--move-cost-hours=0.25"],
    "consolidate": ["--consolidate-setup=fog", "--consolidate-intervals=5"],
    "colocate": ["--colocate-tasks=100"],
    "dispatch": ["--dispatch-tasks=100"],
    "queue": ["--queue-tasks=100"],
}


def play(env, seed):
    rng = np.random.default_rng(0)
    observation, _ = env.reset(seed=seed)
    while True:
        observation, _, terminated, truncated, info = env.step(rng.choice(np.flatnonzero(observation["mask"])))
        assert not info["infeasible"]
        if terminated or truncated:
            return terminated, truncated, info["cost"]


class TestBerthEnv(unittest.TestCase):
    def open(self, scenario, *flags):
        env = BerthEnv(scenario, *SMALL[scenario], *flags, max_rows=256)
        self.addCleanup(env.close)
        return env

    def test_gymnasium_accepts_every_scenario_and_seeds_settle_episodes(self):
        for scenario, flags in [(name, []) for name in SMALL] + [(name, ["--paper"]) for name in list(SMALL)[1:]]:
            with self.subTest(scenario=scenario, flags=flags), warnings.catch_warnings():
                warnings.simplefilter("error")
                env = self.open(scenario, *flags)
                check_env(env, skip_render_check=True)
                self.assertEqual(play(env, 1), play(env, 1))
                self.assertNotEqual(play(env, 1), play(env, 2))

    def test_a_cut_is_told_from_an_end(self):
        self.assertEqual(play(self.open("colocate"), 1)[:2], (True, False))
        self.assertEqual(play(self.open("dispatch"), 1)[:2], (False, True))

    def test_too_many_rows_are_an_error(self):
        env = BerthEnv("dispatch", max_rows=2)
        self.addCleanup(env.close)
        self.assertRaisesRegex(RuntimeError, "max_rows", env.reset)
