// Shows the view that the address names.

import { asyncSlot } from "./base/controls.js";
import { el } from "./base/dom.js";
import { currentPath } from "./base/route.js";
import { compareView } from "./views/compare.js";
import { datasetView } from "./views/dataset.js";
import { jobView, treeView } from "./views/job.js";
import { jobsView } from "./views/jobs.js";
import { modelView } from "./views/model.js";
import { modelsView } from "./views/models.js";
import { startView } from "./views/start.js";

const ROUTES = [
  [/^\/?$/, "data", startView],
  [/^\/datasets\/([^/]+)$/, "data", datasetView],
  [/^\/jobs$/, "jobs", jobsView],
  [/^\/jobs\/([^/]+)$/, "jobs", jobView],
  [/^\/jobs\/([^/]+)\/compare$/, "jobs", compareView],
  [/^\/trees\/([^/]+)$/, "jobs", treeView],
  [/^\/models$/, "models", modelsView],
  [/^\/models\/([^/]+)$/, "models", modelView],
  [/^/, null, () => el("h1", {}, "There is nothing at this address")],
];

const main = document.querySelector("main");
const slot = asyncSlot();
let visit = new AbortController();

async function showView() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  const path = currentPath();
  const [pattern, section, view] = ROUTES.find(([candidate]) => candidate.test(path));
  for (const link of document.querySelectorAll("[data-section]")) {
    link.ariaCurrent = link.dataset.section === section ? "page" : null;
  }
  await slot.show(() => view({ id: decodeURIComponent(path.match(pattern)[1] ?? ""), signal }));
  if (signal.aborted) return;
  document.title = [main.querySelector("h1")?.textContent, "mctree"].filter(Boolean).join(" · ");
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
}

main.append(slot.element);
addEventListener("hashchange", showView);
showView();
