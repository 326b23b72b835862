// Bars over time: the straight-through rate, the reasons for review, and the spend in each currency.

import { $, call, element, plainly } from "./common.js";

const MOST_BARS = 24;
const MOST_REASONS = 5;
const sum = (rows, name) => rows.reduce((total, row) => total + Number(row[name]), 0);

export async function showOverview() {
  const { rate, reasons, spend } = await call("overview");
  const byDay = new Set(rate.map((row) => row.day)).size <= MOST_BARS;
  const period = (row) => (byDay ? row.day : row.day.slice(0, 7));
  const share = (rows) => (100 * sum(rows, "straight")) / (sum(rows, "documents") || 1);
  const percent = (value) => `${value.toFixed(0)}%`;
  const byCode = Map.groupBy(reasons, (row) => row.code);
  const codes = [...byCode.keys()].sort((one, other) => sum(byCode.get(other), "documents") - sum(byCode.get(one), "documents"));
  const names = [...codes.slice(0, MOST_REASONS).map(plainly), ...(codes.length > MOST_REASONS ? ["Others"] : [])];
  const stack = (rows) => names.map((_, at) => sum(rows.filter((row) => Math.min(codes.indexOf(row.code), MOST_REASONS) === at), "documents"));
  const spent = [...Map.groupBy(spend, (row) => row.currency)].sort(([, one], [, other]) => other.length - one.length);
  $("overview").replaceChildren(
    chart(`Booked with no touch: ${percent(share(rate))} of ${sum(rate, "documents").toLocaleString()} bills, by arrival`, Map.groupBy(rate, period), (rows) => [share(rows)], percent, [], 100),
    chart("Reasons for review, by arrival", Map.groupBy(reasons, period), stack, String, names),
    ...spent.map(([currency, rows]) => {
      const money = new Intl.NumberFormat(undefined, { notation: "compact", maximumSignificantDigits: 3 }).format;
      return chart(`Booked in ${currency}, by month of issue`, Map.groupBy(rows, (row) => row.month), (own) => [sum(own, "total")], money);
    }),
  );
}

function chart(title, groups, heights, format, legend = [], top = 0) {
  const bars = [...groups].sort().slice(-MOST_BARS).map(([label, rows]) => [label, heights(rows)]);
  const total = (parts) => parts.reduce((one, other) => one + other, 0);
  const tallest = Math.max(top, 1e-9, ...bars.map(([, parts]) => Math.abs(total(parts))));
  const piece = (value, at) => {
    const part = element("i", { className: value < 0 ? "negative" : `series${at}`, title: `${legend[at] ?? ""} ${format(value)}` });
    part.style.height = `${(150 * Math.abs(value)) / tallest}px`;
    return part;
  };
  const column = ([label, parts]) => element("div", {}, element("b", {}, format(total(parts))), ...parts.map(piece).reverse(), element("small", {}, label));
  const keys = legend.map((name, at) => element("span", {}, element("i", { className: `series${at}` }), name));
  return element("figure", {}, element("h2", {}, title), element("div", { className: "bars" }, ...bars.map(column)), element("figcaption", {}, ...keys));
}
