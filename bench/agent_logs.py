"""This module makes the seeded inputs of `import`: a support agent's log, and an export of payments."""

import json
import random
from collections.abc import Iterator
from itertools import count
from typing import Any

CALLS_MAP = """\
fields:
  action.amount: args.amount
  run.requested_by.id: conversation.customer
lookups:
  booking: {tool: get_booking, by: booking_id}
tools:
  cancel_booking:
    action.booking.cabin: lookups.booking.cabin
    action.booking.legs: length(lookups.booking.legs)
    action.customer.tier: results.get_customer.tier
"""
PAYMENTS_MAP = """\
fields:
  action.kind: {value: payment.issue}
  action.target: {column: Supplier}
  action.amount: {column: Amount, as: number}
  action.currency: {column: Currency}
  run.requested_by.id: {column: Requested by}
"""

_WORDS = (
    "the",
    "a",
    "your",
    "booking",
    "flight",
    "seat",
    "refund",
    "please",
    "confirm",
    "for",
    "with",
    "and",
)
_CITIES = ("AMS", "BOS", "CPH", "DEN", "LIS", "OSL", "SEA", "YUL")
_CABINS = ("basic", "economy", "business")


def _prose(rng: random.Random, characters: int) -> str:
    lines = (" ".join(rng.choices(_WORDS, k=20)) + "." for _ in range(max(1, characters // 110)))
    return "\n".join(lines) + (" It\u2019s done." if rng.random() < 0.02 else "")


def _leg(rng: random.Random) -> dict[str, Any]:
    origin, destination = rng.sample(_CITIES, 2)
    date = f"2026-{rng.randint(1, 12):02d}-{rng.randint(1, 28):02d}"
    return {"flight": f"KG{rng.randrange(900)}", "origin": origin, "destination": destination, "date": date}


def _steps(rng: random.Random, customer: str) -> Iterator[tuple[str, dict[str, Any], Any]]:
    """Yields the tool, the arguments and the result of each call in one conversation."""
    cards = [{"id": f"card_{rng.randrange(10**7)}", "brand": "visa", "limit": 5000} for _ in range(8)]
    profile = {"id": customer, "tier": rng.choice(("gold", "regular")), "cards": cards}
    yield "get_customer", {"customer_id": customer}, profile
    for _ in range(rng.randint(1, 3)):
        key = {"booking_id": f"B{rng.randrange(16**6):06X}"}
        legs = [_leg(rng) | {"price": rng.randint(50, 900)} for _ in range(rng.randint(2, 8))]
        booking = key | {"cabin": rng.choice(_CABINS), "legs": legs, "payments": cards[:3]}
        yield "get_booking", key, booking
        if rng.random() < 0.4:
            seats = [_leg(rng) | {"seats": dict.fromkeys(_CABINS, rng.randrange(20))} for _ in range(10)]
            yield "search_flights", _leg(rng), seats
        if (luck := rng.random()) < 0.4:
            yield "cancel_booking", key, booking | {"status": "cancelled"}
        elif luck < 0.8:
            change = key | {"legs": legs[:2], "amount": rng.randint(100, 90_000) / 100}
            yield "change_booking", change, booking if luck < 0.7 else "Error: no seat is left"
        else:
            yield "hand_over", {"summary": _prose(rng, 300)}, "Done"


def conversations(calls: int, *, with_prose: bool = True) -> Iterator[str]:
    """Yields lines of Chat Completions messages, with this many tool calls between them."""
    rng = random.Random(1)
    instructions = {"role": "system", "content": _prose(rng, 6200)}
    for number in count():
        customer, messages = f"c-{rng.randrange(10**6)}", [instructions] if with_prose else []
        for tool, arguments, result in list(_steps(rng, customer))[:calls]:
            for _ in range(rng.choice((0, 1, 1, 2, 2)) if with_prose else 0):
                messages.append({"role": "user", "content": _prose(rng, 110)})
                messages.append({"role": "assistant", "content": _prose(rng, rng.randrange(110, 660))})
            call_id, calls = f"call_{rng.getrandbits(96):024x}", calls - 1
            function = {"name": tool, "arguments": json.dumps(arguments, separators=(",", ":"))}
            call = {"id": call_id, "type": "function", "function": function}
            content = result if isinstance(result, str) else json.dumps(result)
            messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
            messages.append({"role": "tool", "tool_call_id": call_id, "name": tool, "content": content})
        yield json.dumps({"id": number, "customer": customer, "messages": messages}) + "\n"
        if not calls:
            return


def payments(rows: int) -> Iterator[str]:
    """Yields the lines of a CSV file, with amounts as a spreadsheet formats them."""
    rng = random.Random(1)
    yield "Invoice,Date,Supplier,Amount,Currency,Cost centre,Requested by,Note\n"
    for number in range(rows):
        start = f"{number:08d},2026-{rng.randint(1, 12):02d}-{rng.randint(1, 28):02d}"
        payment = f'Supplier {rng.randrange(5000)} Ltd,"{rng.randrange(2_000_000) / 100:,.2f}",EUR'
        note = " ".join(rng.choices(_WORDS, k=8))
        yield f"{start},{payment},{rng.randrange(400):04d},u-{rng.randrange(900)},{note}\n"
