"""Weighs hosts in Nova's own weight handler, with Nova's weighers and Berth's.

Each argument names a case, and each case prints one line: the hosts that its instances went to.
Most cases have three hosts. Nova by itself would take "empty", and packing alone "busy".
"""

import sys
import uuid

import nova.conf
from nova import objects

objects.register_all()

from nova.pci import stats
from nova.scheduler import host_manager, weights
from nova.virt import hardware

HOME_CELL, OTHER_CELL = str(uuid.uuid4()), str(uuid.uuid4())
MEMORY_MB, RESERVED_MB, MB_PER_CPU = 65536, 512, 2048
INSTANCE_CPUS = 2
CASES = {}


def case(function):
    CASES[function.__name__] = function
    return function


def new_host(name, used_cpus):
    """Return a host with 16 shared CPUs, each of which may be given out twice."""
    host = host_manager.HostState(name, name + ".node", HOME_CELL)
    host.vcpus_total = 16
    host.cpu_allocation_ratio = 2.0
    host.vcpus_used = used_cpus
    host.num_instances = used_cpus // INSTANCE_CPUS
    host.total_usable_ram_mb = MEMORY_MB
    host.ram_allocation_ratio = 1.0
    host.free_ram_mb = MEMORY_MB - RESERVED_MB - MB_PER_CPU * used_cpus
    host.free_disk_mb = 100000
    host.disk_allocation_ratio = 1.0
    return host


def three_hosts():
    return new_host("empty", 0), new_host("light", 2), new_host("busy", 26)


def add_dedicated_cpus(host, cpus, pinned):
    cell = objects.NUMACell(id=0, cpuset=set(), pcpuset=set(range(cpus)), pinned_cpus=set(range(pinned)))
    host.numa_topology = objects.NUMATopology(cells=[cell])


def new_spec(extra_specs=None, **fields):
    flavor = objects.Flavor(
        vcpus=INSTANCE_CPUS,
        memory_mb=INSTANCE_CPUS * MB_PER_CPU,
        root_gb=20,
        ephemeral_gb=0,
        extra_specs=extra_specs or {},
    )
    image = objects.ImageMeta(properties=objects.ImageMetaProps())
    usual = {
        "flavor": flavor,
        "instance_uuid": str(uuid.uuid4()),
        "numa_topology": hardware.numa_get_constraints(flavor, image),
        "pci_requests": None,
        "instance_group": None,
        "requested_destination": None,
    }
    return objects.RequestSpec(**(usual | fields))


def best(hosts, spec):
    handler = weights.HostWeightHandler()
    classes = handler.get_matching_classes(nova.conf.CONF.filter_scheduler.weight_classes)
    return handler.get_weighed_objects([weigher() for weigher in classes], hosts, spec)[0].obj


def boot(hosts, count, group=None):
    """Place instances one after another, keeping the books as Nova's scheduler does."""
    chosen = []
    for _ in range(count):
        spec = new_spec(instance_group=group)
        host = best(hosts, spec)
        host.consume_from_request(spec)
        host.instances[spec.instance_uuid] = objects.Instance(uuid=spec.instance_uuid)
        if group:
            group.members.append(spec.instance_uuid)
        chosen.append(host)
    return chosen


@case
def plain():
    return boot(three_hosts(), 1)


@case
def several_at_once():
    return boot(three_hosts(), 2)


@case
def soft_anti_affinity():
    hosts = [new_host("empty", 0), new_host("light", 2), new_host("half", 16), new_host("busy", 22)]
    return boot(hosts, 4, objects.InstanceGroup(policy="soft-anti-affinity", members=[]))


@case
def soft_affinity():
    empty, light, busy = three_hosts()
    member = str(uuid.uuid4())
    light.instances[member] = objects.Instance(uuid=member)
    return boot([empty, light, busy], 1, objects.InstanceGroup(policy="soft-affinity", members=[member]))


@case
def failed_builds():
    empty, light, busy = three_hosts()
    busy.failed_builds = 1
    return boot([empty, light, busy], 1)


@case
def free_pci_devices():
    empty, light, busy = three_hosts()
    pool = objects.PciDevicePool(vendor_id="1234", product_id="5678", numa_node=0, tags={}, count=4)
    busy.pci_stats = stats.PciDeviceStats(None, stats=[pool])
    return boot([empty, light, busy], 1)


def move_within_home_cell(hosts):
    home = objects.Destination(cell=objects.CellMapping(uuid=HOME_CELL), allow_cross_cell_move=True)
    return [best(hosts, new_spec(requested_destination=home))]


@case
def migration():
    return move_within_home_cell(three_hosts())


@case
def cross_cell_migration():
    empty, light, busy = three_hosts()
    busy.cell_uuid = OTHER_CELL
    return move_within_home_cell([empty, light, busy])


@case
def boot_from_volume():
    hosts = three_hosts()
    for host in hosts:
        host.free_disk_mb = 0
    return [best(hosts, new_spec(is_bfv=True))]


@case
def only_dedicated_cpus():
    hosts = three_hosts()
    for host in hosts:
        host.vcpus_total = 0
        add_dedicated_cpus(host, 32, pinned=host.vcpus_used)
    return [best(hosts, new_spec({"hw:cpu_policy": "dedicated"}))]


@case
def shared_beside_dedicated_cpus():
    """Of the busy host's 26 CPUs in use, 16 are pinned. So 10 of its 12 shared ones are used."""
    empty, light, busy = three_hosts()
    busy.vcpus_total = 6
    add_dedicated_cpus(busy, 16, pinned=16)
    return boot([empty, light, busy], 1)


if __name__ == "__main__":
    weight_classes = ["nova.scheduler.weights.all_weighers", "berth_weigher.BerthWeigher"]
    nova.conf.CONF.set_override("weight_classes", weight_classes, group="filter_scheduler")
    for name in sys.argv[1:] or ["plain"]:
        print(*(host.host for host in CASES[name]()))
