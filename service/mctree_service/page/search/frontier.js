// The best tree of each size that passes the filters in the address.

import { get } from "../base/api.js";
import { d3 } from "../base/libraries.js";
import { useLoaded } from "../base/loading.js";
import { path, withQuery } from "../base/state.js";
import { currentFilters } from "./filters.js";

function bestName({ areSet, haveProblems }) {
  if (!areSet) return "Recommended";
  return haveProblems ? "Best within your valid constraints" : "Best within your constraints";
}

/** The value keeps the filters that it was loaded under, so that it never stands for later ones. */
export function useFrontier(job) {
  const filters = currentFilters();
  const route = withQuery(path`/jobs/${job.id}/frontier`, filters.query);
  return useLoaded([route, filters.typed], async () => {
    const { items, basis } = await get(route);
    const top = d3.greatest(items, (tree) => tree.score);
    return { items, basis, route, filters, best: top && { id: top.id, name: bestName(filters) } };
  });
}
