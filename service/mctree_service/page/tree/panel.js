// Everything about one tree, under tabs.

import { card, factsLine, switcher } from "../base/controls.js";
import { el, fill } from "../base/dom.js";
import { counted, rounded } from "../base/format.js";
import { currentQuery, rememberInQuery } from "../base/route.js";
import { treeDrawing } from "./drawing.js";
import { exportTab } from "./export.js";
import { predictTab } from "./predict.js";
import { publishTab } from "./publish.js";
import { qualityTab } from "./quality.js";
import { rulesTab } from "./rules.js";

/** `route` is where the API has the tree: among a job's trees, or among a model's versions. */
export function treePanel(
  tree,
  { route, predictRoute = route, title, action, baseline, publishable },
) {
  const tabs = new Map(
    Object.entries({
      tree: ["Tree", () => treeDrawing(tree).element],
      rules: ["Rules", () => rulesTab(tree)],
      quality: ["Quality", () => qualityTab(tree, baseline)],
      predict: ["Predict", () => predictTab(tree, `${predictRoute}/predict`)],
      ...(publishable && { publish: ["Publish", () => publishTab(tree)] }),
      export: ["Export", () => exportTab(route)],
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
  const facts = [
    `at most ${counted(tree.depth, "question")}`,
    counted(tree.features.length, "feature"),
    tree.max_feature_cost > 0 && `feature cost up to ${rounded(tree.max_feature_cost)}`,
  ];
  const summary = el("div", {}, el("h2", {}, title), factsLine(facts));
  const choices = [...tabs].map(([name, [text]]) => [name, text]);
  return card(
    null,
    el("div.spread", {}, summary, action),
    switcher("Tab", choices, first, choose, "tabs"),
    content,
  );
}
