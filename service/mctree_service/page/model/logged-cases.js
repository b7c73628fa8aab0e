// A model's log as a dataset, on which it can be evaluated and trained again.

import { post, remove } from "../base/api.js";
import { path } from "../base/state.js";

/** Resolves to `work(datasetId)`. The dataset holds people's records, so only a job may keep it. */
export async function withLoggedCases(cases, work, { keep } = {}) {
  const { id } = await post("/datasets", cases);
  const erase = () => remove(path`/datasets/${id}`);
  addEventListener("pagehide", erase);
  let isKept = false;
  try {
    const result = await work(id);
    isKept = keep;
    return result;
  } finally {
    removeEventListener("pagehide", erase);
    if (!isKept) await erase();
  }
}
