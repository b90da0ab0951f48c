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
}

function filterHosts() {
  const words = document.getElementById("filter").value.toLowerCase().split(/\s+/);
  const flaggedOnly = document.getElementById("flagged-only").checked;
  const rows = [...document.getElementById("fleet-table").tBodies[0].rows];
  for (const row of rows) {
    const text = [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
    row.hidden = !words.every((word) => text.includes(word)) || (flaggedOnly && row.dataset.level === "ok");
    document.getElementById(`host-${row.dataset.host}`)?.toggleAttribute("hidden", row.hidden);
  }
  document.getElementById("shown").textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length} shown`;
}

function openLinkedHost() {
  const target = document.getElementById(location.hash.slice(1));
  if (target instanceof HTMLDetailsElement) {
    target.hidden = false;
    target.open = true;
    target.scrollIntoView();
  }
}

for (const heading of document.querySelectorAll(".sortable th")) {
  heading.tabIndex = 0;
  heading.addEventListener("click", () => sortBy(heading));
  heading.addEventListener("keydown", (event) => event.key === "Enter" && sortBy(heading));
}
document.querySelector(".filters")?.addEventListener("input", filterHosts);
window.addEventListener("hashchange", openLinkedHost);
openLinkedHost();
