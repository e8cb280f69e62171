"""The parts of the benchmark, in the order in which they run."""

from benchmarks.sections import (
    bulk,
    classifiers,
    clients,
    files,
    memory,
    servers,
    sizes,
    stall,
    startup,
    tenants,
    variants,
)

WITH_TARGETS = {
    "servers": servers.run,
    "classifiers": classifiers.run,
    "bulk": bulk.run,
    "clients": clients.run,
    "memory": memory.run,
    "stall": stall.run,
}
SECTIONS = WITH_TARGETS | {
    "variants": variants.run,
    "files": files.run,
    "sizes": sizes.run,
    "startup": startup.run,
    "tenants": tenants.run,
}
