// The parts of each tool's result that the views draw. Names ending in Usd are dollars; other prices are base units.

export type Maybe = string | null;

export interface ToolResult {
  isError?: boolean;
  content?: { text?: string }[];
  structuredContent?: unknown;
}

interface Envelope {
  summary: string;
  network: string;
  warnings?: string[];
  detail?: "full" | "brief";
}

export type Section<Value> = { ok: true; value: Value } | { ok: false; error: string };

interface Level {
  price: string;
  quantity: string;
}

export interface Book {
  bids: Level[];
  asks: Level[];
  bestBid: Maybe;
  bestAsk: Maybe;
  mid: Maybe;
}

export type Candle = Record<"open" | "high" | "low" | "close" | "timestampUnix", string>;

export interface CurvePoint {
  expirationAt: string;
  bestBid: Maybe;
  bestAsk: Maybe;
  premiumBps: number | null;
}

export interface Snapshot extends Envelope {
  trading: "open" | "halted" | "blocked" | "unknown";
  scannedAt: string;
  blockTime: string;
  hashprice: Section<{ scaled: string; ageSeconds: number; stale: boolean }>;
  perps: {
    book: Section<Book>;
    funding: Section<{ currentRate: { percentPerDay: string } | null }>;
    trades: Section<unknown>;
  };
  futures: {
    nearestExpirationAt: Maybe;
    book: Section<Book | null>;
    curve: Section<CurvePoint[]>;
    trades: Section<unknown>;
  };
  oracleHourly: Section<{ candles: Candle[] }>;
}

export interface BriefSnapshot extends Envelope {
  curve: CurvePoint[] | null;
}

/** The margin figures are absent while the oracle has no usable answer. */
export interface Account extends Envelope {
  pageUrl?: string;
  chainHead: string;
  balance: string;
  equity?: string;
  maintenanceMargin?: string;
  /** Absent unless it was asked for, and null if it could not be read. */
  hyperliquid?: HyperliquidAccount | null;
  totalEquity?: Maybe;
  withdrawable: string;
  indexPrice: Maybe;
  marginUseBps?: number | null;
  liquidatable?: boolean;
  liquidationPriceBelow?: Maybe;
  liquidationPriceAbove?: Maybe;
  marginCurve?: MarginAt[];
  positions: (Holding & {
    venue: string;
    entryPrice: string;
    markPrice: Maybe;
    unrealizedPnl: Maybe;
    matured: boolean;
  })[];
  /** A brief result may lack these, and the curve. */
  orders?: Order[];
  nextSteps?: { description: string }[];
}

export type Order = Holding & { venue: string; orderId: string; price: string };

type HyperliquidAccount = Record<"equity" | "maintenanceMargin" | "withdrawable" | "quantityBtc", string> &
  Record<"entryPrice" | "markPrice" | "unrealizedPnl" | "liquidationPrice", Maybe> & { liquidatable: boolean };

export interface Statement extends Envelope {
  /** The period's last day. */
  to: string;
  complete: boolean;
  opening: { timestamp: string; equity: Maybe };
  closing: { timestamp: string; equity: Maybe };
  transfers: Maybe;
  netPnl: Maybe;
  parts: Record<string, Maybe>;
  gap: Maybe;
  missing?: { source: string; reason: string }[];
  ledger: (Record<"timestamp" | "type", string> &
    Partial<Record<"venue" | "expirationAt" | "quantity" | "price" | "amount" | "fee" | "balance", Maybe>>)[];
  nextCursor?: string;
  csvPath: string;
  /** Absent unless it was asked for, and null if it could not be read. */
  hyperliquid?: Pick<Statement, "complete" | "opening" | "closing" | "transfers" | "netPnl"> | null;
  total?: Record<"openingEquity" | "transfers" | "netPnl" | "closingEquity", Maybe>;
}

