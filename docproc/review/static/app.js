// Ties the parts together: which document is open, what the keys do, and saving.

import { $, REASONS, call, debounced, element, notify, titled } from "./common.js";
import { Form } from "./form.js";
import { showOverview } from "./overview.js";
import { fetchPage, pageInView, showPages, turnPage } from "./pages.js";
import { Queue } from "./queue.js";

const OTHER_TYPES = ["not_payable", "letter", "form", "other"];
let setup, opened, form;
let work = Promise.resolve();
let turn = 0;

/** One after another, so that a quick Enter waits for the click before it. */
const inOrder = (action) => (...given) => (work = work.then(() => action(...given)).catch(fail));

function fail(error) {
  if (error.field) form.showError(error);
  if (error.status === 409) return open(form.record.id).catch(() => refresh()).then(() => notify(error.message, "bad"));
  notify(error.status ? error.message : "The server does not answer. Nothing was saved.", "bad");
}

async function open(id, focus = true) {
  queue.select(id);
  $("panel").hidden = !id;
  if (!id) return (form = undefined), $("pages").replaceChildren(element("p", {}, "Nothing is waiting here."));
  opened = await call("document", { id });
  const shown = showPages(opened, { pick: inOrder((...given) => form.pick(...given)), split, merge: () => split() });
  form = new Form(opened, setup, recheck);
  if (focus) form.focusFirstDoubt();
  await shown;
  $("panel").dataset.id = id;
  const next = queue.beside(id, 1);
  if (next) call("document", { id: next }).then(({ record }) => fetchPage(next, record.pages[0] ?? 1), () => {});
}

const mayLeave = () => !form?.isChanged || confirm("Leave this document, and lose what is not saved?");
const choose = inOrder((id) => id && mayLeave() && open(id));
const queue = new Queue(choose);
const refresh = async (focus) => (await queue.load()) && !form?.isChanged && open(queue.beside(form?.record.id, 0) ?? queue.first(), focus);

const recheck = debounced(async () => {
  const [asked, own] = [form, ++turn];
  const isLatest = () => asked === form && own === turn;
  if (!asked) return;
  await call("check", asked.edit()).then(
    (checked) => isLatest() && asked.showChecks(checked),
    (error) => isLatest() && (error.field ? asked.showError(error) : notify(error.message, "bad")),
  );
}, 120);

function save(decide) {
  const seen = form; // a key that is pressed twice must not decide the next document unseen
  return inOrder(async () => {
    if (!seen || seen !== form) return;
    const decision = await decide();
    if (!decision) return;
    const record = await call("save", { ...form.edit(), ...decision, by: $("person").value });
    const name = record.fields.vendor_name?.value ?? record.source;
    const isAsAsked = record.status === decision.status;
    const outcome = { accepted: "Accepted", review: "Held", filed: "Filed", duplicate: "Marked as a copy" }[record.status];
    const next = queue.update(record);
    await open(isAsAsked ? next : record.id);
    const back = element("button", { onclick: () => choose(record.id) }, "Reopen");
    notify(isAsAsked ? `${outcome}: ${name} ` : `Saved with the status ${record.status}: see its reasons. `, isAsAsked ? "" : "bad");
    if (isAsAsked) $("notice").append(back);
  })();
}

/** The checks are run once more, so that nobody overrides a reason that they have not seen. */
async function acceptance() {
  const seen = form.openReasons;
  form.showChecks(await call("check", form.edit()));
  if (form.openReasons.some((code) => !seen.includes(code))) return notify("A check now fails. Look at it, then accept again.", "bad");
  if (!form.isPayable) return { status: "filed" };
  const isCopy = form.record.status === "duplicate" || form.openReasons.includes("duplicate");
  return (!isCopy || confirm("It is a copy of another document. Book it all the same?")) && { status: "accepted" };
}

const split = inOrder(async (split_before) => {
  if (!form || !mayLeave()) return;
  notify("Reading the pages again…");
  const [first] = await call("cut", { id: form.record.id, version: form.version, split_before, by: $("person").value });
  await queue.load();
  await open(first);
  notify(split_before ? "Split in two." : "Merged.");
});

