// The page images, with the fields' boxes on them and words to point at.

import { $, call, element } from "./common.js";

const fetched = new Map();
let sheets = new Map();
let watcher;

export function fetchPage(id, page) {
  const key = `${id} ${page}`;
  if (!fetched.has(key)) fetched.set(key, call("page", { id, page }).catch(() => void fetched.delete(key)));
  if (fetched.size > 12) fetched.delete(fetched.keys().next().value);
  return fetched.get(key);
}

export function showPages({ record, can_merge }, actions) {
  watcher?.disconnect();
  sheets = new Map(record.pages.map((page) => [page, element("div", { className: "sheet" })]));
  const loaders = new Map();
  watcher = new IntersectionObserver((seen) => seen.forEach((one) => one.isIntersecting && loaders.get(one.target)()));
  const parts = [...sheets].flatMap(([page, sheet], at) => {
    let loading;
    loaders.set(sheet, () => (loading ??= fill(sheet, record.id, page, actions.pick)));
    watcher.observe(sheet);
    const split = element("button", { onclick: () => actions.split(page) }, `Split before page ${page}`);
    return at ? [split, sheet] : [sheet];
  });
  if (can_merge) parts.push(element("button", { onclick: actions.merge }, "Merge with the next document in this file"));
  $("pages").replaceChildren(...(parts.length ? parts : [element("p", {}, "This file could not be read.")]));
  $("pages").scrollTop = 0;
  return loaders.get(parts[0])?.();
}

async function fill(sheet, id, page, pick) {
  const content = await fetchPage(id, page);
  if (!content) return sheet.append(element("p", {}, `Page ${page} is no longer in the store.`));
  const image = element("img", { src: `data:image/jpeg;base64,${content.image}`, alt: `Page ${page}`, draggable: false });
  await image.decode().catch(() => {});
  sheet.style.aspectRatio = `${image.naturalWidth} / ${image.naturalHeight}`;
  sheet.classList.toggle("narrow", image.naturalHeight > 1.7 * image.naturalWidth);
  sheet.prepend(image);
  listen(sheet, content.words, (words, adding) => pick({ page, ...joined(words) }, adding));
  sheet.querySelector(".active")?.scrollIntoView({ block: "nearest" });
}

function listen(sheet, words, pick) {
  const outline = element("i", { className: "pointed", hidden: true });
  let start;
  const point = (event) => {
    const { left, top, width, height } = sheet.getBoundingClientRect();
    return [(event.clientX - left) / width, (event.clientY - top) / height];
  };
  const touched = (event) => {
    const [x, y] = point(event);
    const [x0, y0] = start ?? [x, y];
    const [left, top, right, bottom] = [Math.min(x, x0), Math.min(y, y0), Math.max(x, x0), Math.max(y, y0)];
    const rim = (word) => (bottom - top > word[4] - word[2] ? (word[4] - word[2]) / 4 : 0); // a grazed row is not meant
    return words.filter((w) => w[1] <= right && w[3] >= left && w[2] + rim(w) <= bottom && w[4] - rim(w) >= top);
  };
  sheet.append(outline);
  sheet.onpointerdown = (event) => {
    event.preventDefault();
    if (event.button === 0) start = point(event);
    sheet.setPointerCapture(event.pointerId);
  };
  sheet.onmousedown = (event) => event.preventDefault(); // the field keeps the focus
  sheet.onpointermove = (event) => {
    const found = touched(event);
    outline.hidden = !found.length;
    if (found.length) place(outline, joined(found).box);
  };
  sheet.onpointerleave = () => (outline.hidden = true);
  sheet.onpointerup = (event) => {
    const found = start ? touched(event) : [];
    start = undefined;
    if (found.length) pick(found, event.shiftKey);
  };
}

export const enclosing = (boxes) => [0, 1, 2, 3].map((side) => Math[side < 2 ? "min" : "max"](...boxes.map((box) => box[side])));

const joined = (words) => ({ text: words.map(([text]) => text).join(" "), box: enclosing(words.map((word) => word.slice(1))) });

function place(mark, [left, top, right, bottom]) {
  const percent = (share) => `${100 * share}%`;
  Object.assign(mark.style, { left: percent(left), top: percent(top), width: percent(right - left), height: percent(bottom - top) });
  return mark;
}

export function showMarks(marks) {
  $("pages").querySelectorAll(".mark").forEach((mark) => mark.remove());
  for (const { page, box, state } of marks) {
    if (box) sheets.get(page)?.append(place(element("i", { className: `mark ${state}` }), box));
  }
}

export const revealActive = () => $("pages").querySelector(".active")?.scrollIntoView({ block: "nearest", inline: "nearest" });

export function pageInView() {
  const middle = $("pages").getBoundingClientRect().top + $("pages").clientHeight / 3;
  return [...sheets].findLast(([, sheet]) => sheet.getBoundingClientRect().top <= middle)?.[0];
}

export function turnPage(step) {
  const numbers = [...sheets.keys()];
  sheets.get(numbers[numbers.indexOf(pageInView()) + step])?.scrollIntoView({ block: "start" });
}
