import { box, bullets, card, foldout, keyFigures, sentencesOf, table, warningList } from "./dom.js";
import { change, dateOf, MISSING, percent, usdc } from "./format.js";

/** @import { Outlook } from "./results.js" */

/**
 * Draws the result of `get_outlook`.
 * @param {Outlook} outlook
 */
export function renderOutlook({ summary, warnings, retarget, halving, volatility, expiries, perpetual }) {
  const rows = [
    ...expiries.map((it) => [
      dateOf(it.expirationAt),
      usdc(it.bid),
      usdc(it.impliedHashprice),
      change(it.bidPremiumPercent),
    ]),
    ["Perpetual, a month", usdc(perpetual?.bid), usdc(perpetual?.impliedHashprice), change(perpetual?.carryPercent)],
  ];
  const estimate = retarget?.changePercent ? `give or take ${percent(retarget.errorPercent)}` : "too early to tell";
  return box(
    "view",
    keyFigures(
      {
        label: "Next difficulty change",
        value: change(retarget?.changePercent),
        note: retarget ? `around ${dateOf(retarget.at)}, ${estimate}` : "unavailable",
      },
      {
        label: "Hashprice after the halving",
        value: usdc(halving?.hashpriceAfter),
        note: halving ? `around ${dateOf(halving.at)}, all else equal` : "unavailable",
      },
      {
        label: "Volatility, a month",
        value: volatility ? percent(volatility.monthlyPercent) : MISSING,
        note: volatility
          ? `${usdc(volatility.low)} to ${usdc(volatility.high)} in ${volatility.days} days`
          : "unavailable",
      },
    ),
    warningList(warnings),
    card(
      "What a seller gets",
      "Each best bid against the hashprice that difficulty and the halving imply. Above zero favours you",
      table("What a seller gets", ["Market", "Bid", "Implied", "Difference"], rows),
      box("notes", foldout("The outlook in words", bullets(sentencesOf(summary)))),
    ),
  );
}
