import pytest

from external.agents.programs import Machine
from external.agents.server import Server


@pytest.fixture
def machine(tmp_path):
    with Server() as server:
        yield Machine(tmp_path, server)
        server.shutdown()
