// Shows the view that the address names.

import { get } from "./base/api.js";
import { currentKey, forgetKey, holder } from "./base/key.js";
import { html, render, useErrorBoundary, useLayoutEffect, useRef } from "./base/libraries.js";
import { useLoaded } from "./base/loading.js";
import { currentPath, useRedrawOnChange } from "./base/state.js";
import { loadVocabulary } from "./base/vocabulary.js";
import { Failure, Loaded } from "./controls/notices.js";
import { TeamView } from "./team/view.js";
import { CompareView } from "./views/compare.js";
import { DatasetView } from "./views/dataset.js";
import { EditView } from "./views/edit.js";
import { JobView, TreeView } from "./views/job.js";
import { JobsView } from "./views/jobs.js";
import { ModelView } from "./views/model.js";
import { ModelsView } from "./views/models.js";
import { StartView } from "./views/start.js";
import { UnknownView } from "./views/unknown.js";

const SECTIONS = { Data: "#/", Jobs: "#/jobs", Models: "#/models", Team: "#/team", API: "docs" };
const ROUTES = [
  [/^\/?$/, "Data", StartView],
  [/^\/datasets\/([^/]+)$/, "Data", DatasetView],
  [/^\/jobs$/, "Jobs", JobsView],
  [/^\/jobs\/([^/]+)$/, "Jobs", JobView],
  [/^\/jobs\/([^/]+)\/compare$/, "Jobs", CompareView],
  [/^\/jobs\/([^/]+)\/edit$/, "Jobs", EditView],
  [/^\/trees\/([^/]+)$/, "Jobs", TreeView],
  [/^\/models$/, "Models", ModelsView],
  [/^\/models\/([^/]+)$/, "Models", ModelView],
  [/^\/team$/, "Team", TeamView],
  [/^/, null, UnknownView],
];

function Masthead({ section }) {
  const link = ([name, href]) =>
    html`<a href=${href} aria-current=${name === section ? "page" : null}>${name}</a>`;
  // A service without keys has no team to show.
  const sections = Object.entries(SECTIONS).filter(([name]) => name !== "Team" || holder.name);
  return html`
    <header class="masthead">
      <a class="brand" href="#/"><img src="page/icon.svg" alt="" width="26" height="26" />mctree</a>
      <nav aria-label="Main">${sections.map(link)}</nav>
      ${holder.name && html`<span class="holder">${holder.name} (${holder.role})</span>`}
      ${currentKey() && html`<button class="quiet" onClick=${forgetKey}>Forget key</button>`}
    </header>`;
}

const Routed = ({ view, segment = "" }) => html`<${view} id=${decodeURIComponent(segment)} />`;

/** One visit to a path. A fault in drawing it is shown, where it would leave a frozen view. */
function Visit({ basics, ...route }) {
  const main = useRef();
  const [fault, retry] = useErrorBoundary(console.error);
  useLayoutEffect(() => {
    main.current.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, []);
  return html`
    <main ref=${main} tabindex="-1">
      ${
        fault
          ? html`<${Failure} error=${fault} retry=${retry} />`
          : html`<${Loaded} from=${basics}>${() => html`<${Routed} ...${route} />`}<//>`
      }
    </main>`;
}

/** What every view needs: the service's words, and what the key may do. */
async function loadBasics() {
  await loadVocabulary();
  const { key, access } = await get("");
  return Object.assign(holder, { name: key, role: access });
}

function Page() {
  useRedrawOnChange();
  const basics = useLoaded([currentKey()], loadBasics);
  const path = currentPath();
  const [pattern, section, view] = ROUTES.find(([candidate]) => candidate.test(path));
  return html`
    <${Masthead} section=${section} />
    <${Visit} key=${path} basics=${basics} view=${view} segment=${path.match(pattern)[1]} />`;
}

render(html`<${Page} />`, document.querySelector("#app"));
