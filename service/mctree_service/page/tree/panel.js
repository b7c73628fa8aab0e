// Everything about one tree, under tabs.

import { card, factsLine, switcher } from "../base/controls.js";
import { el, fill } from "../base/dom.js";
import { currentQuery, rememberInQuery } from "../base/route.js";
import { treeDrawing } from "./drawing.js";
import { predictTab } from "./predict.js";
import { qualityTab } from "./quality.js";
import { rulesTab } from "./rules.js";

/** `moreTabs` maps a name in the address to a title and a function that builds the content. */
export function treePanel(tree, { title, facts = [], action, baseline, predictRoute, moreTabs }) {
  const tabs = new Map(
    Object.entries({
      tree: ["Tree", () => treeDrawing(tree).element],
      rules: ["Rules", () => rulesTab(tree)],
      quality: ["Quality", () => qualityTab(tree, baseline)],
      predict: ["Predict", () => predictTab(tree, predictRoute)],
      ...moreTabs,
    }),
  );
  const content = el("div.stack.tab-content");
  const show = (name) => fill(content, tabs.get(name)[1]());

  function choose(name) {
    rememberInQuery({ tab: name });
    show(name);
  }

  const asked = currentQuery().get("tab");
  const first = tabs.has(asked) ? asked : "tree";
  show(first);
  const summary = el("div", {}, el("h2", {}, title), factsLine(facts));
  const choices = [...tabs].map(([name, [text]]) => [name, text]);
  return card(
    null,
    el("div.spread", {}, summary, action),
    switcher("Tab", choices, first, choose, "tabs"),
    content,
  );
}
