import pytest

from agents.programs import Machine
from agents.server import Server


@pytest.fixture
def machine(tmp_path):
    with Server() as server:
        yield Machine(tmp_path, server)
        server.shutdown()
