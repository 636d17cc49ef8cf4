"""`kill -9` at random moments of a mixed workload. `--kills` and `--seed` choose how many, and when."""

import socket
from collections import Counter
from contextlib import ExitStack, closing

import pytest

from blackbox.reliability.workload.campaign import Campaign
from blackbox.reliability.workload.turns import Approvals, Commands, Compaction
from blackbox.reliability.workload.verdicts import HOOKS
from blackbox.support.operations import sql
from blackbox.support.policy import write_hooks
from fakes.web import FakeSite

# An erasure and its check each read the whole brain, so on one brain the time would grow with the square.
KILLS_PER_BRAIN = 250
pytestmark = pytest.mark.timeout(0)


@pytest.fixture
def new_campaign(new_engine, fake, new_mcp, new_receiver, catalog):
    write_hooks(catalog, **HOOKS)
    with ExitStack() as stack:
        # Bound but not listening, it keeps other tests off the port while the Engine is down.
        reserved = stack.enter_context(socket.socket())
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))

        def make(seed, **options):
            engine = new_engine(ENGINE_PORT=reserved.getsockname()[1], CATALOG_DIR=catalog)
            site = stack.enter_context(closing(FakeSite()))
            return Campaign(engine, fake, new_mcp("stdio"), site, new_receiver(), seed, **options)

        yield make


def test_nothing_is_lost_or_repeated(new_campaign, pytestconfig):
    seed, kills = pytestconfig.getoption("seed"), pytestconfig.getoption("kills")
    counts = Counter()
    for done in range(0, kills, KILLS_PER_BRAIN):
        campaign = new_campaign(f"{seed}-{done}")
        wanted = min(KILLS_PER_BRAIN, kills - done)
        campaign.run(lambda so_far, wanted=wanted: so_far < wanted)
        campaign.check()
        counts.update(campaign.counts())
        print(f"{done + wanted} kills have passed")
    print(dict(counts))


def test_the_campaign_notices_when_intents_are_not_kept(new_campaign, pytestconfig):
    campaign = new_campaign(pytestconfig.getoption("seed"), kinds=[Commands, Approvals, Compaction])

    def drop_intents():
        sql(campaign.engine.data / "brain.sqlite", "DELETE FROM records WHERE body ->> 'type' = 'dispatched'")

    campaign.run(lambda kills: kills < 200 and not campaign.repeated_effects(), drop_intents)
    with pytest.raises(AssertionError, match="token-"):
        campaign.check()
