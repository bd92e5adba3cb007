// The views of edges, hubs, regulons, modules and ranked regulators.

const BEST_GENES = 5;

function highlights() {
  const hubs = byDegree.slice(0, 12).filter(gene => degreeOf(gene) > 0);
  if (!hubs.length) return [];
  const text = html("p", {}, "The genes with the most edges. Choose one, or find any gene by its name.");
  return html("div", { class: "columns" },
    html("div", {}, html("h2", {}, "Hubs"), text, chips([...hubs.map(geneWithDegree), link("hubs", undefined, "All genes")])),
    genePicture(hubs[0]));
}

function edgesView() {
  const order = contents.directed ? "" : " They have no direction: each pair stands in alphabetical order.";
  return [
    heading("Top edges"),
    html("p", {}, `The best ${counted(contents.nListed, "pair")} of the whole network.${order}`),
    listing({
      id: "edges",
      columns: [rankColumn, ...endColumns, ...valueColumns],
      saved: ([rank, ...others]) => [...others, rank],
      rows: firstRows(contents.nListed),
      isWeak: edge => !isCounted(edge),
    }),
  ];
}

function hubsView() {
  const [names, ...counts] = genes.all;
  return [
    heading("Hubs"),
    html("p", {}, `Every gene, by its share of the network's ${counted(contents.nCounted, "edge")}. A hub may be a `
      + "regulator, or just one of many genes that change together."),
    listing({ id: "hubs", columns: [asGene(names), ...counts], rows: byDegree }),
  ];
}

// A list of groups of genes, largest first, each with its strongest few.
function groupList(view, groups, nameColumn, sizeColumn, strongest, further = []) {
  const names = [...groups.keys()].sort((one, other) => groups.get(other).length - groups.get(one).length);
  const best = new Map(names.map(name => [name, strongest(name).slice(0, BEST_GENES).join(", ")]));
  const columns = [
    { ...nameColumn, isText: true, of: name => name, cell: name => link(view, name) },
    { ...sizeColumn, of: name => groups.get(name).length },
    ...further,
    { name: "strongest", heading: "strongest", meaning: "Its first few genes.", isText: true, of: name => best.get(name) },
  ];
  return listing({ id: `${view}s`, columns, rows: names });
}

function strongestFirst(rows, column) {
  return sorted(rows, { of: row => Math.abs(column.of(row)) }, true);
}

function regulonsView() {
  const { target, weight } = tables.regulons.by;
  const negative = {
    name: "negative",
    heading: "negative",
    meaning: "Those of them that fall as the regulator rises.",
    of: name => regulons.get(name).filter(row => weight.of(row) < 0).length,
  };
  return [
    heading("Regulons"),
    html("p", {}, "A regulon is a regulator with its likely targets."),
    groupList("regulon", regulons,
      { name: "regulator", heading: "regulator" },
      { name: "targets", heading: "targets", meaning: "The number of genes in the regulon." },
      name => strongestFirst(regulons.get(name), weight).map(target.of),
      [negative]),
  ];
}

function regulonView(name) {
  if (!regulons.has(name)) return geneView(name);
  const { source, target, weight } = tables.regulons.by;
  const rows = strongestFirst(regulons.get(name), weight);
  const spokes = rows.filter(row => target.of(row) !== name).map(row => ({
    name: target.of(row),
    weight: weight.of(row),
    sign: Math.sign(weight.of(row)),
    outward: !isEitherWay(geneNumbers.get(name), geneNumbers.get(target.of(row))),
  }));
  const others = tables.regulons.all.filter(column => column !== source && column !== target);
  const table = listing({
    id: "members",
    fileName: `${name}-regulon`,
    columns: [asGene(target), ...others],
    saved: columns => [source, ...columns],
    rows,
  });
  return [
    heading(`Regulon of ${name}`),
    html("p", {}, `${counted(rows.length, "likely target")}, the strongest first. See also `, link("gene", name, `all partners of ${name}`), "."),
    html("div", { class: "beside" }, spokes.length > 0 && picture(name, spokes), table),
  ];
}

function modulesView() {
  const { gene, module, membership } = tables.modules.by;
  return [
    heading("Modules"),
    html("p", {}, "A module is a group of genes whose expression goes together, often those of one process or cell type. "
      + "Genes that are in none are not listed."),
    groupList("module", modules, module,
      { name: "genes", heading: "genes", meaning: "The number of genes in the module." },
      name => strongestFirst(modules.get(name), membership).map(gene.of)),
  ];
}

function moduleView(name) {
  if (!modules.has(name)) return modulesView();
  const { gene, module, membership } = tables.modules.by;
  const rows = strongestFirst(modules.get(name), membership);
  const others = tables.modules.all.filter(column => column !== gene && column !== module);
  return [
    heading(`Module ${name}`),
    html("p", {}, `${counted(rows.length, "gene")}, the most typical first.`),
    listing({
      id: "members",
      fileName: `module-${name}`,
      columns: [asGene(gene), ...others],
      saved: ([first, ...rest]) => [first, module, ...rest],
      rows,
    }),
  ];
}

function rankedView() {
  const table = tables.ranked_regulators;
  const columns = table.all.map(column => {
    if (column.name === "group") return { ...column, labels: new Map(column.levels.map(level => [level, level])) };
    if (column.name === "regulator") return { ...column, cell: name => link(regulons.has(name) ? "regulon" : "gene", name) };
    return column;
  });
  return [
    heading("Ranked regulators"),
    html("p", {}, "How far each regulator's activity differs in each group of samples, the most raised first. "
      + "Choose a group under its heading."),
    listing({ id: "ranked", fileName: "ranked-regulators", columns, rows: firstRows(table.length) }),
  ];
}
