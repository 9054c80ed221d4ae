// The parts of each tool's result that the views draw. Names ending in Usd are dollars; other prices are base units.

type Maybe = string | null;

export interface ToolResult {
  isError?: boolean;
  content?: { text?: string }[];
  structuredContent?: unknown;
}

interface Envelope {
  summary: string;
  network: string;
  warnings?: string[];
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
  balance: string;
  withdrawable: string;
  indexPrice: Maybe;
  marginUseBps?: number | null;
  liquidatable?: boolean;
  liquidationPriceBelow?: Maybe;
  liquidationPriceAbove?: Maybe;
  marginCurve?: MarginAt[];
  positions: (Holding & { entryPrice: string; markPrice: Maybe; unrealizedPnl: Maybe; matured: boolean })[];
  orders: (Holding & { price: string })[];
  nextSteps: { description: string }[];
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

export interface Plan extends Envelope {
  fleet: { hashratePhs: string; powerPerKwhUsd: Maybe };
  period: { days: number };
  exposure: string;
  resting: string;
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
