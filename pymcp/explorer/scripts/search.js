// Finding genes by name.

const MOST_SUGGESTIONS = 8;
const lowerNames = geneNames.map(name => name.toLowerCase());

// Whether one letter was added, lost or mistyped, or two were swapped.
function isTypoOf(typed, name) {
  if (Math.abs(typed.length - name.length) > 1) return false;
  let same = 0;
  while (same < typed.length && typed[same] === name[same]) same++;
  const [one, other] = [typed.slice(same), name.slice(same)];
  const isSwap = one[0] === other[1] && one[1] === other[0] && one.slice(2) === other.slice(2);
  return isSwap || one.slice(1) === other.slice(1) || one.slice(1) === other || one === other.slice(1);
}

// The exact name comes first. Among equally good matches, hubs do.
function matchingGenes(text) {
  const typed = text.toLowerCase();
  const tests = [
    gene => geneNames[gene] === text,
    gene => lowerNames[gene] === typed,
    gene => lowerNames[gene].startsWith(typed),
    gene => lowerNames[gene].includes(typed),
    gene => isTypoOf(typed, lowerNames[gene]),
  ];
  const found = new Set();
  for (const test of tests) {
    for (const gene of byDegree) {
      if (found.size === MOST_SUGGESTIONS) return [...found];
      if (test(gene)) found.add(gene);
    }
  }
  return [...found];
}

// Capitals matter only where they tell two genes apart.
function geneCalled(text) {
  if (geneNumbers.has(text)) return geneNumbers.get(text);
  const typed = text.toLowerCase();
  const gene = lowerNames.indexOf(typed);
  return gene >= 0 && gene === lowerNames.lastIndexOf(typed) ? gene : undefined;
}

function geneWithDegree(gene) {
  return link("gene", geneNames[gene], geneNames[gene], " ", html("span", { class: "muted" }, counted(degreeOf(gene), "edge")));
}

function startSearch() {
  const finder = document.getElementById("finder");
  const field = document.getElementById("search");
  const list = document.getElementById("suggestions");

  function suggest() {
    const text = field.value.trim();
    const found = text ? matchingGenes(text).map(geneWithDegree) : [];
    list.replaceChildren(...(found.length ? found : [html("p", {}, "No gene has such a name.")]));
    list.hidden = !text;
  }

  function close() {
    field.value = "";
    list.hidden = true;
  }

  finder.addEventListener("keydown", event => {
    const stops = [field, ...list.querySelectorAll("a")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      stops[stops.indexOf(event.target) + step]?.focus();
    } else if (event.key === "Escape") {
      field.focus();
      close();
    } else if (event.key === "Enter" && event.target === field && field.value.trim()) {
      location.hash = addressOf("gene", field.value.trim());
      close();
    }
  });
  field.addEventListener("input", suggest);
  field.addEventListener("focus", suggest);
  list.addEventListener("click", close);
  for (const type of ["click", "focusin"]) {
    document.addEventListener(type, event => {
      if (!finder.contains(event.target)) list.hidden = true;
    });
  }
  document.addEventListener("keydown", event => {
    if (event.key !== "/" || event.target.matches("input")) return;
    event.preventDefault();
    field.focus();
  });
  finder.hidden = false;
}
