// Constraints that go beyond what a job searched, and the step that searches them.

import { listed, titleOf } from "../base/format.js";
import { may } from "../base/key.js";
import { html } from "../base/libraries.js";
import { go, path, withQuery } from "../base/state.js";
import { ActionButton } from "../controls/actions.js";
import { submitJob } from "../training/submit.js";

const LONGEST_NAME = 200;

/** Starts a job like `job`, and follows it with `query` in the address. */
export function SearchButton({ job, body, suffix = "", query = {}, children }) {
  const name = (suffix ? titleOf(job) + suffix : job.name)?.slice(0, LONGEST_NAME);
  return html`
    <${ActionButton} work=${() => submitJob({ ...body, job_name: name })}
      then=${({ id }) => go(withQuery(path`#/jobs/${id}`, query))}>${children}<//>`;
}

export function Unsearched({ job, frontier: { search_with, filters } }) {
  const { exclude_features: excluded = [], max_feature_cost: cap } = filters.query;
  const limits = [
    excluded.length > 0 && `without ${listed(excluded)}`,
    cap !== undefined && `at a cost of at most ${cap}`,
  ]
    .filter(Boolean)
    .join(" and ");
  // The new job ignores the columns, and would refuse a filter that names them.
  const query = { ...filters.typed, exclude_features: null };
  const search = html`
    <${SearchButton} job=${job} body=${search_with} suffix=", ${limits}" query=${query}>
      Search for it
    <//>`;
  return html`
    <div class="notice warning spread" role="status">
      <span>
        <b>This job did not search ${limits}.</b> Its trees that happen to pass may be far from the
        best. A new search keeps the same test rows.
      </span>
      ${may("train") && search_with && search}
    </div>`;
}
