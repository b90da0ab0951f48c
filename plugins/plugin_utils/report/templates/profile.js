"use strict";

function frameColour(frame) {
  if (frame.highlight) return "var(--found)";
  if (frame.data.clock) return "var(--clock)";
  return frame.data.name.endsWith("_[k]") ? "var(--kernel)" : "var(--program)";
}

function drawFlame(holder, search) {
  const tree = JSON.parse(holder.firstElementChild.textContent);
  const chart = flamegraph()
    .width(holder.clientWidth)
    .inverted(true)
    .sort(true)
    .transitionDuration(0)
    .setColorMapper(frameColour)
    .setLabelHandler(({ data }) => `${data.name}: ${((100 * data.value) / tree.value).toFixed(1)}%, ${data.value} samples`)
    .setSearchMatch((frame, words) => words !== "" && frame.data.name.toLowerCase().includes(words));
  d3.select(holder).datum(tree).call(chart);
  search.addEventListener("input", () => chart.search(search.value.toLowerCase()));
}

// A closed section has no width to draw in.
for (const host of document.querySelectorAll(".profiled")) {
  const draw = () => {
    for (const holder of host.open ? host.querySelectorAll(".flame:not(:has(svg))") : []) {
      drawFlame(holder, host.querySelector(".flame-tools input"));
    }
  };
  host.addEventListener("toggle", draw);
  draw();
}
