// The tables that packing.py wrote, and each gene's edges.

const contents = JSON.parse(document.getElementById("contents").textContent);

async function unpack(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let place = 0; place < text.length; place++) bytes[place] = text.charCodeAt(place);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).arrayBuffer();
}

const buffer = await unpack(document.getElementById("numbers").textContent);

// Gives the function from a row's number to the column's value there.
function valuesOf(column, length) {
  const kinds = { 1: Int8Array, 2: Int16Array, 4: Int32Array };
  const array = place => place && new kinds[place.size](buffer, place.start, length);
  const codes = array(column.codes);
  const digits = array(column.digits);
  const powers = array(column.powers);
  if (codes) return row => column.levels[codes[row]];
  if (!powers) return row => digits[row];
  return row => (powers[row] === 999 && digits[row] === 0 ? null : Number(`${digits[row]}e${powers[row]}`));
}

// A row is its number, and a table has its columns both in a list and by name.
function readTable({ length, columns }) {
  const all = columns.map(column => ({ ...column, isText: "levels" in column, of: valuesOf(column, length) }));
  return { length, all, by: Object.fromEntries(all.map(column => [column.name, column])) };
}

const tables = Object.fromEntries(Object.entries(contents.tables).map(([name, table]) => [name, readTable(table)]));
const { edges, genes } = tables;

function firstRows(count) {
  return Array.from({ length: count }, (_, row) => row);
}

function rowsBy(table, name) {
  const groups = new Map();
  for (let row = 0; row < (table?.length ?? 0); row++) {
    const value = table.by[name].of(row);
    if (!groups.has(value)) groups.set(value, []);
    groups.get(value).push(row);
  }
  return groups;
}

const geneNames = firstRows(genes.length).map(genes.by.gene.of);
const geneNumbers = new Map(geneNames.map((name, gene) => [name, gene]));
const degreeOf = genes.by.edges.of;
const byDegree = firstRows(genes.length).sort((one, other) => degreeOf(other) - degreeOf(one));
const regulators = new Set(contents.regulators);
const regulons = rowsBy(tables.regulons, "source");
const modules = rowsBy(tables.modules, "module");
const UNASSIGNED = contents.unassigned; // The "module" of the genes that are in none.
modules.delete(UNASSIGNED);

// Edges are stored best first, so an edge's row is its rank, as far as `nBest`.
const sourceOf = edges.by.source.of;
const targetOf = edges.by.target.of;
const isCounted = edge => contents.hasSelection || edge < contents.nCounted;
const partnerOf = (edge, gene) => (sourceOf(edge) === gene ? targetOf(edge) : sourceOf(edge));

// Gives a gene's edges as a "source" or a "target", best first; without directions, all are the former.
// Those that the page holds only for the other gene's sake are left out, as they would leave gaps.
function edgesOf(gene, role) {
  const endOf = role === "source" ? sourceOf : targetOf;
  const found = [];
  for (let edge = 0; edge < edges.length; edge++) {
    if (edge >= contents.nBest && found.length >= contents.nPartners[role]) break;
    if (endOf(edge) === gene || (!contents.directed && targetOf(edge) === gene)) found.push(edge);
  }
  return found;
}

// Gives the counted edges among some genes, as pairs of names.
function linksAmong(names) {
  const isAmong = new Uint8Array(genes.length);
  for (const name of names) isAmong[geneNumbers.get(name)] = 1;
  const links = [];
  for (let edge = 0; edge < edges.length && isCounted(edge); edge++) {
    if (isAmong[sourceOf(edge)] && isAmong[targetOf(edge)]) {
      links.push([geneNames[sourceOf(edge)], geneNames[targetOf(edge)]]);
    }
  }
  return links;
}
