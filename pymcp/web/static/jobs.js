// The list of jobs, and one job's screen.

import { ask, save } from "./api.js";
import { factsOf, find, listFacts, make, respell, setText, tell } from "./page.js";

const STATUS = { queued: "Queued", running: "Running", done: "Done", failed: "Failed", cancelled: "Cancelled" };
const FORMATS = {
  edges: "Table (TSV)", csv: "Table (CSV)", xlsx: "Table (Excel)", network: "Whole network (HDF5)",
  matrix: "Matrix of all scores", relations: "Matrix of 0 and 1", graphml: "GraphML", sif: "SIF",
  pyscenic: "For pySCENIC", decoupler: "For decoupler", viper: "For VIPER", dream: "For DREAM",
  beeline: "For BEELINE",
};
const OF_ALL_PAIRS = ["network", "matrix"];

export const isActive = (job) => job.status === "queued" || job.status === "running";
const when = (time) => time && new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

// Drawing again what has not changed would take the keyboard's focus away.
function drawIfChanged(element, value, draw) {
  if (element.drawnFrom !== JSON.stringify(value)) draw();
  element.drawnFrom = JSON.stringify(value);
}

export function showJobs(jobs) {
  const row = (job) => make("tr", {},
    make("td", {}, make("a", { href: `#job=${job.id}` }, job.files.expression),
      make("div", { className: "muted" }, job.options.method ?? "")),
    make("td", {}, STATUS[job.status]),
    make("td", {}, when(job.created)));
  find("#no-jobs").hidden = jobs.length > 0;
  find("#jobs table").hidden = jobs.length === 0;
  const body = find("#jobs tbody");
  drawIfChanged(body, jobs.map((job) => job.id + job.status), () => body.replaceChildren(...jobs.map(row)));
}

function showBestEdges({ best_edges: { columns, data }, directed }) {
  const headings = directed ? columns : ["gene", "partner", ...columns.slice(2)];
  const row = (tag, cells) => make("tr", {}, ...cells.map((cell, place) => make(
    tag,
    { className: place < 2 ? "" : "number" },
    typeof cell === "number" ? String(Number(cell.toPrecision(3))) : cell ?? "",
  )));
  find("#best thead").replaceChildren(row("th", headings));
  find("#best tbody").replaceChildren(...data.map((cells) => row("td", cells)));
}

async function download(job) {
  const query = new URLSearchParams({ format: find("#format").value });
  if (find("#top").value && !find("#top").disabled) query.set("top", find("#top").value);
  tell("#download-state", "Preparing the file…");
  const error = await save(`jobs/${job.id}/edges?${query}`).catch((caught) => caught);
  tell("#download-state", error?.message);
}

function showResult(job) {
  find("#explore").href = `api/jobs/${job.id}/report?key=${job.key}`;
  find("#save-report").href = `${find("#explore").href}&save=true`;
  find("#download").onsubmit = (event) => {
    event.preventDefault();
    download(job);
  };
  tell("#download-state", null);
  showBestEdges(job.summary);
}

export function showJob(job, remove) {
  setText(find("#job-name"), job.files.expression);
  setText(find("#status"), STATUS[job.status]);
  setText(find("#stage"), job.progress?.text ?? "");
  find("#progress").hidden = !job.progress;
  if (job.progress?.share == null) find("#progress").removeAttribute("value");
  else find("#progress").value = job.progress.share;
  tell("#cause", job.error);

  find("#cancel").hidden = !isActive(job);
  find("#delete").hidden = isActive(job);
  find("#confirming").hidden = true;
  find("#cancel").onclick = remove;
  find("#delete-now").onclick = remove;

  const facts = { ...(job.summary && factsOf(job.summary)), Sent: when(job.created), Ended: when(job.ended) };
  facts.Release = job.summary && `pymcp ${job.summary.version}`;
  drawIfChanged(find("#job .facts"), facts, () => listFacts(find("#job .facts"), facts));
  setText(find("#command"), job.command);
  setText(find("#job .log"), respell(job.log));
  find("#logged").hidden = !job.log;
  find("#result").hidden = job.status !== "done";
  if (job.status === "done") showResult(job);
}

export function setUpJobs({ formats }) {
  find("#format").replaceChildren(...formats.map((name) => new Option(FORMATS[name] ?? name, name)));
  find("#format").onchange = () => (find("#top").disabled = OF_ALL_PAIRS.includes(find("#format").value));
  find("#delete").onclick = () => {
    find("#confirming").hidden = false;
    find("#keep").focus();
  };
  find("#keep").onclick = () => (find("#confirming").hidden = true);
}
