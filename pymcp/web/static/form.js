// The screen for a new job. Its fields are those that the service describes.

import { ask, upload } from "./api.js";
import { factsOf, find, labelOf, listFacts, make, respell, tell } from "./page.js";

let service;
let previewId = null;
let edition = 0; // Counts changes to the form, so that the preview of an earlier state is not shown.
const drawn = new Map(); // By option. A field keeps its value when the method changes.

function fileChooser(field) {
  const input = make("input", { type: "file", id: `file-${field.name}`, name: field.name });
  const clear = make("button", { type: "button", hidden: true }, "Remove");
  input.onchange = () => (clear.hidden = !input.files.length);
  clear.onclick = () => {
    input.value = "";
    input.dispatchEvent(new Event("change", { bubbles: true }));
    input.focus();
  };
  return make("div", { className: "chosen" }, input, clear);
}

function valueInput(field) {
  const id = `option-${field.name}`;
  if (field.kind === "columns") {
    return make("input", { id, placeholder: "Columns, with commas", ariaLabel: `${labelOf(field.name)}: columns` });
  }
  if (field.kind !== "choice" && field.kind !== "flag") return make("input", { id });
  const choices = field.kind === "flag" ? ["yes", "no"] : field.choices;
  return make("select", { id }, new Option("", ""), ...choices.map((choice) => new Option(choice)));
}

function draw(field) {
  if (!drawn.has(field.name)) {
    const inputs = [];
    if (field.kind === "file" || field.kind === "columns") inputs.push(fileChooser(field));
    if (field.kind !== "file") inputs.push(valueInput(field));
    const label = make("label", {}, labelOf(field.name));
    const help = make("p", { className: "muted", id: `help-${field.name}` });
    const box = make("div", { className: "field" }, label, ...inputs, help);
    label.htmlFor = box.querySelector("input, select").id;
    box.querySelector("input, select").setAttribute("aria-describedby", help.id);
    drawn.set(field.name, box);
  }
  // Methods may differ in an option's default and help.
  const box = drawn.get(field.name);
  const usual = { true: "yes", false: "no" }[field.default] ?? field.default;
  const shown = usual === null ? "default" : `default: ${usual}`;
  box.querySelector("p").textContent = respell(field.help);
  if (field.kind === "choice" || field.kind === "flag") box.querySelector("option").text = shown;
  else if (field.kind !== "file" && field.kind !== "columns") box.querySelector("input").placeholder = shown;
  return box;
}

const method = () => service.methods.find((each) => each.name === find("#method").value);
const fields = () => method().sections.flatMap((section) => section.fields);
const typed = (name) => find(`#option-${name}`)?.value.trim();
const chosenFile = (name) => find(`#file-${name}`)?.files[0];

function applies(field) {
  if (!field.needs) return true;
  const [name, wanted] = field.needs.replaceAll('"', "").split("=");
  const value = typed(name) || chosenFile(name) || fields().find((each) => each.name === name)?.default;
  return wanted ? value === wanted : Boolean(value);
}

function drawOptions() {
  const opened = [...document.querySelectorAll("#options [open] summary")].map((each) => each.textContent);
  find("#help-method").textContent = method().summary;
  find("#options").replaceChildren(...method().sections.map(({ title, fields }) => title
    ? make("details", { open: opened.includes(title) }, make("summary", {}, title), ...fields.map(draw))
    : make("div", {}, ...fields.map(draw))));
}

function dropPreview() {
  edition += 1;
  // If this fails, the preview expires by itself.
  if (previewId) ask(`jobs/${previewId}`, "DELETE").catch(() => {});
  previewId = null;
  find("#preview").hidden = true;
}

function changed(event) {
  if (event?.target.id === "method") drawOptions();
  for (const field of fields()) drawn.get(field.name).hidden = !applies(field);
  dropPreview();
  tell("#refusal", null);
}

function requestBody() {
  const body = new FormData();
  const options = { method: method().name };
  body.append("expression", chosenFile("expression"));
  for (const { name, kind } of fields().filter(applies)) {
    if (chosenFile(name)) body.append(name, chosenFile(name));
    if (typed(name)) options[name] = kind === "flag" ? typed(name) === "yes" : typed(name);
  }
  const size = [...body.values()].reduce((sum, file) => sum + file.size, 0);
  if (size > service.max_upload) {
    throw new Error(`The upload is over this service's limit of ${service.limits.Upload}.`);
  }
  body.append("options", JSON.stringify(options));
  return body;
}

function showSending(share) {
  find("#check").disabled = share !== null;
  find("#sending").hidden = share === null || share === 1;
  find("#sending").value = share ?? 0;
  find("#checking").textContent = share === null ? "" : share < 1 ? "Uploading…" : "Reading the files…";
}

async function check(event) {
  event.preventDefault();
  changed();
  const sent = edition;
  showSending(0);
  try {
    const preview = await upload("previews", requestBody(), showSending);
    previewId = preview.id;
    if (sent !== edition) {
      dropPreview();
      throw new Error("The form changed during the upload; check it again.");
    }
    listFacts(find("#preview .facts"), factsOf(preview.summary));
    find("#preview .log").textContent = respell(preview.log);
    find("#preview").hidden = false;
    find("#preview").focus({ preventScroll: true });
    find("#preview").scrollIntoView();
  } catch (error) {
    tell("#refusal", error.message);
    find("#refusal").scrollIntoView({ block: "nearest" });
  } finally {
    showSending(null);
  }
}

async function start() {
  const id = previewId;
  previewId = null;
  find("#preview").hidden = true;
  try {
    await ask(`previews/${id}/start`, "POST");
    location.hash = `job=${id}`;
  } catch (error) {
    tell("#refusal", error.status === 404 ? "The upload has expired; check it again." : error.message);
  }
}

async function useExample() {
  find("#example").disabled = true;
  try {
    for (const [name, text] of Object.entries(await ask("example"))) {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], `simulated-${name}.tsv`));
      find(`#file-${name}`).files = transfer.files;
      find(`#file-${name}`).dispatchEvent(new Event("change", { bubbles: true }));
    }
  } catch (error) {
    tell("#refusal", error.message);
  }
  find("#example").disabled = false;
}

export function setUpForm(described) {
  service = described;
  find("#method").replaceChildren(...service.methods.map((each) => new Option(each.name)));
  find("#will-mail").textContent = service.mail_to ? `A mail will go to ${service.mail_to} when it ends.` : "";
  listFacts(find("#limits"), service.limits);
  drawOptions();
  changed();
  find("#form").onchange = changed;
  find("#form").oninput = changed;
  find("#form").onsubmit = check;
  find("#start").onclick = start;
  find("#example").onclick = useExample;
}
