// A gene among its best partners. They stand on two arcs, so that no name covers another.
//
// A spoke has a partner's `name`, a `weight` and a `sign`, and may be `outward`, `inward` or `weak`.
// Looks are set by attributes, not by the stylesheet, so that the saved picture keeps them.

const SIGNS = new Map([
  [1, { word: "positive", colour: "#d55e00" }],
  [-1, { word: "negative", colour: "#0072b2" }],
  [0, { word: "no sign", colour: "#777777" }],
]);
const INK = "#1f2529";
const HALF_WIDTH = 220;
const ARC_RADIUS = 122;
const ROW_HEIGHT = 28;
const LONGEST_LABEL = 18;

// Best first from the top, by turns on the right and on the left.
function placeOnArcs(place, count) {
  const nRows = Math.max(Math.ceil(count / 2), 2);
  const height = (Math.floor(place / 2) + 0.5) / nRows * 2 - 1;
  const side = place % 2 ? -1 : 1;
  const halfHeight = Math.max(nRows * ROW_HEIGHT / 2, 90);
  return { x: side * ARC_RADIUS * Math.sqrt(1 - 0.85 * height ** 2), y: height * halfHeight, side };
}

function shortened(name) {
  const letters = [...name];
  return letters.length > LONGEST_LABEL ? `${letters.slice(0, LONGEST_LABEL - 1).join("")}…` : name;
}

function arrowhead(tip, direction, colour) {
  const points = `${tip},0 ${tip - 11 * direction},-5 ${tip - 11 * direction},5`;
  return svg("polygon", { class: "arrow", points, fill: colour });
}

// A line along the x axis.
function stroke({ sign = 0, outward, inward, weak }, start, end, width) {
  const { colour } = SIGNS.get(sign);
  const line = svg("line", {
    x1: inward ? start + 9 : start,
    x2: outward ? end - 9 : end,
    stroke: colour,
    "stroke-width": width,
    "stroke-dasharray": weak ? "4 4" : undefined,
  });
  return [line, outward && arrowhead(end, 1, colour), inward && arrowhead(start, -1, colour)];
}

function marker(x, y, isRegulator) {
  if (isRegulator) return svg("rect", { x: x - 5.5, y: y - 5.5, width: 11, height: 11, fill: INK });
  return svg("circle", { cx: x, cy: y, r: 5, fill: "#fff", stroke: INK, "stroke-width": 1.5 });
}

const isRegulator = name => regulators.has(geneNumbers.get(name));

function partnerNode(spoke, { x, y, side }, light) {
  const label = shortened(spoke.name);
  const room = HALF_WIDTH - Math.abs(x) - 12;
  const text = svg("text", {
    x: x + 10 * side,
    y,
    dy: ".35em",
    fill: INK,
    "text-anchor": side > 0 ? "start" : "end",
    "font-size": Math.min(15, room / (0.68 * label.length)),
  }, label);
  const events = { onmouseenter: light, onfocus: light, onmouseleave: light, onblur: light };
  const title = svg("title", {}, `${spoke.name}: ${spoke.weight}, ${SIGNS.get(spoke.sign).word}`);
  const attributes = { href: addressOf("gene", spoke.name), "aria-label": spoke.name, ...events };
  return svg("a", attributes, title, marker(x, y, isRegulator(spoke.name)), text);
}

function centreNode(name) {
  const label = shortened(name);
  const size = Math.min(16, 110 / (0.68 * label.length));
  const halfWidth = 0.34 * size * label.length + 8;
  const corner = isRegulator(name) ? 0 : 14;
  const box = { x: -halfWidth, y: -14, width: 2 * halfWidth, height: 28, rx: corner, fill: INK };
  const font = { dy: ".35em", fill: "#fff", "text-anchor": "middle", "font-size": size, "font-weight": 600 };
  return { halfWidth, node: svg("g", { class: "centre" }, svg("rect", box), svg("text", font, label)) };
}

