// The best tree of each size that passes the filters in the address.

import { get } from "../base/api.js";
import { d3 } from "../base/libraries.js";
import { useLoaded } from "../base/loading.js";
import { path, withQuery } from "../base/state.js";
import { metricNamed } from "../base/vocabulary.js";
import { currentFilters } from "./filters.js";

const MOST_COSTS = 100;
const JUST_UNDER = 0.9999; // of a cost, and beyond what the service allows for rounding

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
export function useCostFrontier(job, { query }) {
  const route = path`/jobs/${job.id}/trees`;
  return useLoaded(query, async () => {
    const trees = [];
    let cap = query.max_feature_cost;
    do {
      const { items } = await get(withQuery(route, { ...query, max_feature_cost: cap, limit: 1 }));
      trees.unshift(...items);
      cap = (items[0]?.max_feature_cost ?? 0) * JUST_UNDER;
    } while (cap > 0 && trees.length < MOST_COSTS);
    return improving(trees, "score");
  });
}
