import type { Holding, Maybe } from "../results.js";

export interface Step {
  to: string;
  data: string;
  description: string;
  gas: number | null;
}

/** What `/sign/review` answers. Amounts are base units. */
export interface Review {
  title: string;
  summary: string;
  warnings: string[];
  stops: string[];
  wallet: Maybe;
  nonce: number | null;
  block: number;
  indexPrice: Maybe;
  /** If it is stopped as a link that may have been signed: how often it was, or 0 if that is not known. */
  repeats: number | null;
  steps: Step[];
  fitsOneTransaction: boolean;
  orders: (Order & { price: string; timeInForce: string; mark: Maybe })[];
  cancelled: (Holding & { price: string })[];
  deposited: string;
  withdrawn: string;
  fee: string;
  realizedPnl: string;
  after: { balance: string; liquidatable: boolean; liquidationPriceBelow: Maybe; liquidationPriceAbove: Maybe } | null;
  safeFile: object | null;
}

export type Order = Holding & { filledQuantity: string; restingQuantity: string; averagePrice: Maybe };

export interface Problem {
  code: string;
  cause: string;
  fix: string;
  retryable: boolean;
}

/** One request to the wallet. It is stored before the wallet is asked, so that a reload cannot lose it. */
export interface Attempt {
  steps: Step[];
  askedAt: number;
  /** The chain's block, and how many transactions the account had sent by then. */
  block: number;
  sent: number;
  /** Only for steps sent as one. */
  batchId?: string;
  /** Whether the wallet has said that it took the request. */
  isAccepted?: boolean;
  /** When the wallet answered, even with an error. Its prompt may have been open for minutes. */
  answeredAt?: number;
  hash?: string;
  /** Once a node has shown the transaction. */
  nonce?: number;
}

/** How an attempt ended. */
export interface Outcome {
  status: "done" | "failed" | "replaced" | "partial";
  text: string;
  hash?: string;
  block?: number;
  /** Whether its receipts show an order of this account. */
  hasOrders?: boolean;
}

/** An attempt that has not ended. With `retry`, there is no trace of it, and the wallet may be asked again. */
export interface Waiting {
  status: "waiting";
  text: string;
  retry?: { nonce?: number; batchId?: string };
}

/** What this browser has done with one link. */
export interface History {
  title?: string;
  account?: string;
  ended: (Outcome & { steps: Step[]; at: number })[];
  pending?: Attempt;
  /** The agreed steps that are not done, those pending among them. */
  left: Step[];
  exported?: { to: string; at: number };
}