function drawing(name, spokes, links) {
  const places = new Map(spokes.map((spoke, place) => [spoke.name, placeOnArcs(place, spokes.length)]));
  const centre = centreNode(name);
  const strongest = Math.max(...spokes.map(spoke => Math.abs(spoke.weight))) || 1;

  const curves = links.map(ends => {
    const [from, to] = ends.map(end => places.get(end));
    const d = `M${from.x},${from.y} Q${(from.x + to.x) / 4},${(from.y + to.y) / 2.4} ${to.x},${to.y}`;
    return { ends, path: svg("path", { d, fill: "none", stroke: "#777777", "stroke-opacity": 0.22 }) };
  });
  const lines = spokes.map(spoke => {
    const { x, y } = places.get(spoke.name);
    const length = Math.hypot(x, y);
    const boxEdge = length * Math.min(centre.halfWidth / Math.abs(x), 14 / Math.abs(y));
    const start = spoke.inward ? boxEdge + 14 : 0;
    const width = 0.8 + 3 * Math.abs(spoke.weight) / strongest;
    const transform = `rotate(${Math.atan2(y, x) * 180 / Math.PI})`;
    return svg("g", { class: "spoke", transform }, stroke(spoke, start, length - 7, width));
  });
  const nodes = spokes.map(spoke => {
    const own = curves.filter(curve => curve.ends.includes(spoke.name));
    const light = ({ type }) => own.forEach(({ path }) => path.classList.toggle("lit", /enter|focus/.test(type)));
    return partnerNode(spoke, places.get(spoke.name), light);
  });

  const halfHeight = Math.max(...[...places.values()].map(({ y }) => Math.abs(y))) + 16;
  const viewBox = [-HALF_WIDTH, -halfHeight, 2 * HALF_WIDTH, 2 * halfHeight].join(" ");
  const attributes = { viewBox, role: "group", "aria-label": `Partners of ${name}`, "font-family": "sans-serif" };
  return svg("svg", attributes, curves.map(curve => curve.path), lines, centre.node, nodes);
}

// Explains what this picture has, and nothing else.
function key(name, spokes, links) {
  const entry = (sample, text) => html("li", {}, svg("svg", { width: 28, height: 14, viewBox: "0 -7 28 14" }, sample), text);
  const has = test => spokes.some(test);
  const faint = svg("line", { x2: 28, stroke: "#777777", "stroke-opacity": 0.4 });
  const signs = { 1: "positive: they rise together", [-1]: "negative: one falls as the other rises", 0: "no sign" };
  return html("ul", { class: "key" },
    [...SIGNS.keys()].map(sign => has(spoke => spoke.sign === sign) && entry(stroke({ sign }, 0, 28, 3), signs[sign])),
    has(spoke => spoke.outward || spoke.inward) && entry(stroke({ outward: true }, 0, 28, 2), "towards the target"),
    has(spoke => spoke.weak) && entry(stroke({ weak: true }, 0, 28, 2), "too weak to count as an edge"),
    links.length > 0 && entry(faint, "edge between partners"),
    (isRegulator(name) || has(spoke => isRegulator(spoke.name))) && entry(marker(14, 0, true), "regulator"));
}

function picture(name, spokes) {
  const figure = html("figure", { class: "picture" });
  const caption = html("div");
  const sizes = ["10", "20", "40"];
  const chosen = sizes.includes(remembered("partners")) ? remembered("partners") : "20";
  const menu = choice(sizes.map(size => [size, `${size} partners`]), chosen, { "aria-label": "Partners drawn" });
  let drawn = svg("svg");

  function draw() {
    const shown = spokes.slice(0, Number(menu.value));
    const links = linksAmong(shown.map(spoke => spoke.name));
    const earlier = drawn;
    drawn = drawing(name, shown, links);
    earlier.replaceWith(drawn);
    const text = `The best ${counted(shown.length, "partner")} of ${name}, from the top down. A thicker line is stronger.`;
    caption.replaceChildren(key(name, shown, links), text);
  }

  menu.addEventListener("change", () => {
    remember("partners", menu.value);
    draw();
  });
  const saveDrawing = () => save(`${name}.svg`, "image/svg+xml", new XMLSerializer().serializeToString(drawn));
  const button = html("button", { class: "save", onclick: saveDrawing }, "Save picture");
  figure.append(drawn, html("figcaption", {}, caption, html("div", { class: "toolbar controls" }, menu, button)));
  draw();
  return figure;
}
