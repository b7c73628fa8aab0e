// The drawn tree, as a diagram or an outline, and the rule of the node that is picked in it.

import { counted, percent } from "../base/format.js";
import { html, useLayoutEffect } from "../base/libraries.js";
import { asked, askedAmong, remember } from "../base/state.js";
import { Switcher } from "../controls/fields.js";
import { Hint, useWidth } from "../controls/layout.js";
import { diagramFits } from "./arrangement.js";
import { ClassName, rightOf, total } from "./classes.js";
import { Diagram } from "./diagram.js";
import { Conditions, RuleConditions } from "./nodes.js";
import { Outline } from "./outline.js";
import { nodeWithId, ruleOf } from "./readable.js";

const STYLES = [
  ["diagram", "Diagram"],
  ["outline", "Outline"],
];

/** `lit` is the node whose path is marked. */
export function Drawing({ tree, prompt = "", ...marks }) {
  const [ref, room] = useWidth();
  const style = askedAmong("drawing", [
    diagramFits(tree, room) ? "diagram" : "outline",
    "diagram",
    "outline",
  ]);
  const caption = tree.isRiskTree
    ? `Each leaf gives its answer, its risk of “${tree.eventKey}” and its training rows.`
    : "Each leaf gives its answer, and how many of its training rows that answer fits.";
  const weights = tree.root.data.weighted_counts && " Answers, risks and bars are weighted.";
  return html`
    <div ref=${ref} class="stack">
      <div class="spread">
        <${Hint}>${caption} ${prompt}${weights}<//>
        <${Switcher} label="Drawing" choices=${STYLES} value=${style}
          onChange=${(drawing) => remember({ drawing })} />
      </div>
      ${room > 0 && html`<${style === "diagram" ? Diagram : Outline} tree=${tree} ...${marks} />`}
      ${tree.gaps_note && html`<${Hint}>${tree.gaps_note}<//>`}
    </div>`;
}

/** The picked node is in the address. Picking it again lets it go. */
function nodePicking(tree) {
  const lit = nodeWithId(tree, asked("node"));
  return { lit, onPick: (node) => remember({ node: node === lit ? null : node.data.id }) };
}

export function NodeRule({ tree, node }) {
  const { id, label, counts, weighted_counts, probabilities } = node.data;
  const risk =
    tree.eventKey !== undefined &&
    `risk of “${tree.eventKey}” ${percent(probabilities[tree.eventKey])}`;
  const facts = (...all) => html`<${Hint}>${all.filter(Boolean).join(" · ")}<//>`;
  if (node.children) {
    const steps = node.ancestors().slice(0, -1).reverse();
    const texts = steps.map(({ data }) => tree.branches[data.id].text);
    return html`
      ${node.parent ? html`<${Conditions} texts=${texts} />` : html`<p>All cases</p>`}
      ${facts(counted(total(counts), "training row"), risk)}`;
  }
  const [rule, key] = [ruleOf(tree, id), tree.keyOf(label)];
  return html`
    <div class="rule">
      <span>If</span><${RuleConditions} rule=${rule} />
      <span>then</span><${ClassName} tree=${tree} name=${key} />
    </div>
    ${facts(
      `Leaf ${id}`,
      risk,
      `right for ${rightOf(key, counts, weighted_counts)} in training`,
      rule.test_counts && `${rightOf(key, rule.test_counts)} in test`,
    )}`;
}

export function TreeTab({ tree }) {
  const picking = nodePicking(tree);
  // The rule floats over the foot of the window, where it could hide the node that was just picked.
  useLayoutEffect(() => {
    document.querySelector("[aria-pressed=true]:focus")?.scrollIntoView({ block: "nearest" });
  }, [picking.lit]);
  const rule = html`
    <div class="stack aside picked-rule"><${NodeRule} tree=${tree} node=${picking.lit} /></div>`;
  return html`
    <${Drawing} tree=${tree} prompt="Pick one to see its rule." ...${picking} />
    <div class="floating" role="status">${picking.lit && rule}</div>`;
}
