import pytest

from tests.support.bundles import make_bundle
from tests.support.servers import PlainServer, Server
from turntag import Tagger


@pytest.fixture(scope="session")
def main_bundle(tmp_path_factory):
    """It sees four earlier utterances."""
    return make_bundle(tmp_path_factory.mktemp("bundles") / "main", d1=2, d2=2)


@pytest.fixture(scope="session")
def other_bundle(tmp_path_factory):
    """Another encoder, with vectors of another size. It sees two earlier utterances."""
    return make_bundle(tmp_path_factory.mktemp("bundles") / "other", "lstm", seed=1, units=12)


@pytest.fixture(scope="session")
def tagger(main_bundle):
    return Tagger.load(main_bundle)


@pytest.fixture(scope="session", params=[Server, PlainServer], ids=["serve", "plain"])
def serve(request):
    """What starts a server: `turntag serve`, and then plain uvicorn with `create_app`."""
    return request.param


def running(server):
    with server:
        yield server
        assert '"level": "error"' not in server.log
        assert "Traceback" not in server.log


@pytest.fixture(scope="session")
def redis_api(serve, redis, main_bundle, other_bundle):
    yield from running(serve(redis_url=redis.url, model=f"{main_bundle},{other_bundle}"))


@pytest.fixture(scope="session")
def memory_api(serve, main_bundle, other_bundle):
    yield from running(serve(model=f"{main_bundle},{other_bundle}"))


@pytest.fixture(scope="session")
def own_api(main_bundle):
    """`turntag serve` alone, for what it adds to uvicorn."""
    yield from running(Server(model=main_bundle))


@pytest.fixture(params=["memory_api", "redis_api"])
def api(request, serve):
    """A server with the models `main` and `other`, once with each store."""
    return request.getfixturevalue(request.param)
