"use strict";

const FRAME_HEIGHT = 18;
const NARROWEST_LABEL = 0.025;

// Every frame, parents first. A start is in samples from the left edge.
function placeFrames(node, start = 0, depth = 0, frames = []) {
  frames.push({ node, start, depth, box: document.createElement("div") });
  for (const child of node.children ?? []) {
    placeFrames(child, start, depth + 1, frames);
    start += child.value;
  }
  return frames;
}

function frameKind(node) {
  if (node.clock) return "flame-clock";
  return node.name.endsWith("_[k]") ? "flame-kernel" : "flame-program";
}

// The chosen frame fills the width. Its callers stay above it, faded, as the way back.
function zoomFlame(frames, chosen) {
  const width = chosen.node.value;
  for (const { node, start, depth, box } of frames) {
    const left = Math.max(start - chosen.start, 0);
    const right = Math.min(start + node.value - chosen.start, width);
    box.hidden = right <= left;
    box.classList.toggle("fade", depth < chosen.depth);
    box.classList.toggle("narrow", (right - left) / width < NARROWEST_LABEL);
    box.tabIndex = box.classList.contains("narrow") ? -1 : 0;
    box.style.left = `${(100 * left) / width}%`;
    box.style.width = `${(100 * (right - left)) / width}%`;
  }
}

function markFound(frames, words) {
  for (const { node, box } of frames) {
    box.classList.toggle("found", words !== "" && node.name.toLowerCase().includes(words));
  }
}

function drawFlame(holder, search) {
  const tree = JSON.parse(holder.firstElementChild.textContent);
  const frames = placeFrames(tree);
  for (const frame of frames) {
    const { node, depth, box } = frame;
    box.className = `frame ${frameKind(node)}`;
    box.textContent = node.name;
    box.title = `${node.name}: ${((100 * node.value) / tree.value).toFixed(1)}%, ${node.value} samples`;
    box.style.top = `${depth * FRAME_HEIGHT}px`;
    box.addEventListener("click", () => zoomFlame(frames, frame));
    box.role = "button";
    box.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      box.click();
    });
  }
  zoomFlame(frames, frames[0]);
  holder.style.lineHeight = `${FRAME_HEIGHT}px`;
  holder.style.height = `${(Math.max(...frames.map(({ depth }) => depth)) + 1) * FRAME_HEIGHT}px`;
  holder.append(...frames.map(({ box }) => box));
  search.addEventListener("input", () => markFound(frames, search.value.toLowerCase()));
}

// A graph has up to a thousand frames, so it is drawn only once its section is open.
for (const host of document.querySelectorAll(".profiled")) {
  const draw = () => {
    for (const holder of host.open ? host.querySelectorAll(".flame:not(:has(.frame))") : []) {
      drawFlame(holder, host.querySelector(".flame-tools input"));
    }
  };
  host.addEventListener("toggle", draw);
  draw();
}
