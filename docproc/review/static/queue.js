// The list of documents that fit the filter.

import { $, call, element, plainly } from "./common.js";

export class Queue {
  #rows = [];
  #count = 0;
  #turn = 0;
  #current;

  constructor(onChoose) {
    this.onChoose = onChoose;
    $("queue").onscroll = ({ target }) => target.scrollTop + 2 * target.clientHeight > target.scrollHeight && this.#more();
  }

  #filter = () => Object.fromEntries([...new FormData($("filter"))].filter(([, value]) => value));

  async load(offset = 0) {
    const turn = ++this.#turn;
    const { count, documents } = await call("queue", { ...this.#filter(), offset });
    if (turn !== this.#turn) return false;
    const kept = offset ? this.#rows : [];
    this.#rows = [...kept, ...documents.filter(({ id }) => !kept.some((row) => row.id === id))];
    this.#count = count;
    this.#show();
    return true;
  }

  async #more() {
    if (this.#rows.length >= this.#count || this.loading) return;
    this.loading = this.load(this.#rows.length).finally(() => (this.loading = null));
  }

  beside(id, step) {
    const at = this.#rows.findIndex((row) => row.id === id);
    if (at > this.#rows.length - 10) this.#more();
    return this.#rows[at + step]?.id;
  }

  first = () => this.#rows[0]?.id;

  /** After a save. Returns the document to open next. */
  update(record) {
    const next = this.beside(record.id, 1) ?? this.#rows.find((row) => row.id !== record.id)?.id;
    const row = this.#rows.find(({ id }) => id === record.id);
    if (row && (this.#filter().status ?? record.status) !== record.status) {
      this.#rows = this.#rows.filter((other) => other !== row);
      this.#count--;
    } else if (row) {
      for (const name of ["vendor_name", "total", "currency"]) row[name] = record.fields[name]?.value;
      Object.assign(row, { status: record.status, reasons: record.reasons.map(({ code }) => code) });
    }
    this.#show();
    return next ?? this.first();
  }

  select(id) {
    this.#current = id;
    this.#rows.forEach((row, at) => ($("queue").children[at].ariaCurrent = row.id === id));
    $("queue").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  }

  #show() {
    $("count").textContent = `${this.#count.toLocaleString()} ${this.#count === 1 ? "document" : "documents"}`;
    const item = (row) =>
      element(
        "li",
        { onclick: () => this.onChoose(row.id), title: row.source, ariaCurrent: row.id === this.#current },
        element("b", {}, row.vendor_name ?? row.source.split("/").at(-1)),
        element("span", {}, [row.total, row.total && row.currency].filter(Boolean).join(" ")),
        element("small", {}, row.status === "review" && row.reasons.length ? plainly(row.reasons[0]) : row.status),
      );
    $("queue").replaceChildren(...this.#rows.map(item));
  }
}
