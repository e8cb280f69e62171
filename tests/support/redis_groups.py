"""Several Redis processes that work together, and what they need for TLS and for an ACL."""

import re
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support.servers import Redis, free_port, wait_until

SLOT_RANGES = [(0, 5460), (5461, 10_922), (10_923, 16_383)]
MANUAL = Path(__file__).parents[2] / "docs/state.md"


def cluster_command(node, *words):
    return node.client.execute_command("CLUSTER", *words)


@contextmanager
def running_cluster(folder, replicas=0, **options):
    """Three primaries, then the replicas of the first. With TLS, each also has a `tls_port`."""
    defaults = {"cluster_enabled": "yes", "cluster_node_timeout": 120_000}
    with ExitStack() as stack:
        buses = [free_port() for _ in range(3 + replicas)]
        nodes = [
            stack.enter_context(
                start_node(folder / str(bus), cluster_port=bus, **defaults | options)
            )
            for bus in buses
        ]
        for at, node in enumerate(nodes):
            cluster_command(node, "SET-CONFIG-EPOCH", at + 1)
        for node, slots in zip(nodes, SLOT_RANGES, strict=False):
            cluster_command(node, "ADDSLOTSRANGE", *slots)
        for at, node in enumerate(nodes):
            for other, bus in zip(nodes[:at], buses, strict=False):
                cluster_command(node, "MEET", "127.0.0.1", other.public_port, bus)
        wait_until(lambda: all(b"state:ok" in cluster_command(node, "INFO") for node in nodes))
        for replica in nodes[3:]:
            cluster_command(replica, "REPLICATE", cluster_command(nodes[0], "MYID"))
        yield nodes


def start_node(folder, kind=Redis, **options):
    """Its `public_port` is the one that it announces."""
    if "tls_cert_file" in options:
        options["tls_port"] = free_port()
    node = kind(folder, repl_diskless_sync_delay=0, **options)
    node.public_port = options.get("tls_port", node.port)
    return node


class Sentinel(Redis):
    def __init__(self, folder, **options):
        super().__init__(folder, **options)
        (folder / "sentinel.conf").touch()
        self.command[1:1] = [str(folder / "sentinel.conf"), "--sentinel"]

    def ask(self, *words):
        return self.client.execute_command("SENTINEL", *words)


@contextmanager
def running_sentinels(folder, replicas, sentinels, sentinel_password=None, **options):
    """Gives the nodes, primary first, and the Sentinels that watch them as the service `main`."""
    password = options.pop("requirepass", None)
    login = {"requirepass": password, "masterauth": password} if password else {}
    own_login = {"requirepass": sentinel_password} if sentinel_password else {}
    with ExitStack() as stack:
        nodes = [
            stack.enter_context(start_node(folder / f"node-{at}", **login, **options))
            for at in range(1 + replicas)
        ]
        for replica in nodes[1:]:
            replica.client.replicaof("127.0.0.1", nodes[0].public_port)
        wait_until(lambda: nodes[0].client.wait(replicas, 100) == replicas)
        watchers = [
            stack.enter_context(start_node(folder / str(at), Sentinel, **own_login, **options))
            for at in range(sentinels)
        ]
        for watcher in watchers:
            watcher.ask("DEBUG", "publish-period", 200, "info-period", 500, "ping-period", 200)
            watcher.ask("MONITOR", "main", "127.0.0.1", nodes[0].public_port, sentinels // 2 + 1)
            watcher.ask("SET", "main", "down-after-milliseconds", 2000, "failover-timeout", 4000)
            if password:
                watcher.ask("SET", "main", "auth-pass", password)
        for watcher in watchers:
            wait_until(lambda one=watcher: _knows_all(one, replicas, sentinels), "Sentinel")
        yield nodes, watchers


def _knows_all(watcher, replicas, sentinels):
    links = [one.get("master-link-status") for one in watcher.client.sentinel_slaves("main")]
    others = watcher.client.sentinel_master("main")["num-other-sentinels"]
    return links == ["ok"] * replicas and others == sentinels - 1


def tls_options(folder, names):
    """Redis's options for a new self-signed certificate, for `names` such as `DNS:localhost`."""
    folder.mkdir(exist_ok=True)
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    outputs = [
        "-subj",
        f"/O={names}",
        "-addext",
        f"subjectAltName={names}",
        "-keyout",
        key,
        "-out",
        certificate,
    ]
    subprocess.run(["openssl", *request.split(), *outputs], check=True, capture_output=True)
    return {
        "tls_cert_file": certificate,
        "tls_key_file": key,
        "tls_ca_cert_file": certificate,
        "tls_auth_clients": "no",
    }


def add_documented_user(node, *changes):
    """Make the user `turntag`, with the password `PASSWORD` and the rules that the manual gives."""
    [rules] = re.findall(r"^ACL SETUSER turntag (.*)", MANUAL.read_text(), re.MULTILINE)
    node.client.execute_command("ACL", "SETUSER", "turntag", "reset", *rules.split(), *changes)
