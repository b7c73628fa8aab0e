// The best tree of each size that passes the filters in the address.

import { get } from "../base/api.js";
import { d3 } from "../base/libraries.js";
import { useLoaded } from "../base/loading.js";
import { path, withQuery } from "../base/state.js";
import { metricNamed } from "../base/vocabulary.js";
import { firstItems } from "../controls/tables.js";
import { currentFilters } from "./filters.js";

const MOST_TREES = 5000;

function bestName({ areSet, haveProblems }) {
  if (!areSet) return "Recommended";
  return haveProblems ? "Best within your valid constraints" : "Best within your constraints";
}

/**
 * `top` is the tree with the highest score. It is `best` only if the job searched under these
 * filters. The value keeps the filters that it was loaded under, and never stands for later ones.
 */
export function useFrontier(job) {
  const filters = currentFilters();
  const route = withQuery(path`/jobs/${job.id}/frontier`, filters.query);
  return useLoaded([route, filters.typed], async () => {
    const frontier = await get(route);
    const top = d3.greatest(frontier.items, (tree) => tree.score);
    const best = top && frontier.searched ? { id: top.id, name: bestName(filters) } : null;
    return { ...frontier, route, filters, top, best };
  });
}

/** Those of `trees`, which are in order of size or cost, that beat all before them on `metric`. */
export function improving(trees, metric, basis) {
  const sign = metricNamed(metric).higher_is_better === false ? -1 : 1;
  const merit = (tree) => sign * (metric === "score" ? tree.score : tree.metrics[basis][metric]);
  const beats = (tree) => (earlier) => !(merit(earlier) >= merit(tree));
  return trees.filter((tree, index) => trees.slice(0, index).every(beats(tree)));
}

/** The trees that no cheaper one equals in score, cheapest first. */
export function useCostFrontier(job, filters) {
  const route = path`/jobs/${job.id}/trees`;
  return useLoaded(filters?.query, async () => {
    const { items } = await firstItems(route, { ...filters.query, distinct: true }, MOST_TREES);
    // They come best first, and the sort keeps that order within a cost.
    return improving(
      d3.sort(items, (tree) => tree.max_feature_cost),
      "score",
    );
  });
}
