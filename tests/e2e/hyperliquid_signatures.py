"""Signs seeded random actions with the official Hyperliquid SDK. Its one argument is how many.

Each line of output has the `body` that the SDK would post, and a `job` for our own signer. The job's keys are sorted
and its numbers padded with zeros, so that the order of the fields and the form of the numbers must be our own.
"""

import json
import random
import sys
from typing import Any

from eth_account import Account
from hyperliquid import exchange as sdk
from hyperliquid.api import API
from hyperliquid.utils import constants
from hyperliquid.utils.types import Cloid

dice = random.Random(16)
COINS = [f"C{asset}" for asset in range(300)]
META = {"universe": [{"name": coin, "szDecimals": 5} for coin in COINS]}


def unsent(_api: API, _path: str, payload: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in payload.items() if value is not None}


def integer(most_bits: int = 53) -> int:
    """Of any length, since MessagePack has a form for each."""
    return dice.getrandbits(dice.randint(1, most_bits))


def amount(most_decimals: int) -> float:
    return dice.randrange(10 ** dice.randint(1, 7)) / 10 ** dice.randint(0, most_decimals)


def cloid() -> Cloid:
    return Cloid.from_int(integer(128))


def order() -> dict[str, Any]:
    limit = {"limit": {"tif": dice.choice(["Alo", "Ioc", "Gtc"])}}
    trigger = {"trigger": {"triggerPx": amount(6), "isMarket": dice.random() < 0.5, "tpsl": dice.choice(["tp", "sl"])}}
    return {
        "coin": dice.choice(COINS),
        "is_buy": dice.random() < 0.5,
        "sz": amount(8),
        "limit_px": amount(6),
        "order_type": dice.choice([limit, trigger]),
        "reduce_only": dice.random() < 0.5,
        "cloid": dice.choice([None, cloid()]),
    }


def act(exchange: sdk.Exchange) -> Any:
    batch = range(dice.choice([1, 1, 2, 17]))
    grouping = dice.choice(["na", "normalTpsl", "positionTpsl"])
    actions = [
        lambda: exchange.bulk_orders([order() for _ in batch], grouping=grouping),
        lambda: exchange.bulk_cancel([{"coin": dice.choice(COINS), "oid": integer()} for _ in batch]),
        lambda: exchange.bulk_cancel_by_cloid([{"coin": dice.choice(COINS), "cloid": cloid()} for _ in batch]),
        lambda: exchange.update_leverage(dice.randint(1, 50), dice.choice(COINS), dice.random() < 0.5),
        lambda: exchange.schedule_cancel(dice.choice([None, integer()])),
        lambda: exchange.noop(integer()),
    ]
    return dice.choices(actions, weights=[5, 1, 1, 1, 1, 1])[0]()


def padded(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: padded(value[name], name) for name in sorted(value)}
    if isinstance(value, list):
        return [padded(item) for item in value]
    if key in ("p", "s", "triggerPx"):
        return value + ("0" if "." in value else ".0")
    return value


# The SDK tells the network by its URL, so it is given the real ones and kept from posting anything.
API.post = unsent
sdk.get_timestamp_ms = integer

for _ in range(int(sys.argv[1])):
    key = f"0x{dice.getrandbits(255):064x}"
    network, url = dice.choice([("mainnet", constants.MAINNET_API_URL), ("testnet", constants.TESTNET_API_URL)])
    exchange = sdk.Exchange(Account.from_key(key), url, meta=META, spot_meta={"tokens": [], "universe": []})
    exchange.set_expires_after(dice.choice([None, integer()]))
    body = act(exchange)
    request = padded({name: value for name, value in body.items() if name != "signature"})
    print(json.dumps({"job": {"key": key, "network": network, "request": request}, "body": body}))
