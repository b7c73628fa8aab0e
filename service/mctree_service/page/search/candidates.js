// Every stored tree that passes the filters, for those who want more than the best of each size.

import { asyncSlot, folded, pagedTable } from "../base/controls.js";
import { el } from "../base/dom.js";
import { figure, leaves, METRICS, ROW_SETS } from "../base/format.js";
import { path } from "../base/route.js";

/** `follow({filters, basis, metric})` says what to list. Nothing is fetched while it is folded. */
export function candidateList(job, onPick) {
  const slot = asyncSlot();
  const element = folded("All trees, best first", slot.element);
  let wanted;

  function load() {
    if (!element.open) return;
    const { filters, basis, metric } = wanted;
    const pickButton = (tree) =>
      el("button.quiet", { onclick: () => onPick(tree.id) }, leaves(tree.n_leaves));
    const columns = [
      { title: "Tree", cell: pickButton },
      { title: "Score", cell: (tree) => figure("score", tree.score), numeric: true },
      {
        title: `${METRICS[metric]}, ${ROW_SETS[basis]}`,
        cell: (tree) => figure(metric, tree.metrics[basis][metric]),
        numeric: true,
      },
      { title: "Features", cell: (tree) => el("span.examples", {}, tree.features.join(", ")) },
    ];
    const route = path`/jobs/${job.id}/trees`;
    slot.show(() =>
      pagedTable({ label: "All trees", route, query: filters, columns, empty: "None." }),
    );
  }

  function follow(listing) {
    wanted = listing;
    load();
  }

  element.addEventListener("toggle", load);
  return { element, follow };
}
