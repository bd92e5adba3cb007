// Shows the screen that the address names, and keeps it up to date.

import { ask, token } from "./api.js";
import { setUpForm } from "./form.js";
import { isActive, setUpJobs, showJob, showJobs } from "./jobs.js";
import { find, tell } from "./page.js";

let service = null;
let timer;
let visit = 0; // An answer to an earlier visit is dropped.

function showOnly(screen) {
  for (const section of document.querySelectorAll("main > section")) section.hidden = section.id !== screen;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${screen}` ? "page" : null;
  find("#menu").hidden = screen === "sign-in";
}

async function cancelOrRemove(job) {
  try {
    const answer = await ask(`jobs/${job.id}?only_cancel=${isActive(job)}`, "DELETE");
    if (answer.status === "removed") location.hash = "jobs";
    else refresh();
  } catch (error) {
    tell("#trouble", error.message);
  }
}

// Says whether what it shows may still change.
async function show(place, isCurrent) {
  if (!service) {
    service = await ask("form");
    setUpForm(service);
    setUpJobs(service);
    find("#sign-out").textContent = `Sign out ${service.member}`.trim();
  }
  if (place.has("job")) {
    const job = await ask(`jobs/${encodeURIComponent(place.get("job"))}`);
    if (!isCurrent()) return false;
    showJob(job, () => cancelOrRemove(job));
    showOnly("job");
    return isActive(job);
  }
  if (place.has("jobs")) {
    const jobs = await ask("jobs");
    if (!isCurrent()) return false;
    showJobs(jobs);
    showOnly("jobs");
    return jobs.some(isActive);
  }
  showOnly("new");
  return false;
}

async function refresh() {
  clearTimeout(timer);
  const own = ++visit;
  const place = new URLSearchParams(location.hash.slice(1));
  const given = place.get("token") ?? new URLSearchParams(location.search).get("token");
  if (given || place.has("out")) {
    if (given) token.set(given);
    else token.forget();
    history.replaceState(null, "", location.pathname);
    if (service) return location.reload(); // Nothing of another member stays on the page.
  }
  if (!token.get()) return showOnly("sign-in");
  try {
    if (await show(place, () => own === visit)) timer = setTimeout(refresh, 1000);
    tell("#trouble", null);
  } catch (error) {
    if (own !== visit) return;
    tell("#trouble", error.message[0].toUpperCase() + error.message.slice(1));
    if (error.status === 401) token.forget();
    if (error.status === 401 || error.status === 404) showOnly(error.status === 401 ? "sign-in" : null);
    else timer = setTimeout(refresh, 2000);
  }
}

find("#sign-in form").onsubmit = (event) => {
  event.preventDefault();
  token.set(find("#token").value.trim().replace(/[^!-~]/g, "?")); // A header takes only ASCII.
  location.reload();
};
addEventListener("hashchange", refresh);
refresh();