export interface Outlook extends Envelope {
  retarget: { at: string; changePercent: Maybe; errorPercent: Maybe } | null;
  halving: { at: string; hashpriceAfter: Maybe } | null;
  volatility: { days: number; monthlyPercent: string; low: string; high: string } | null;
  expiries: { expirationAt: string; bid: Maybe; impliedHashprice: Maybe; bidPremiumPercent: Maybe }[];
  perpetual: { bid: Maybe; impliedHashprice: Maybe; carryPercent: Maybe } | null;
}

export type MarginAt = Record<"price" | "initialMargin" | "maintenanceMargin", string>;

export interface Holding {
  expirationAt?: Maybe;
  quantity: string;
}

type PayoffRow = Record<"hashpriceUsd" | "changePercent" | "unhedgedUsd" | "hedgedUsd" | "collateralUsd", string> & {
  liquidated: boolean;
  unpaidUsd?: string;
};

export interface Alternative {
  extend: "stack" | "perp";
  chosen: boolean;
  summary: string;
  pricedContracts: string;
  contracts: string;
  averagePriceUsd: Maybe;
  laterCostUsd: Maybe;
  carryUsd: Maybe;
  depositUsd: Maybe;
}

export interface BitcoinAlternative extends Record<"sellBtc" | "valueUsd" | "standsFor" | "staysOpen", string> {
  buyBack: { month: string; btc: string }[];
  history: { varianceRemovedPercent: string };
}

export interface BitcoinLeg extends Record<"feesUsd" | "fundingPercentPerYear" | "fundingUsd" | "risePercent", string> {
  order: { quantityBtc: string } | null;
  averagePriceUsd: Maybe;
  depositUsd: string;
  liquidationPriceUsd: Maybe;
}

/** Of a brief one, only the key figures, the orders and the assumptions are drawn. */
export interface Plan extends Envelope {
  signUrl?: string;
  bitcoinAlternative?: BitcoinAlternative | null;
  bitcoinLeg?: BitcoinLeg | null;
  fleet: { hashratePhs: string; powerPerKwhUsd: Maybe };
  period: { days: number };
  exposure: string;
  resting?: string;
  hedgedPercent: string;
  indexUsd: string;
  lockedPriceUsd: Maybe;
  feesUsd: string;
  risePercent: string;
  economics: Record<"costsUsd" | "breakEvenUsd" | "switchOffUsd" | "revenuePerMwhUsd", Maybe>;
  collateral: {
    depositUsd: string;
    afterDepositUsd: string;
    liquidationPriceUsd: Maybe;
    liquidationBelowUsd?: string;
    liquidationWithLeastCollateralUsd: Maybe;
    liquidatedInHistoryPercent: string;
    history: Record<"source" | "from" | "to", string>;
  };
  sites?: (Record<"name" | "hashratePhs" | "exposure" | "costsUsd", string> & {
    switchOffUsd: Maybe;
    mustRun: boolean;
  })[];
  roll?: { costUsd: string; legs: (Holding & { price: string })[] };
  expected: { hashpriceUsd: string };
  cashFlow: (Record<"month" | "revenueUsd" | "costsUsd" | "hedgeUsd" | "netUsd", string> & { hashpriceUsd: Maybe })[];
  legs: (Record<"price" | "timeInForce" | "contracts" | "resting" | "averagePriceUsd" | "feeUsd", string> & {
    expirationAt?: string;
    quantity: string;
  })[];
  strip: { expirationAt: Maybe; days: number; held: string; heldElsewhere: string; sell: string; uncovered: string }[];
  payoff: {
    measure: "profit" | "revenue";
    rows: PayoffRow[];
    withDifficultyGrowth?: PayoffRow;
  };
  alternatives: Alternative[];
  forwardCurve: { expirationAt: string; bidUsd: Maybe; askUsd: Maybe; premiumPercent: Maybe }[];
  basisRisk: { summary: string };
  assumptions: string[];
}
