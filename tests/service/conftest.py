import pytest

from tests.support.bundles import make_bundle
from tests.support.servers import Server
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


@pytest.fixture(scope="session")
def redis_api(redis, main_bundle, other_bundle):
    with Server("--redis-url", redis.url, "--model", main_bundle, "--model", other_bundle) as api:
        yield api
        assert '"level": "error"' not in api.log


@pytest.fixture(scope="session")
def memory_api(main_bundle, other_bundle):
    with Server("--model", main_bundle, "--model", other_bundle) as api:
        yield api
        assert '"level": "error"' not in api.log


@pytest.fixture(params=["memory_api", "redis_api"])
def api(request):
    """A server with the models `main` and `other`, once with each store."""
    return request.getfixturevalue(request.param)
