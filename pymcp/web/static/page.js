// What all screens use. Users' text only ever enters the page as text.

export const find = (selector) => document.querySelector(selector);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function labelOf(option) {
  if (option === "known") return "Known edges";
  if (option === "fdr") return "FDR";
  return option[0].toUpperCase() + option.slice(1).replaceAll("_", " ");
}

// Messages put options in backticks, as `name` or `name="value"`.
export function respell(message) {
  return message.replace(/`(\w+)(?:="?([^`"]*)"?)?`/g,
    (_, name, value) => `“${labelOf(name)}${value ? `: ${value}` : ""}”`);
}

// Unchanged text is left alone, so that it stays selected, and is not read out again.
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function tell(selector, message) {
  setText(find(selector), respell(message ?? ""));
  find(selector).hidden = !message;
}

export function listFacts(list, facts) {
  const given = Object.entries(facts).filter(([, value]) => value);
  list.replaceChildren(...given.flatMap(([name, value]) => [make("dt", {}, name), make("dd", {}, value)]));
}

export function factsOf(summary) {
  const counted = (count, names) =>
    `${count.toLocaleString("en")}: ${names.join(", ")}${count > names.length ? ", …" : ""}`;
  return {
    Genes: counted(summary.n_genes, summary.first_genes),
    Samples: counted(summary.n_samples, summary.first_samples),
    Regulators: summary.n_regulators?.toLocaleString("en") ?? "none given, so every pair of genes is scored",
    Method: summary.method,
    Estimate: summary.cost.text,
  };
}
