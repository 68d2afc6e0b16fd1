import asyncio
from concurrent.futures import ThreadPoolExecutor

from morphoscope.server import turns
from morphoscope.server.turns import Account, Turns


def order_of(costs, count):
    """Each visitor asks again as soon as they have a frame."""
    queue, order = Turns(1), []

    async def ask(name):
        account = Account()
        while len(order) < count:
            async with queue.taken(account):
                order.append(name)
                await asyncio.sleep(0)
                account.used += costs[name]

    async def story():
        await asyncio.gather(*map(ask, costs))

    with ThreadPoolExecutor(1) as thread:  # Playwright leaves a loop running in this one
        thread.submit(asyncio.run, story()).result()
    assert queue.wanted == 0
    return order[:count], queue


def test_visitors_get_equal_time_and_not_equal_turns(monkeypatch):
    monkeypatch.setattr(turns, "LONGEST_WAIT", 60)
    costs = {"a": 0.005, "b": 0.005, "c": 0.005, "dear": 0.05}
    order, queue = order_of(costs, 620)
    used = [order.count(name) * cost for name, cost in costs.items()]
    assert max(used) - min(used) <= 0.06 and not queue.is_crowded


def test_frames_that_have_waited_too_long_go_in_order_of_arrival(monkeypatch):
    monkeypatch.setattr(turns, "LONGEST_WAIT", -1)
    order, queue = order_of(dict.fromkeys("abcde", 0.001) | {"dear": 0.2}, 60)
    assert order.count("dear") == 10 and queue.is_crowded
