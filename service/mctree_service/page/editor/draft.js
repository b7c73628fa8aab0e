// A draft is `{root, threshold, event, horizon}`: a tree's tests, in the form that the API takes, and
// the user's choices beside them. Edits make new drafts, and the tab keeps their history.

import { tabState } from "../base/state.js";

const MOST_UNDONE_STEPS = 50;

/** A tree's tests, and the labels that its author fixed. Other labels follow the counts. */
function outlineOf({ test, yes, no, fixed_label: label = null }) {
  if (test) return { test, yes: outlineOf(yes), no: outlineOf(no) };
  return label === null ? {} : { label };
}

export const testsOf = ({ test, yes, no }) =>
  test ? { test, yes: testsOf(yes), no: testsOf(no) } : {};

export function countTests(given) {
  const node = given.tree?.root ?? given.root ?? given.tree ?? given;
  return node.test ? 1 + countTests(node.yes) + countTests(node.no) : 0;
}

export const draftOf = ({ tree, threshold, positive_class, horizon }) => ({
  root: outlineOf(tree.root),
  threshold,
  horizon,
  event: threshold === null ? null : positive_class,
});

/** The branches that lead to a node of a drawn tree, such as `["yes", "no"]`. */
export const stepsTo = (node) =>
  node.parent ? [...stepsTo(node.parent), node.parent.data.yes === node.data ? "yes" : "no"] : [];

export const nodeAt = (root, steps) => steps.reduce((node, step) => node?.[step], root);

export const replaced = (root, [step, ...rest], node) =>
  step ? { ...root, [step]: replaced(root[step], rest, node) } : node;

/** The tests on the way to a node, and its own. */
export function topDownTo({ test, ...branches }, [step, ...rest]) {
  if (!test) return {};
  return { test, yes: {}, no: {}, ...(step && { [step]: topDownTo(branches[step], rest) }) };
}

export function draftHistory(key, first) {
  const state = () => tabState(`draft:${key}`, { drafts: [first], at: 0, note: "" });
  const [{ drafts, at, note }, keep] = state();

  function push(changes) {
    const [{ drafts, at }] = state(); // a change that waited for its count may not be the last
    const kept = [...drafts.slice(0, at + 1), { ...drafts[at], ...changes }].slice(
      -MOST_UNDONE_STEPS - 1,
    );
    keep({ drafts: kept, at: kept.length - 1 });
  }

  return {
    draft: drafts[at],
    push,
    undo: at > 0 ? () => keep({ at: at - 1 }) : null,
    redo: at < drafts.length - 1 ? () => keep({ at: at + 1 }) : null,
    note,
    setNote: (note) => keep({ note }),
    clear: () => keep({ drafts: [first], at: 0, note: "" }),
  };
}
