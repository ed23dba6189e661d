"""A Nova weigher that asks Berth where an instance should go.

Berth takes the place of the weighers that only spread load. All others outrank it, so it chooses
among the hosts that those like best. If Berth cannot answer, every host weighs the same.

Settings come from the scheduler's environment: BERTH_URL, BERTH_TOKEN, BERTH_POLICY,
BERTH_TIMEOUT_SECONDS and BERTH_MULTIPLIER.
"""

from __future__ import annotations

import json
import logging
import os
import urllib.request
from typing import Any

import nova.conf
from nova.scheduler import weights

LOG = logging.getLogger(__name__)

# These are named and not imported, since not every release of Nova has them all.
SPREADING_WEIGHERS = {"CPUWeigher", "DiskWeigher", "IoOpsWeigher", "NumInstancesWeigher", "RAMWeigher"}


def host_id(host: Any) -> str:
    """Return Berth's name for a HostState. One host can have several nodes."""
    return f"{host.host}/{host.nodename}"


def numa_cells(owner: Any) -> list[Any]:
    """Return the NUMA cells of a HostState or a RequestSpec, which may have none."""
    return list(owner.numa_topology.cells) if owner.numa_topology else []


def dedicated_cpus(owner: Any) -> int:
    """Return how many dedicated CPUs a HostState has, or a RequestSpec asks for."""
    return sum(len(cell.pcpuset) for cell in numa_cells(owner) if "pcpuset" in cell)


def cpu_pool(host: Any, dedicated: bool) -> tuple[float, float]:
    """Return the size of a host's pool of dedicated or shared CPUs, and how much of it is used."""
    pinned = sum(len(cell.pinned_cpus) for cell in numa_cells(host))
    if dedicated:
        return dedicated_cpus(host), pinned
    # Nova counts only shared CPUs in the total, but both sorts in what is used.
    return host.vcpus_total * (host.cpu_allocation_ratio or 1), max(host.vcpus_used - pinned, 0)


def describe(host: Any, dedicated: bool) -> dict[str, Any]:
    """Return a HostState as Berth's host. Placement has already checked disk and all else."""
    cpus, used_cpus = cpu_pool(host, dedicated)
    capacity = {"cpu": cpus, "memory": host.total_usable_ram_mb * (host.ram_allocation_ratio or 1)}
    used = {"cpu": used_cpus, "memory": max(host.total_usable_ram_mb - host.free_ram_mb, 0)}
    if host.num_instances == 0:  # what the hypervisor reserves must not make it look in use
        left = {resource: max(capacity[resource] - used[resource], 0) for resource in capacity}
        return {"id": host_id(host), "capacity": left}
    return {"id": host_id(host), "capacity": capacity, "used": used}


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
        self.handler = weights.HostWeightHandler()
        enabled = self.handler.get_matching_classes(nova.conf.CONF.filter_scheduler.weight_classes)
        self.outranking = [
            weigher()
            for weigher in enabled
            if weigher.__name__ not in SPREADING_WEIGHERS and not issubclass(weigher, BerthWeigher)
        ]

    def weight_multiplier(self, host_state: Any) -> float:
        return self.multiplier

    def _weigh_object(self, host_state: Any, spec: Any) -> float:
        """Nova requires this method, but calls it only from the weigh_objects that is replaced."""
        return 0.0

    def weigh_objects(self, weighed_obj_list: list[Any], spec: Any) -> list[float]:
        hosts = [weighed.obj for weighed in weighed_obj_list]
        try:
            choice = self.ask(self.preferred(hosts, spec), spec)
        except Exception as error:  # noqa: BLE001 (an exception here would fail the instance)
            LOG.warning("Berth gave no advice: %s", error)
            choice = None
        return [float(host_id(host) == choice) for host in hosts]

    def preferred(self, hosts: list[Any], spec: Any) -> list[Any]:
        """Return the hosts that come first, or tie for it, under the weighers that outrank Berth."""
        ranked = self.handler.get_weighed_objects(self.outranking, hosts, spec)
        return [weighed.obj for weighed in ranked if weighed.weight == ranked[0].weight]

    def ask(self, hosts: list[Any], spec: Any) -> object:
        """Return the id of Berth's choice, or None."""
        dedicated = dedicated_cpus(spec) if "numa_topology" in spec else 0
        size = {"cpu": dedicated or spec.vcpus, "memory": spec.memory_mb}
        body = {
            "policy": self.policy,
            "hosts": [describe(host, dedicated > 0) for host in hosts],
            "tasks": [{"id": "instance", "request": size}],
        }
        request = urllib.request.Request(self.url + "/v1/placements", json.dumps(body).encode())
        if self.token:
            request.add_unredirected_header("Authorization", "Bearer " + self.token)
        with self.opener.open(request, timeout=self.timeout) as reply:
            return json.load(reply)["placements"][0]["host"]
