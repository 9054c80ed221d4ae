"""Trades on a sandbox with the official Hyperliquid SDK. Its arguments are the sandbox's URL and its program."""

import os
import subprocess
import sys
import time
from typing import Any

from eth_account import Account
from hyperliquid.exchange import Exchange
from hyperliquid.info import Info
from hyperliquid.utils.types import Cloid

URL, PROGRAM = sys.argv[1:]
API = f"{URL}/hyperliquid"
GTC = {"limit": {"tif": "Gtc"}}


def steer(*words: str) -> None:
    subprocess.run([PROGRAM, *words], env={**os.environ, "HASHPOWER_SANDBOX_URL": URL}, check=True, capture_output=True)


def status(reply: dict[str, Any]) -> Any:
    assert reply["status"] == "ok", reply
    return reply["response"]["data"]["statuses"][0]


def position() -> dict[str, Any]:
    return next((held["position"] for held in info.user_state(owner.address)["assetPositions"]), {})


owner = Account.create()
info = Info(API, skip_ws=True)
own_key = Exchange(owner, API)
assert "Must deposit" in own_key.approve_agent("early")[0]["response"]
steer("hyperliquid", "fund", owner.address, "50000")
steer("hyperliquid", "price", "90000")

# The owner approves API wallets, and they do the rest.
approval, key = own_key.approve_agent("sdk")
assert approval == {"status": "ok", "response": {"type": "default"}}, approval
agent = Exchange(Account.from_key(key), API, account_address=owner.address)
assert [wallet["address"] for wallet in info.extra_agents(owner.address)] == [agent.wallet.address.lower()]
assert agent.approve_agent("other")[0]["status"] == "err"
unnamed = Account.from_key(own_key.approve_agent()[1])
assert info.user_role(unnamed.address) == {"role": "agent", "data": {"user": owner.address.lower()}}
end = int(time.time() * 1000) + 86_400_000
own_key.approve_agent(f"dated valid_until {end}")
assert {wallet["name"]: wallet["validUntil"] for wallet in info.extra_agents(owner.address)}["dated"] == end

assert agent.update_leverage(3, "BTC")["status"] == "ok"
assert status(agent.market_open("BTC", False, 0.5))["filled"]["avgPx"] == "90000.0"
assert (position()["szi"], position()["leverage"]) == ("-0.5", {"type": "cross", "value": 3})

cloid = Cloid.from_int(7)
oid = status(agent.order("BTC", True, 0.1, 85000, GTC, cloid=cloid))["resting"]["oid"]
assert [order["oid"] for order in info.open_orders(owner.address)] == [oid]
assert info.query_order_by_cloid(owner.address, cloid)["order"]["status"] == "open"
assert status(agent.cancel_by_cloid("BTC", cloid)) == "success"
assert info.query_order_by_oid(owner.address, oid)["order"]["status"] == "canceled"
assert "never placed" in status(agent.cancel("BTC", oid))["error"]
best_ask = float(info.l2_snapshot("BTC")["levels"][1][0]["px"])
assert "Post only" in status(agent.order("BTC", True, 0.1, best_ask, {"limit": {"tif": "Alo"}}))["error"]

agent.set_expires_after(1)
assert agent.order("BTC", True, 0.1, 85000, GTC) == {"status": "err", "response": "Action already expired"}
agent.set_expires_after(end)
stop = {"trigger": {"triggerPx": 95000, "isMarket": True, "tpsl": "sl"}}
assert "resting" in status(agent.order("BTC", True, 0.2, 99000, stop, reduce_only=True))
assert info.frontend_open_orders(owner.address)[0]["triggerCondition"] == "Price above 95000"
steer("advance", "1h")
steer("hyperliquid", "price", "96000")
assert position()["szi"] == "-0.3"
assert status(agent.market_close("BTC"))["filled"]["totalSz"] == "0.3"
assert position() == {}

fills = info.user_fills_by_time(owner.address, 0)
assert [fill["dir"] for fill in fills] == ["Open Short", "Close Short", "Close Short"]
entries = info.user_funding_history(owner.address, 0) + info.user_non_funding_ledger_updates(owner.address, 0)
assert {entry["delta"]["type"] for entry in entries} == {"funding", "deposit"}
total = sum(float(entry["delta"]["usdc"]) for entry in entries)
total += sum(float(fill["closedPnl"]) - float(fill["fee"]) for fill in fills)
assert abs(total - float(info.user_state(owner.address)["marginSummary"]["accountValue"])) < 1e-6
print("done")
