"""The parts of the benchmark, in the order in which they run."""

from benchmarks.sections import (
    bulk,
    clients,
    memory,
    servers,
    sizes,
    stall,
    startup,
    tenants,
    variants,
)

SECTIONS = {
    "servers": servers.run,
    "bulk": bulk.run,
    "stall": stall.run,
    "tenants": tenants.run,
    "memory": memory.run,
    "variants": variants.run,
    "clients": clients.run,
    "sizes": sizes.run,
    "startup": startup.run,
}
