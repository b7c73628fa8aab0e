// Starting a job once, however often it has to be asked for.

import { post } from "../base/api.js";
import { tabState } from "../base/state.js";

// A browser has no `crypto.randomUUID` over plain HTTP.
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** After a lost reply, the same request gets the job that the first one made. */
export async function submitJob(body) {
  const [unanswered, keep] = tabState("submission");
  const asked = JSON.stringify(body);
  const key = unanswered.asked === asked ? unanswered.key : newKey();
  keep({ asked, key });
  const job = await post("/jobs", body, { "Idempotency-Key": key });
  keep({ asked: null });
  return job;
}
