"""Weighs three hosts with Nova's own weighers and Berth's, and prints the winner."""

from nova import objects

objects.register_all()

from nova.scheduler import host_manager, weights

hosts = []
for name, cpus, instances in [("empty", 0, 0), ("light", 2, 1), ("busy", 26, 13)]:
    host = host_manager.HostState(name, name + ".node", None)
    host.vcpus_total, host.vcpus_used, host.cpu_allocation_ratio = 16, cpus, 2.0
    host.total_usable_ram_mb, host.ram_allocation_ratio = 65536, 1.0
    host.free_ram_mb, host.num_instances = 65536 - 512 - 2048 * cpus, instances
    host.free_disk_mb, host.disk_allocation_ratio = 100000, 1.0
    hosts.append(host)

flavor = objects.Flavor(vcpus=2, memory_mb=4096, root_gb=20, ephemeral_gb=0, extra_specs={})
spec = objects.RequestSpec(
    flavor=flavor, pci_requests=None, instance_group=None, requested_destination=None
)
handler = weights.HostWeightHandler()
classes = handler.get_matching_classes(
    ["nova.scheduler.weights.all_weighers", "berth_weigher.BerthWeigher"]
)
print(handler.get_weighed_objects([c() for c in classes], hosts, spec)[0].obj.host)
