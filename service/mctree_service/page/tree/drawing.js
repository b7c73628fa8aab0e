// The drawn tree, as a diagram or an outline, and the rule of the node that is picked in it.

import { html, useLayoutEffect } from "../base/libraries.js";
import { asked, askedAmong, remember } from "../base/state.js";
import { Switcher } from "../controls/fields.js";
import { Hint, useWidth } from "../controls/layout.js";
import { diagramFits } from "./arrangement.js";
import { Diagram } from "./diagram.js";
import { Answer, lookOf, Swatched } from "./looks.js";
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
  return html`
    <div ref=${ref} class="stack">
      <div class="spread">
        <${Hint}>${tree.looks.note} ${prompt}<//>
        <${Switcher} label="Drawing" choices=${STYLES} value=${style}
          onChange=${(drawing) => remember({ drawing })} />
      </div>
      ${room > 0 && html`<${style === "diagram" ? Diagram : Outline} tree=${tree} ...${marks} />`}
      <p class="row key">${tree.looks.legend.map((entry) => html`<${Swatched} ...${entry} />`)}</p>
      ${tree.gaps_note && html`<${Hint}>${tree.gaps_note}<//>`}
    </div>`;
}

/** The picked node is in the address. Picking it again lets it go. */
function nodePicking(tree) {
  const lit = nodeWithId(tree, asked("node"));
  return { lit, onPick: (node) => remember({ node: node === lit ? null : node.data.id }) };
}

export function NodeRule({ tree, node }) {
  const { id } = node.data;
  const look = lookOf(tree, id);
  const facts = (...all) => html`<${Hint}>${all.join(" · ")}<//>`;
  if (node.children) {
    const steps = node.ancestors().slice(0, -1).reverse();
    const texts = steps.map(({ data }) => tree.branches[data.id].text);
    return html`
      ${node.parent ? html`<${Conditions} texts=${texts} />` : html`<p>All cases</p>`}
      ${facts(...look.facts)}`;
  }
  return html`
    <div class="rule">
      <span>If</span><${RuleConditions} rule=${ruleOf(tree, id)} />
      <span>then</span><${Answer} look=${look} />
    </div>
    ${facts(`Leaf ${id}`, ...look.facts)}`;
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
