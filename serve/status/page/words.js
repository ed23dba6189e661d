// These put figures into words.

const HOURS_A_MONTH = 730;

const whole = new Intl.NumberFormat("en");
const rounded = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export const counted = (n, noun) => `${whole.format(n)} ${noun}${n === 1 ? "" : "s"}`;

export const clock = (time) => new Date(time).toLocaleTimeString();

export function percent(share) {
  if (share > 0 && share < 0.005) return "under 1%";
  return `${Math.round(100 * share)}%`;
}

export function duration(seconds) {
  const units = [["day", 86400], ["hour", 3600], ["minute", 60]];
  const [unit, size] = units.find(([, length]) => seconds >= 2 * length) ?? ["second", 1];
  return counted(Math.round(seconds / size), unit);
}

// cost is an amount for an hour, in the unit of a cost basis.
export function cost(amount, basis) {
  if (basis === "price") return `${rounded.format(amount)} an hour`;
  if (basis === "watts") return `${rounded.format(amount)} W`;
  return `${rounded.format(amount)} average ${amount === 1 ? "host" : "hosts"}`;
}

// aboutCost says what such an amount comes to, or that it is only an estimate.
export function aboutCost(amount, basis) {
  const monthly = amount * HOURS_A_MONTH;
  if (basis === "price") return `About ${rounded.format(monthly)} a month, in the currency of the prices.`;
  if (basis === "watts") return `About ${rounded.format(monthly / 1000)} kWh a month.`;
  return "This is an estimate from the hosts' sizes. Give them prices to see money.";
}

export const amounts = (resources) =>
  Object.entries(resources).map(([name, amount]) => `${amount} ${name}`).join(", ") || "nothing";

export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;
