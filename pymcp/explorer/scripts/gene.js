// The view of one gene, and the columns of edges.

const asGene = column => ({ ...column, isText: true, cell: name => link("gene", name) });

function endColumn(name, heading, endOf) {
  return asGene({ name, heading, of: edge => geneNames[endOf(edge)] });
}

// In a file, the two ends of an undirected edge mustn't read as source and target either.
const endColumns = contents.directed
  ? [endColumn("source", "source", sourceOf), endColumn("target", "target", targetOf)]
  : [endColumn("gene1", "gene 1", sourceOf), endColumn("gene2", "gene 2", targetOf)];

// The sign comes next to the score, where a phone shows it without scrolling.
const valueColumns = [...new Set([edges.by.weight, edges.by.sign, ...edges.all.slice(2)])].filter(Boolean).map(column => {
  if (column.name === "sign") return { ...column, labels: new Map([...SIGNS].map(([sign, { word }]) => [sign, word])) };
  return column.isFlag ? { ...column, labels: new Map([[1, "yes"], [0, "no"]]) } : column;
});

const rankColumn = {
  name: "rank",
  heading: "rank",
  meaning: `The pair's place in the whole network; 1 is the best. It is given for the best ${counted(contents.nBest, "pair")}.`,
  of: edge => (edge < contents.nBest ? edge + 1 : null),
};

function ownEdges(gene) {
  return { outgoing: edgesOf(gene, "source"), incoming: contents.directed ? edgesOf(gene, "target") : [] };
}

// Where only the list of regulators sets the direction, two regulators have none.
const isEitherWay = (gene, other) => contents.directionIsAssumed && regulators.has(gene) && regulators.has(other);

function genePicture(gene, { outgoing, incoming } = ownEdges(gene)) {
  const spokes = new Map();
  for (const edge of [...outgoing, ...incoming].sort((one, other) => one - other)) {
    const partner = partnerOf(edge, gene);
    if (!spokes.has(partner)) {
      const sign = edges.by.sign?.of(edge) ?? 0;
      spokes.set(partner, { name: geneNames[partner], weight: edges.by.weight.of(edge), sign, weak: !isCounted(edge) });
    }
    const spoke = spokes.get(partner);
    if (contents.directed && !isEitherWay(gene, partner) && (spoke.weak || isCounted(edge))) {
      spoke[sourceOf(edge) === gene ? "outward" : "inward"] = true;
    }
  }
  return picture(geneNames[gene], [...spokes.values()]);
}

function partnerTable(gene, rows, degree, role) {
  const name = geneNames[gene];
  const nWeak = rows.filter(edge => !isCounted(edge)).length;
  const isCut = rows.length < degree;
  const table = listing({
    id: `${role}s`,
    fileName: `${name}-${role}s`,
    columns: [endColumn(role, role, edge => partnerOf(edge, gene)), ...valueColumns, rankColumn],
    saved: columns => [...endColumns, ...columns.slice(1)],
    rows,
    isWeak: edge => !isCounted(edge),
  });
  return [
    html("h3", {}, `${contents.directed ? "Candidate" : "Best"} ${role}s of ${name}`),
    isCut && html("p", { class: "muted" }, `The best ${rows.length} of ${counted(degree, "edge")}; the network's file has all.`),
    nWeak > 0 && html("p", { class: "muted" }, "Rows in italics are its next best pairs, too weak to count as edges."),
    table,
  ];
}

function partnerTables(gene, { outgoing, incoming }) {
  if (!contents.directed) return partnerTable(gene, outgoing, degreeOf(gene), "partner");
  return [
    outgoing.length > 0 && partnerTable(gene, outgoing, genes.by.as_source.of(gene), "target"),
    incoming.length > 0 && partnerTable(gene, incoming, genes.by.as_target.of(gene), regulators.size ? "regulator" : "source"),
  ];
}

// Leads to the gene's own regulon, its module, and the regulons that it is in.
function memberships(name) {
  const rowsWith = (table, column) => firstRows(table?.length ?? 0).filter(row => table.by[column].of(row) === name);
  const inModules = rowsWith(tables.modules, "gene").map(row => tables.modules.by.module.of(row))
    .filter(module => module !== UNASSIGNED);
  const inRegulons = rowsWith(tables.regulons, "target").map(row => tables.regulons.by.source.of(row));
  const listed = (view, names) => names.map((each, place) => [place > 0 && ", ", link(view, each)]);
  const sentences = [
    regulons.has(name) && ["Its ", link("regulon", name, `regulon has ${counted(regulons.get(name).length, "target")}`), ". "],
    inModules.length > 0 && ["It is in module ", listed("module", inModules), ". "],
    inRegulons.length > 0 && [`It is in the ${inRegulons.length > 1 ? "regulons" : "regulon"} of `, listed("regulon", inRegulons), "."],
  ];
  return sentences.some(Boolean) && html("p", { id: "memberships" }, sentences);
}

function unknownGene(name) {
  const similar = matchingGenes(name).map(geneWithDegree);
  const examples = byDegree.slice(0, 3).map(gene => geneNames[gene]).join(", ");
  return [
    heading(`No gene is called “${name}”`),
    notice(`It is not among this network's ${counted(genes.length, "gene")}. It may have been left out of the data, `
      + `or have another name there. Names here look like ${examples}.`),
    similar.length > 0 && [html("h3", {}, "Similar names"), chips(similar)],
    memberships(name),
  ];
}

function standing(gene, hasPartners) {
  const name = geneNames[gene];
  const degree = degreeOf(gene);
  const allEdges = `the network's ${counted(contents.nCounted, "edge")}`;
  if (degree > 0) {
    const count = column => wholeNumbers.format(column.of(gene));
    const ways = contents.directed ? `: ${count(genes.by.as_source)} from it, and ${count(genes.by.as_target)} to it` : "";
    return html("p", { id: "standing" }, `${name} has ${wholeNumbers.format(degree)} of ${allEdges}${ways}.`);
  }
  let reason = "Its best pairs are shown below; they may be chance.";
  if (!hasPartners) {
    reason = contents.hasSelection
      ? "None of its pairs was selected."
      : "It scores 0 with every gene, as a gene does that is constant or rarely detected.";
  }
  return notice(`${name} is in the network, but has none of ${allEdges}. ${reason}`);
}

function geneView(name) {
  const gene = geneCalled(name);
  if (gene === undefined) return unknownGene(name);
  const own = ownEdges(gene);
  const hasPartners = own.outgoing.length + own.incoming.length > 0;
  return [
    heading(geneNames[gene]),
    standing(gene, hasPartners),
    memberships(geneNames[gene]),
    hasPartners && html("div", { class: "beside" }, genePicture(gene, own), html("div", {}, partnerTables(gene, own))),
  ];
}
