// What every part uses. Elements get their text through the DOM, and never as HTML.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

export async function call(name, question = {}) {
  const headers = { Authorization: `Bearer ${sessionStorage.token}` };
  const response = await fetch(`api/${name}`, { method: "POST", headers, body: JSON.stringify(question) });
  const answer = await response.json().catch(() => ({ error: `The server failed (${response.status}).` }));
  if (response.ok) return answer;
  if (response.status === 401 && !$("sign-in").open) $("sign-in").showModal();
  throw Object.assign(new Error(answer.error), answer, { status: response.status });
}

export function notify(text, kind = "") {
  Object.assign($("notice"), { textContent: text, className: kind });
}

export function debounced(action, ms) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, ms);
  };
}

const NAMES = { iban: "IBAN", po_number: "PO number", vendor_name: "Vendor", customer_name: "Customer" };

export const titled = (name) => NAMES[name] ?? name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

export const REASONS = {
  low_confidence: "A value may be misread",
  missing_field: "A value is missing",
  totals_mismatch: "The amounts do not add up",
  more_due: "More is due than the total",
  ambiguous_date: "A date reads two ways",
  ambiguous_amount: "An amount reads two ways",
  ambiguous_currency: "The currency is unclear",
  uncertain_type: "The type is unclear",
  implausible_date: "The date is unlikely",
  implausible_total: "The total's sign is wrong",
  due_before_issue: "Due before it was issued",
  iban_invalid: "The IBAN is not valid",
  new_iban: "The bank account is new",
  iban_differs: "A copy has another account",
  total_differs: "A copy has another total",
  possible_duplicate: "It may be a copy",
  duplicate: "It is a copy",
  own_invoice: "We issued it",
  other_customer: "It is not addressed to us",
  einvoice_mismatch: "The page and its XML differ",
  doubtful_cut: "Its pages may be cut wrongly",
  missing_page: "A page is missing",
  booked_value_changed: "It differs from what is booked",
  booked_file_changed: "A booked file was replaced",
  held: "Held by a reviewer",
};

export const plainly = (code) => REASONS[code] ?? titled(code);
