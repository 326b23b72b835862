// The fields, lines and reasons of the open document, and the edit that they add up to.

import { $, call, element, plainly, titled } from "./common.js";
import { enclosing, revealActive, showMarks } from "./pages.js";

const TABLES = ["line_items", "taxes"];
const SIGNED_CELLS = ["quantity", "amount", "base"];

export class Form {
  #cells = new Map(); // for each input, its kind, its value now, and what the server made of that
  #changedTables = new Set();
  #active;

  constructor(opened, setup, onChange) {
    Object.assign(this, { record: opened.record, version: opened.version, setup, onChange });
    const { record } = this;
    $("source").textContent = $("source").title = record.source;
    $("type").value = record.type ?? "";
    const keys = setup.key_fields[record.type] ?? [];
    const rank = (name) => (keys.includes(name) ? 0 : name in record.fields ? 1 : 2);
    const rows = Object.keys(setup.schema.fields).sort((one, other) => rank(one) - rank(other)).map((name) => {
      const input = this.#input(name, setup.schema.fields[name], record.fields[name]);
      return element("label", { className: `row rank${rank(name)}` }, element("span", {}, titled(name)), input);
    });
    $("fields").replaceChildren(...rows);
    for (const table of TABLES) {
      const headings = Object.keys(setup.schema[table]).map((name) => element("th", {}, titled(name)));
      $(table).replaceChildren(element("tr", {}, ...headings));
      (record[table] ?? []).forEach((cells) => this.#row(table, cells));
    }
    $("history").replaceChildren(...opened.history.map((each) => element("li", {}, told(each))));
    $("scrolling").scrollTop = 0;
    this.showChecks(record);
  }

  #input(name, kind, read) {
    const input = element("input", { name, value: read?.value ?? "", className: kind, spellcheck: false, autocomplete: "off" });
    const cell = { kind, now: read };
    input.onfocus = () => {
      this.#active = input;
      input.select();
      this.#mark();
      revealActive();
    };
    input.oninput = () => this.#set(input, { value: input.value });
    this.#cells.set(input, cell);
    return input;
  }

