"""A Nova weigher that asks Berth where an instance should go.

Settings come from the scheduler's environment: BERTH_URL, BERTH_TOKEN, BERTH_POLICY,
BERTH_TIMEOUT_SECONDS and BERTH_MULTIPLIER. If Berth cannot answer, every host weighs the same.
"""

from __future__ import annotations

import json
import logging
import os
import urllib.request
from typing import Any

from nova.scheduler import weights

LOG = logging.getLogger(__name__)


def describe(name: str, host: Any) -> dict[str, Any]:
    """Return a HostState as Berth's host. Placement has already checked disk and all else."""
    capacity = {
        "cpu": host.vcpus_total * (host.cpu_allocation_ratio or 1),
        "memory": host.total_usable_ram_mb * (host.ram_allocation_ratio or 1),
    }
    used = {
        "cpu": max(host.vcpus_used, 0),
        "memory": max(host.total_usable_ram_mb - host.free_ram_mb, 0),
    }
    if host.num_instances == 0:  # what the hypervisor reserves must not make it look in use
        return {"id": name, "capacity": {r: max(capacity[r] - used[r], 0) for r in capacity}}
    return {"id": name, "capacity": capacity, "used": used}


class BerthWeigher(weights.BaseHostWeigher):  # type: ignore[misc]
    """Gives Berth's choice the weight 1, and every other host 0."""

    def __init__(self) -> None:
        self.url = os.environ.get("BERTH_URL", "http://127.0.0.1:8080").rstrip("/")
        self.token = os.environ.get("BERTH_TOKEN", "")
        self.policy = os.environ.get("BERTH_POLICY", "pack")
        self.timeout = float(os.environ.get("BERTH_TIMEOUT_SECONDS", "0.5"))
        self.multiplier = float(os.environ.get("BERTH_MULTIPLIER", "10"))
        # A proxy in the environment is for other traffic, and must not see the token.
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def weight_multiplier(self, host_state: Any) -> float:
        return self.multiplier

    def _weigh_object(self, host_state: Any, spec: Any) -> float:
        return 0.0

    def weigh_objects(self, weighed_obj_list: list[Any], spec: Any) -> list[float]:
        names = [f"{w.obj.host}/{w.obj.nodename}" for w in weighed_obj_list]
        try:
            best = self.ask([describe(n, w.obj) for n, w in zip(names, weighed_obj_list)], spec)
        except Exception as error:  # noqa: BLE001 (an exception here would fail the instance)
            LOG.warning("Berth gave no advice: %s", error)
            best = None
        return [float(name == best) for name in names]

    def ask(self, hosts: list[dict[str, Any]], spec: Any) -> object:
        """Return the id of Berth's choice, or None."""
        task = {"id": "instance", "request": {"cpu": spec.vcpus, "memory": spec.memory_mb}}
        body = json.dumps({"policy": self.policy, "hosts": hosts, "tasks": [task]})
        request = urllib.request.Request(self.url + "/v1/placements", body.encode())
        if self.token:
            request.add_unredirected_header("Authorization", "Bearer " + self.token)
        with self.opener.open(request, timeout=self.timeout) as reply:
            return json.load(reply)["placements"][0]["host"]
