"use strict";

const collator = new Intl.Collator(undefined, { numeric: true });
const UNITS = { "µs": 1e3, ms: 1e6, s: 1e9 };

// A number for a figure, text for the rest, and null for what was not measured.
function sortKey(cell, numeric) {
  const text = cell.dataset.sort ?? cell.textContent.trim();
  if (!numeric) return text === "–" ? null : text;
  const value = parseFloat(text.replaceAll(",", "")) * (UNITS[text.split(" ")[1]] ?? 1);
  return Number.isNaN(value) ? null : value;
}

function sortBy(heading) {
  const direction = heading.ariaSort === "ascending" ? -1 : 1;
  const numeric = heading.classList.contains("n");
  for (const other of heading.parentElement.children) other.ariaSort = null;
  heading.ariaSort = direction > 0 ? "ascending" : "descending";
  const body = heading.closest("table").tBodies[0];
  const keyed = [...body.rows].map((row) => [sortKey(row.cells[heading.cellIndex], numeric), row]);
  keyed.sort(([a], [b]) => {
    if (a === null || b === null) return (a === null) - (b === null);
    return direction * (numeric ? a - b : collator.compare(a, b));
  });
  for (const [, row] of keyed) body.append(row);
  if (heading.closest("#fleet-table")) filterHosts();
}

const searchTexts = new WeakMap();

function searchText(row) {
  if (!searchTexts.has(row)) searchTexts.set(row, [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase());
  return searchTexts.get(row);
}

function filterHosts(showAll = false) {
  const table = document.getElementById("fleet-table");
  const words = document.getElementById("filter").value.toLowerCase().split(/\s+/).filter(Boolean);
  const flaggedOnly = document.getElementById("flagged-only").checked;
  const most = showAll ? Infinity : Number(table.dataset.atOnce);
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

function openLinkedHost() {
  const target = document.getElementById(location.hash.slice(1));
  if (!(target instanceof HTMLDetailsElement)) return;
  for (let fold = target; fold; fold = fold.parentElement.closest("details")) fold.open = true;
  target.scrollIntoView();
}

for (const heading of document.querySelectorAll(".sortable th")) {
  heading.tabIndex = 0;
  heading.addEventListener("click", () => sortBy(heading));
  heading.addEventListener("keydown", (event) => event.key === "Enter" && sortBy(heading));
}
if (document.getElementById("fleet-table")) {
  const flaggedOnly = document.getElementById("flagged-only");
  // The box is ticked for the reader only until they search: they may be looking for a healthy host.
  let untouched = true;
  flaggedOnly.addEventListener("input", () => {
    untouched = false;
    filterHosts();
  });
  document.getElementById("filter").addEventListener("input", () => {
    if (untouched) flaggedOnly.checked = false;
    filterHosts();
  });
  document.getElementById("show-all").addEventListener("click", () => filterHosts(true));
  filterHosts();
}
window.addEventListener("hashchange", openLinkedHost);
openLinkedHost();
