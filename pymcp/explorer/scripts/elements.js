// Making elements. Text only ever becomes a text node, so no name is read as markup.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== undefined) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child) node.append(child);
  }
  return node;
}

function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function heading(text) {
  return html("h2", { tabindex: -1 }, text);
}

function notice(...children) {
  return html("p", { class: "notice" }, children);
}

function chips(links) {
  return html("ul", { class: "chips" }, links.map(each => html("li", {}, each)));
}

function choice(options, chosen, attributes) {
  const menu = html("select", attributes, options.map(([value, text]) => html("option", { value }, text)));
  menu.value = chosen;
  return menu;
}

const wholeNumbers = new Intl.NumberFormat("en");

function counted(number, noun) {
  return `${wholeNumbers.format(number)} ${noun}${number === 1 ? "" : "s"}`;
}

function save(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  html("a", { href, download: name.replace(/[^\p{L}\p{N}.-]+/gu, "_") }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