  #set(input, now) {
    const cell = this.#cells.get(input);
    const table = input.closest("table")?.id;
    // The server looks for a typed field on the page. A typed cell of a line stays where it was.
    cell.now = table && !now.box ? { ...cell.now, ...now, confidence: 1, corrected: true } : now;
    input.classList.add("changed");
    if (table) this.#changedTables.add(table);
    this.#mark();
    this.onChange();
  }

  #row(table, cells = {}) {
    const inputs = Object.entries(this.setup.schema[table]).map(([name, kind]) => this.#input(name, kind, cells[name]));
    inputs.forEach((input) => (input.ariaLabel = `${titled(table)}: ${titled(input.name)}`));
    const remove = element("button", { tabIndex: -1, title: "Remove", onclick: () => this.removeRow(inputs[0]) }, "×");
    $(table).append(element("tr", {}, ...[...inputs, remove].map((part) => element("td", {}, part))));
    return inputs;
  }

  addRow = (table) => this.#row(table)[0].focus();

  removeRow(input = this.#active) {
    const row = input?.closest("tr");
    if (!row) return;
    this.#changedTables.add(row.closest("table").id);
    const neighbour = (row.nextSibling ?? row.previousSibling).querySelector("input") ?? $("type");
    row.querySelectorAll("input").forEach((each) => this.#cells.delete(each));
    row.remove();
    neighbour.focus();
    this.onChange();
  }

  async pick(picked, adding) {
    const input = this.#active;
    const cell = this.#cells.get(input);
    if (!cell) return;
    if (adding && cell.now?.page === picked.page) {
      picked = { ...picked, text: `${cell.now.text} ${picked.text}`, box: enclosing([cell.now.box, picked.box]) };
    }
    let value = await call("read", { id: this.record.id, text: picked.text, kind: cell.kind });
    const isCredited = $("type").value === "credit_note" && input.closest("table") && SIGNED_CELLS.includes(input.name);
    if (isCredited && /^[\d.]+$/.test(value)) value = `-${value}`;
    input.value = value;
    this.#set(input, { ...picked, value });
    input.focus();
  }

  get isChanged() {
    return Object.keys(this.edit()).length > 3 || Object.keys(this.edit().fields).length > 0;
  }

  edit() {
    const edit = { id: this.record.id, version: this.version, fields: {} };
    const type = $("type").value.trim().toLowerCase().replaceAll(" ", "_");
    if (type && type !== this.record.type) edit.type = type;
    for (const input of $("fields").querySelectorAll(".changed")) edit.fields[input.name] = this.#cells.get(input).now;
    for (const table of this.#changedTables) {
      edit[table] = [...$(table).rows].slice(1).map((row) => {
        const filled = [...row.querySelectorAll("input")].filter((input) => input.value.trim());
        const given = (input) => ({ ...this.#cells.get(input).now, corrected: input.matches(".changed") || !!this.#cells.get(input).now.corrected });
        return Object.fromEntries(filled.map((input) => [input.name, given(input)]));
      });
    }
    return edit;
  }

  /** `checked` is the record as it would be with the edit. */
  showChecks(checked) {
    const item = (className, { code, message, overridden }) =>
      element("li", { className: overridden ? "warning" : className }, element("b", {}, plainly(code) + (overridden ? " (overridden)" : "")), message.replaceAll("_", " "));
    const items = [...checked.reasons.map((each) => item("reason", each)), ...(checked.warnings ?? []).map((each) => item("warning", each))];
    $("reasons").replaceChildren(...(checked.reasons.length ? items : [element("li", { className: "sound" }, "Every check holds."), ...items]));
    const open = checked.reasons.filter((reason) => !reason.overridden);
    const named = open.flatMap(({ code, message }) => [...(message.match(/\w+/g) ?? []), ...code.replace("totals", "total").split("_")]);
    this.#clearErrors();
    for (const input of $("fields").querySelectorAll("input")) {
      input.classList.toggle("doubtful", named.includes(input.name));
      this.#follow(input, checked.fields[input.name]);
    }
    for (const table of TABLES.filter((name) => !this.#changedTables.has(name))) {
      const inputs = (at) => $(table).rows[at + 1].querySelectorAll("input");
      checked[table]?.forEach((cells, at) => inputs(at).forEach((input) => this.#follow(input, cells[input.name])));
    }
    this.isPayable = checked.type in this.setup.key_fields;
    this.openReasons = open.map((reason) => reason.code);
    $("accept").firstChild.data = !this.isPayable ? "File " : open.length ? "Accept anyway " : "Accept ";
    this.#mark();
  }

  /** A credit note turns the signs of what nobody has touched. */
  #follow(input, found) {
    const cell = Object.assign(this.#cells.get(input), { found });
    if (!found || input.matches(".changed") || input.value === found.value) return;
    input.value = found.value;
    cell.now = found;
    if (input === document.activeElement) input.select();
  }

  showError({ field, message, choices }) {
    this.#clearErrors();
    const [name, row, cell] = field.split(".");
    const inputs = (cell ? $(name).rows[Number(row) + 1] : $("fields")).querySelectorAll("input");
    const input = [...inputs].find((each) => each.name === (cell ?? name));
    const choose = (value) => {
      input.value = value;
      this.#set(input, { ...this.#cells.get(input).now, value });
      input.focus();
    };
    const buttons = choices.map((value) => element("button", { onclick: () => choose(value) }, value));
    input.ariaInvalid = true;
    (input.closest("table") ?? input.parentElement).after(element("p", { className: "error" }, message, ...buttons));
  }

  #clearErrors() {
    $("panel").querySelectorAll(".error").forEach((error) => error.remove());
    this.#cells.forEach((_, input) => (input.ariaInvalid = null));
  }

  #mark() {
    const state = (input) => (input === this.#active ? "active" : input.matches(".doubtful") ? "doubtful" : "");
    showMarks([...this.#cells].map(([input, { now, found }]) => ({ ...(now?.box ? now : found), state: state(input) })));
  }

  focusFirstDoubt = () => ($("fields").querySelector(".doubtful") ?? $("fields").querySelector("input")).focus();

  move(step) {
    const inputs = [...$("scrolling").querySelectorAll("input")];
    inputs[inputs.indexOf(document.activeElement) + step]?.focus();
  }
}

function told({ made_at, made_by, edit }) {
  const { fields = {}, status, type, line_items, taxes, split_before } = JSON.parse(edit);
  const values = Object.entries(fields).map(([name, given]) => `${titled(name)} ${(given?.value ?? given) || "removed"}`);
  const parts = [...values, type, line_items && "lines", taxes && "taxes", split_before && "split", status].filter(Boolean);
  return `${new Date(`${made_at}Z`).toLocaleString()}, ${made_by}: ${parts.join(", ") || "pages changed"}`;
}
