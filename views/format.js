// Figures arrive as exact decimal strings and are only reworded here. Sums and products belong to the server.

/** @typedef {string | null | undefined} Figure */

export const MISSING = "–";

/**
 * @param {Intl.NumberFormatOptions} options
 * @param {string} [suffix]
 * @returns {(value: Figure | number) => string}
 */
function formatter(options, suffix = "") {
  const format = new Intl.NumberFormat("en-US", options);
  // Intl reads a numeric string exactly, with no float in between.
  return (value) => (value == null ? MISSING : format.format(/** @type {number} */ (value)).replace("-", "−") + suffix);
}

/** @type {Intl.NumberFormatOptions} */
const USD = { style: "currency", currency: "USD", signDisplay: "negative" };

export const dollars = formatter(USD);
export const wholeDollars = formatter({ ...USD, maximumFractionDigits: 0 });
export const exactDollars = formatter({ ...USD, maximumFractionDigits: 6, trailingZeroDisplay: "stripIfInteger" });
const unsignedDollars = formatter({ ...USD, maximumFractionDigits: 0, signDisplay: "never" });
export const dollarsToPay = formatter({ ...USD, maximumFractionDigits: 0, roundingMode: "ceil" });
export const dollarsToTake = formatter({ ...USD, roundingMode: "floor" });
export const shortDollars = formatter({ ...USD, notation: "compact", maximumSignificantDigits: 4 });
export const amount = formatter({ maximumFractionDigits: 6 });
export const wholeAmount = formatter({ maximumFractionDigits: 0 });
export const percent = formatter({ maximumFractionDigits: 1 }, "%");
export const finePercent = formatter({ minimumFractionDigits: 3, maximumFractionDigits: 3, signDisplay: "never" }, "%");
export const change = formatter({ maximumFractionDigits: 2, signDisplay: "exceptZero" }, "%");

/**
 * Moves the decimal point of an integer string, by way of an exponent.
 * @param {Figure | number} units
 * @param {number} [decimals]
 * @returns {Figure}
 */
export function scaled(units, decimals = 6) {
  return units == null ? null : `${units}e-${decimals}`;
}

/** @param {Figure} usd received, or paid if negative */
export function carry(usd) {
  if (usd == null) return "unknown";
  if (Number(usd) === 0) return "none";
  return `${usd.startsWith("-") ? "pay" : "receive"} ${unsignedDollars(usd)}`;
}

/** @param {Figure} units of USDC */
export const usdc = (units) => dollars(scaled(units));

/**
 * @param {Intl.DateTimeFormatOptions} options
 * @returns {(unixSeconds: string | number) => string}
 */
function clock(options) {
  const format = new Intl.DateTimeFormat("en-GB", { ...options, timeZone: "UTC" });
  return (unixSeconds) => format.format(Number(unixSeconds) * 1000);
}

export const dayOf = clock({ day: "numeric", month: "short" });
export const dateOf = clock({ day: "numeric", month: "short", year: "numeric" });
const monthAndYear = clock({ month: "short", year: "numeric" });
/** @param {string} month such as "2027-01" */
export const monthOf = (month) => monthAndYear(Date.parse(month) / 1000);
export const timeOf = clock({ hour: "2-digit", minute: "2-digit" });

/** Each unit is used from two of it, so that 27 hours is not rounded to a day. */
const UNITS_OF_TIME = /** @type {const} */ ([
  { unit: "day", length: 86_400 },
  { unit: "hour", length: 3_600 },
  { unit: "minute", length: 60 },
]);

/**
 * A length of time in plain words, such as "27 hours".
 * @param {number} seconds
 */
export function duration(seconds) {
  const { unit, length } = UNITS_OF_TIME.find(({ length }) => seconds >= 2 * length) ?? { unit: "second", length: 1 };
  return formatter({ style: "unit", unit, unitDisplay: "long" })(Math.floor(seconds / length));
}

/**
 * @param {Figure} expirationAt absent for the perpetual
 * @returns {string}
 */
export function marketName(expirationAt) {
  return expirationAt ? dateOf(expirationAt) : "Perpetual";
}
