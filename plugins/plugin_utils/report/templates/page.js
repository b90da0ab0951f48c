"use strict";

const collator = new Intl.Collator(undefined, { numeric: true });
const UNITS = { "µs": 1e3, ms: 1e6, s: 1e9 };

// A number for a figure, text for the rest, and null for what was not measured.
function sortKey(cell, numeric, byRank) {
  const text = byRank ? cell.parentElement.dataset.host : (cell.dataset.sort ?? cell.textContent.trim());
  if (!numeric) return text === "–" ? null : text;
  const value = parseFloat(text.replaceAll(",", "")) * (UNITS[text.split(" ")[1]] ?? 1);
  return Number.isNaN(value) ? null : value;
}

function sortBy(heading) {
  const direction = heading.ariaSort === "ascending" ? -1 : 1;
  const numeric = heading.classList.contains("n");
  const byRank = "byRank" in heading.dataset;
  for (const other of heading.parentElement.children) other.ariaSort = null;
  heading.ariaSort = direction > 0 ? "ascending" : "descending";
  const body = heading.closest("table").tBodies[0];
  const keyed = [...body.rows].map((row) => [sortKey(row.cells[heading.cellIndex], numeric, byRank), row]);
  keyed.sort(([a], [b]) => {
    if (a === null || b === null) return (a === null) - (b === null);
    return direction * (numeric ? a - b : collator.compare(a, b));
  });
  for (const [, row] of keyed) body.append(row);
  if (heading.closest("#fleet-table")) filterHosts();
}

let showsAll = false;
const searchTexts = new WeakMap();

function searchText(row) {
  if (!searchTexts.has(row)) searchTexts.set(row, [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase());
  return searchTexts.get(row);
}

function filterHosts() {
  const table = document.getElementById("fleet-table");
  const words = document.getElementById("filter").value.toLowerCase().split(/\s+/).filter(Boolean);
  const flaggedOnly = document.getElementById("flagged-only").checked;
  const most = showsAll ? Infinity : Number(table.dataset.atOnce);
  const rows = [...table.tBodies[0].rows];
  let matches = 0;
  for (const row of rows) {
    const fits = !(flaggedOnly && row.dataset.level === "ok") && words.every((word) => searchText(row).includes(word));
    matches += fits;
    row.toggleAttribute("hidden", !fits || matches > most);
  }
  const shown = matches > most ? `, the first ${most} shown` : "";
  document.getElementById("shown").textContent = `${matches.toLocaleString("en")} of ${rows.length.toLocaleString("en")}${shown}`;
  document.getElementById("show-all").hidden = matches <= most;
}

// The filter is kept with each step of the browser's history, so that Back and Forward show it as it was.
function watchFilter() {
  const [words, flaggedOnly] = ["filter", "flagged-only"].map((id) => document.getElementById(id));
  // The box is ticked for the reader only until they search: they may be looking for a healthy host.
  let untouched = true;
  const apply = () => {
    filterHosts();
    history.replaceState({ words: words.value, flaggedOnly: flaggedOnly.checked, showsAll, untouched }, "");
  };
  const restore = () => {
    if (history.state) ({ words: words.value, flaggedOnly: flaggedOnly.checked, showsAll, untouched } = history.state);
    apply();
  };
  flaggedOnly.addEventListener("input", () => {
    untouched = false;
    apply();
  });
  words.addEventListener("input", () => {
    if (untouched) flaggedOnly.checked = false;
    showsAll = false;
    apply();
  });
  document.getElementById("show-all").addEventListener("click", () => {
    showsAll = true;
    apply();
    document.getElementById("fleet-table").parentElement.focus();
  });
  window.addEventListener("popstate", restore);
  restore();
}

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

let hostRows, otherHosts;

function rowOf(number) {
  hostRows ??= new Map([...document.getElementById("fleet-table").tBodies[0].rows].map((row) => [row.dataset.host, row]));
  return hostRows.get(number);
}

// Only the worst hosts' details are in the page. Any other is made from its stored lines.
function makeDetail(id) {
  const store = document.getElementById("other-hosts");
  const number = /^host-(\d+)$/.exec(id)?.[1];
  if (!store || !number) return null;
  otherHosts ??= JSON.parse(store.textContent);
  if (!(number in otherHosts.hosts)) return null;
  const [name, verdict] = rowOf(number).cells;
  const lines = otherHosts.hosts[number].map((line) => otherHosts.lines[line]);
  const detail = element(
    "details",
    element("summary", element("b", name.textContent), " ", verdict.firstChild.cloneNode(true)),
    element("dl", ...lines.flatMap(([term, text]) => [element("dt", term), element("dd", text)])),
  );
  detail.id = id;
  store.before(detail);
  return detail;
}

function openLinkedHost() {
  const id = location.hash.slice(1);
  const target = document.getElementById(id) ?? makeDetail(id);
  if (!(target instanceof HTMLDetailsElement)) return;
  for (let fold = target; fold; fold = fold.parentElement.closest("details")) fold.open = true;
  target.scrollIntoView();
  target.firstElementChild.focus({ preventScroll: true });
}

function showRest(button) {
  const links = button.dataset.hosts.split(" ").map((number) => rowOf(number).querySelector("a").cloneNode(true));
  const rest = element("span");
  for (const link of links) rest.append(", ", link);
  button.replaceWith(rest);
  links[0].focus();
}

// navigator.clipboard is missing where a report is served over plain HTTP.
function copyCommand(button) {
  getSelection().selectAllChildren(button.previousElementSibling);
  button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
  button.addEventListener("blur", () => (button.textContent = "Copy"), { once: true });
}

for (const heading of document.querySelectorAll(".sortable th")) {
  heading.append(element("button", ...heading.childNodes));
  heading.addEventListener("click", () => sortBy(heading));
}
// The arrow keys scroll a wide table once it has the focus.
for (const box of document.querySelectorAll(".scroll")) box.tabIndex = 0;
document.addEventListener("click", ({ target }) => {
  if (target.matches("button.rest")) showRest(target);
  if (target.matches("button.copy")) copyCommand(target);
  // Following the same link again changes no address.
  if (target.matches("a[href^='#']") && target.hash === location.hash) openLinkedHost();
});
if (document.getElementById("fleet-table")) watchFilter();
window.addEventListener("hashchange", openLinkedHost);
openLinkedHost();
