// Shows the view that the address names.

import { currentKey, forgetKey } from "./base/key.js";
import { html, render, useErrorBoundary, useLayoutEffect, useRef } from "./base/libraries.js";
import { useLoaded } from "./base/loading.js";
import { currentPath, useRedrawOnChange } from "./base/state.js";
import { loadVocabulary } from "./base/vocabulary.js";
import { Failure, Loaded } from "./controls/notices.js";
import { CompareView } from "./views/compare.js";
import { DatasetView } from "./views/dataset.js";
import { EditView } from "./views/edit.js";
import { JobView, TreeView } from "./views/job.js";
import { JobsView } from "./views/jobs.js";
import { ModelView } from "./views/model.js";
import { ModelsView } from "./views/models.js";
import { StartView } from "./views/start.js";
import { UnknownView } from "./views/unknown.js";

const SECTIONS = { Data: "#/", Jobs: "#/jobs", Models: "#/models", API: "docs" };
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
  [/^/, null, UnknownView],
];

function Masthead({ section }) {
  const link = ([name, href]) =>
    html`<a href=${href} aria-current=${name === section ? "page" : null}>${name}</a>`;
  return html`
    <header class="masthead">
      <a class="brand" href="#/"><img src="page/icon.svg" alt="" width="26" height="26" />mctree</a>
      <nav aria-label="Main">${Object.entries(SECTIONS).map(link)}</nav>
      ${currentKey() && html`<button class="quiet" onClick=${forgetKey}>Forget key</button>`}
    </header>`;
}

const Routed = ({ view, segment = "" }) => html`<${view} id=${decodeURIComponent(segment)} />`;

/** One visit to a path. A fault in drawing it is shown, where it would leave a frozen view. */
function Visit({ words, ...route }) {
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
          : html`<${Loaded} from=${words}>${() => html`<${Routed} ...${route} />`}<//>`
      }
    </main>`;
}

function Page() {
  useRedrawOnChange();
  const words = useLoaded("vocabulary", loadVocabulary);
  const path = currentPath();
  const [pattern, section, view] = ROUTES.find(([candidate]) => candidate.test(path));
  return html`
    <${Masthead} section=${section} />
    <${Visit} key=${path} words=${words} view=${view} segment=${path.match(pattern)[1]} />`;
}

render(html`<${Page} />`, document.querySelector("#app"));