function askForOriginal() {
  const [search, list] = [$("original").querySelector("input"), $("original").querySelector("div")];
  const show = (rows) => {
    const choice = (row) => element("button", { onclick: () => save(() => ({ status: "duplicate", duplicate_of: row.id })) }, [row.source, row.invoice_number, row.total].filter(Boolean).join(" · "));
    list.replaceChildren(...rows.filter((row) => row.id !== form.record.id).slice(0, 8).map(choice));
  };
  search.value = "";
  search.oninput = debounced(() => call("queue", { search: search.value }).then(({ documents }) => show(documents), fail), 150);
  show(opened.lookalikes);
  $("original").showModal();
  list.firstChild?.focus();
}

function showTab(isOverview) {
  [$("desk").hidden, $("overview").hidden] = [isOverview, !isOverview];
  [$("show-queue").ariaPressed, $("show-overview").ariaPressed] = [!isOverview, isOverview];
  if (isOverview) showOverview().catch(fail);
}

const BUTTONS = {
  accept: () => save(acceptance),
  hold: () => save(() => ({ status: "review" })),
  file: () => save(() => ({ status: "filed" })),
  duplicate: askForOriginal,
  "add-line_items": () => form.addRow("line_items"),
  "add-taxes": () => form.addRow("taxes"),
  "show-queue": () => showTab(false),
  "show-overview": () => showTab(true),
  "show-keys": () => $("keys").showModal(),
};
const WITH_ALT = {
  ArrowDown: () => choose(queue.beside(form.record.id, 1)),
  ArrowUp: () => choose(queue.beside(form.record.id, -1)),
  KeyS: BUTTONS.hold,
  KeyN: BUTTONS.file,
  KeyC: BUTTONS.duplicate,
  KeyT: () => $("type").select(),
  KeyL: BUTTONS["add-line_items"],
  Delete: () => form.removeRow(),
  KeyX: () => split(pageInView()),
  KeyM: () => split(),
  KeyZ: () => $("pages").classList.toggle("zoomed"),
  KeyQ: () => $("filter").search.select(),
};
const IN_A_FIELD = {
  Enter: BUTTONS.accept,
  ArrowDown: () => form.move(1),
  ArrowUp: () => form.move(-1),
  PageDown: () => turnPage(1),
  PageUp: () => turnPage(-1),
  Escape: inOrder(() => open(form.record.id)),
};

function onKey(event) {
  if (document.querySelector("dialog[open]") || event.isComposing || event.ctrlKey || event.metaKey) return;
  const isInField = event.target.matches("#panel input, body") && !$("desk").hidden;
  const action = event.altKey ? WITH_ALT[event.code] : isInField && IN_A_FIELD[event.key];
  if (!action || !form) return;
  event.preventDefault();
  if (!event.repeat || event.key.startsWith("Arrow")) action();
}

async function start() {
  setup = await call("setup");
  const types = [...Object.keys(setup.key_fields), ...OTHER_TYPES];
  $("types").replaceChildren(...types.map((type) => new Option("", type)));
  $("filter").elements.type.append(...types.map((type) => new Option(titled(type), type)));
  $("filter").reason.append(...Object.entries(REASONS).map(([code, text]) => new Option(text, code)));
  $("person").value = localStorage.person ?? setup.person;
  await refresh();
}

for (const [id, action] of Object.entries(BUTTONS)) $(id).onclick = action;
document.onkeydown = onKey;
window.onbeforeunload = (event) => void (form?.isChanged && event.preventDefault());
$("type").oninput = recheck;
$("person").oninput = () => (localStorage.person = $("person").value);
$("filter").oninput = debounced(inOrder(() => refresh(false)), 200);
$("filter").onsubmit = (event) => (event.preventDefault(), inOrder(refresh)());
$("sign-in").querySelector("form").onsubmit = ({ target }) => {
  sessionStorage.token = target.token.value.trim().split("#token=").at(-1);
  location.reload();
};
if (location.hash.startsWith("#token=")) {
  sessionStorage.token = location.hash.slice("#token=".length);
  history.replaceState(null, "", location.pathname);
}
inOrder(start)();
