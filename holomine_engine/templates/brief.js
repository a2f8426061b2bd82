"use strict";
// Moves the brief's map, and shows a cluster's row of the table on it.
const byId = (id) => document.getElementById(id);
const map = byId("map");
const card = byId("card");
const LABEL_PX = 13;
const NARROWEST_M = 4000;
const boxOf = (text) => text.split(" ").map(Number);
const whole = boxOf(map.dataset.whole);
const unitM = Number(map.dataset.unitM);
let view = boxOf(map.getAttribute("viewBox"));
let drag = null;

const pixel = () => view[2] / map.getBoundingClientRect().width;

function placeLabels() {
  const size = LABEL_PX * pixel();
  byId("labels").setAttribute("font-size", size);
  const taken = [];
  for (const label of map.querySelectorAll("text")) {
    const x = Number(label.getAttribute("x"));
    const y = Number(label.getAttribute("y"));
    const half = 0.3 * size * label.textContent.length;
    const inView = x > view[0] && x < view[0] + view[2] && y > view[1] && y < view[1] + view[3];
    const covers = (other) => Math.abs(other.x - x) < other.half + half && Math.abs(other.y - y) < size;
    const shown = inView && label.dataset.room >= size && !taken.some(covers);
    if (shown) taken.push({ x, y, half });
    label.setAttribute("visibility", shown ? "visible" : "hidden");
  }
}

function show(box) {
  view = box;
  map.setAttribute("viewBox", view.join(" "));
  placeLabels();
  const quarterKm = (view[2] * unitM) / 4000;
  const decade = 10 ** Math.floor(Math.log10(quarterKm));
  const km = [5, 2, 1].map((step) => step * decade).find((length) => length <= quarterKm);
  byId("scale").textContent = `${km} ${byId("scale").dataset.km}`;
  byId("scale").style.width = `${(1000 * km) / unitM / pixel()}px`;
}

// The point that lies these shares across and down the map stays where it is.
function zoom(factor, across = 0.5, down = 0.5) {
  const width = Math.min(Math.max(view[2] * factor, NARROWEST_M / unitM), 2 * whole[2]);
  const height = (view[3] * width) / view[2];
  show([view[0] + across * (view[2] - width), view[1] + down * (view[3] - height), width, height]);
}

function choose(index) {
  for (const element of document.querySelectorAll(".chosen")) element.classList.remove("chosen");
  const row = byId(`row-${index}`);
  card.hidden = !row;
  if (!row) return;
  const shape = byId(`shape-${index}`);
  shape.parentNode.append(shape);
  shape.classList.add("chosen");
  row.classList.add("chosen");
  const header = row.closest("table").rows[0].cells;
  card.replaceChildren(
    ...[...row.cells].map((cell, column) => {
      const line = document.createElement("p");
      const name = document.createElement("b");
      name.textContent = column ? `${header[column].textContent}: ` : `${card.dataset.cluster} `;
      line.append(name, cell.textContent);
      return line;
    }),
  );
}

function goTo(row) {
  const index = row.id.slice("row-".length);
  const box = byId(`shape-${index}`).getBBox();
  const width = Math.max(8 * box.width, 8 * box.height, (3 * NARROWEST_M) / unitM);
  const height = (view[3] * width) / view[2];
  show([box.x + box.width / 2 - 0.35 * width, box.y + (box.height - height) / 2, width, height]);
  choose(index);
  byId("frame").scrollIntoView({ block: "nearest" });
}

map.addEventListener("pointerdown", (event) => {
  drag = { x: event.clientX, y: event.clientY, view, target: event.target, moved: false };
});
window.addEventListener("pointermove", (event) => {
  if (!drag) return;
  const right = event.clientX - drag.x;
  const down = event.clientY - drag.y;
  drag.moved = drag.moved || Math.hypot(right, down) > 4;
  if (drag.moved) show([drag.view[0] - right * pixel(), drag.view[1] - down * pixel(), view[2], view[3]]);
});
window.addEventListener("pointerup", () => {
  if (drag && !drag.moved) choose(drag.target.id.slice("shape-".length));
  drag = null;
});
map.addEventListener("wheel", (event) => {
  event.preventDefault();
  const frame = map.getBoundingClientRect();
  const across = (event.clientX - frame.left) / frame.width;
  zoom(event.deltaY > 0 ? 1.25 : 0.8, across, (event.clientY - frame.top) / frame.height);
});
byId("in").addEventListener("click", () => zoom(0.5));
byId("out").addEventListener("click", () => zoom(2));
byId("whole").addEventListener("click", () => show(whole));
for (const row of document.querySelectorAll("tr[id]")) {
  row.addEventListener("click", () => goTo(row));
  row.addEventListener("keydown", (event) => event.key === "Enter" && goTo(row));
}
window.addEventListener("resize", () => show(view));
show(view);
