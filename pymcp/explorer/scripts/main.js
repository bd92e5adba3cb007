// Showing the view that the address names.

const VIEWS = new Map([
  ["overview", { tab: "Overview", show: () => [] }],
  ["edges", { tab: "Top edges", show: edgesView }],
  ["hubs", { tab: "Hubs", show: hubsView }],
  ["gene", { show: geneView }],
]);
if (tables.regulons) {
  VIEWS.set("regulons", { tab: "Regulons", show: regulonsView });
  VIEWS.set("regulon", { show: regulonView });
}
if (tables.modules) {
  VIEWS.set("modules", { tab: "Modules", show: modulesView });
  VIEWS.set("module", { show: moduleView });
}
if (tables.ranked_regulators) VIEWS.set("ranked", { tab: "Ranked regulators", show: rankedView });

function replaceContent(id, content) {
  document.getElementById(id).replaceChildren(...html("div", {}, content).childNodes);
}

function show() {
  const view = VIEWS.has(remembered("view")) ? remembered("view") : "overview";
  document.getElementById("overview").hidden = view !== "overview";
  replaceContent("highlights", view === "overview" && highlights());
  replaceContent("view", VIEWS.get(view).show(remembered("name") ?? ""));
  const tabs = [...VIEWS].filter(([, { tab }]) => tab).map(([name, { tab }]) => (
    html("a", { href: addressOf(name), "aria-current": name === view ? "page" : undefined }, tab)
  ));
  document.querySelector("nav").replaceChildren(...tabs);
}

addEventListener("hashchange", () => {
  show();
  scrollTo(0, 0);
  // The link that had the focus is gone, so a keyboard goes on from the new heading.
  document.querySelector("main h2").focus({ preventScroll: true });
});
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});

startSearch();
show();
document.getElementById("inert").remove();
