// The API's tree, made ready to draw: each node knows the condition that leads to it.

const { d3 } = globalThis;

/** A class is a JSON key in counts, where 1.0 is "1.0"; JavaScript would spell it "1". */
function keyFinder(keys) {
  return (label) =>
    keys.includes(String(label)) ? String(label) : keys.find((key) => Number(key) === label);
}

export const columnTitle = (column) => column.label || column.name;

/** As the service's sentences have it: $5, 5%, 5 years. */
export function withUnit(value, { kind, unit }) {
  if (!unit || kind !== "numeric") return String(value);
  if (/^\p{Sc}$/u.test(unit)) return `${unit}${value}`;
  return /^[%‰°]/.test(unit) ? `${value}${unit}` : `${value} ${unit}`;
}

const quoted = (category) => (typeof category === "string" ? `“${category}”` : category);

function claimOf({ op, threshold, values }, isYes, column) {
  if (op === "missing") return isYes ? "is missing" : "is known";
  if (op === "in") {
    const [one, several] = isYes ? ["is", "is one of"] : ["is not", "is none of"];
    return `${values.length === 1 ? one : several} ${values.map(quoted).join(", ")}`;
  }
  const [below, above] =
    column.kind === "date" ? ["before ", "on or after "] : ["<\u00a0", "≥\u00a0"];
  return (isYes ? below : above) + withUnit(threshold, column);
}

function conditionOf(node, columns) {
  const { test, yes } = node.parent.data;
  const isYes = node.data === yes;
  const column = columns.get(test.feature);
  const takesGaps = (step) => step.parent.data[step.parent.data.test.missing] === step.data;
  const onFeature = node
    .ancestors()
    .filter((step) => step.parent?.data.test.feature === test.feature);
  return {
    feature: columnTitle(column),
    claim: claimOf(test, isYes, column),
    // Not where an earlier test has sent this feature's gaps another way.
    takesGaps: test.op !== "missing" && onFeature.every(takesGaps),
  };
}

export function readableTree(described) {
  const root = d3.hierarchy(described.tree.root, (node) => node.test && [node.yes, node.no]);
  const columns = new Map(described.columns.map((column) => [column.name, column]));
  for (const node of root.descendants().slice(1)) node.condition = conditionOf(node, columns);
  const keyOf = keyFinder(Object.keys(root.data.counts));
  return { ...described, root, keyOf, classKeys: described.classes.map(keyOf) };
}
